#pragma once

#include <cuvarargs/launch/bind.hpp>

namespace cuvarargs {
namespace detail {

struct launcher {
  cuvarargs_status operator()(const cuvarargs_kernel* kernel,
                              const cuvarargs_arguments* bound) const {
    return cuvarargs_launch(kernel, &where, bound);
  }

  cuvarargs_config where;
};

}  // namespace detail

// Launches a kernel whose last parameter is a varargs: a __global__ function, a program or a
// driver_kernel. `arguments` are its ordinary parameters, then the list: any number of values, or
// one list, resident or live_list. It does not wait, unless a program must load a new kernel. All
// that it was given may be changed or destroyed once it returns.
template <typename Kernel = driver_kernel, typename... Arguments>
CUVARARGS_LOCAL void launch(const Kernel& kernel, const config& where, Arguments&&... arguments) {
  detail::check(bind_to(kernel, where, detail::launcher{detail::c_config(where)},
                        std::forward<Arguments>(arguments)...));
}

// The same, but it returns what `launch` would throw. cuvarargs_last_message() says why.
template <typename Kernel = driver_kernel, typename... Arguments>
[[nodiscard]] CUVARARGS_LOCAL cuvarargs_status try_launch(const Kernel& kernel, const config& where,
                                                          Arguments&&... arguments) {
  return detail::catching([&] {
    return bind_to(kernel, where, detail::launcher{detail::c_config(where)},
                   std::forward<Arguments>(arguments)...);
  });
}

// Waits for `stream`. Throws a kernel's failed read, or any other CUDA error.
CUVARARGS_LOCAL inline void synchronize(any_stream stream = {}) {
  detail::check_in_context([&] { return cuvarargs_synchronize(stream.get()); });
}

}  // namespace cuvarargs
