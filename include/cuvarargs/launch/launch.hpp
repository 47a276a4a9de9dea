#pragma once

#include <cuvarargs/launch/bind.hpp>

namespace cuvarargs {
namespace detail {

template <typename Kernel, typename... Arguments>
CUVARARGS_LOCAL cuvarargs_status submit_launch(Kernel kernel, const config& where,
                                               Arguments&&... arguments) {
  const cuvarargs_config resolved = c_config(where);
  return detail::bind(
      kernel, where,
      [&](const cuvarargs_arguments* bound) { return cuvarargs_launch(nullptr, &resolved, bound); },
      std::forward<Arguments>(arguments)...);
}

}  // namespace detail

// Launches a kernel whose last parameter is a varargs. `arguments` are its ordinary parameters,
// then the list: any number of values, or one list, resident or live_list.
// It does not wait, and all that it was given may be changed or destroyed once it returns.
template <typename... Parameters, typename... Arguments>
CUVARARGS_LOCAL void launch(void (*kernel)(Parameters...), const config& where,
                            Arguments&&... arguments) {
  detail::check(detail::submit_launch(kernel, where, std::forward<Arguments>(arguments)...));
}

// The same, but it returns what `launch` would throw. cuvarargs_last_message() says why.
template <typename... Parameters, typename... Arguments>
[[nodiscard]] CUVARARGS_LOCAL cuvarargs_status try_launch(void (*kernel)(Parameters...),
                                                          const config& where,
                                                          Arguments&&... arguments) {
  return detail::catching(
      [&] { return detail::submit_launch(kernel, where, std::forward<Arguments>(arguments)...); });
}

// Waits for `stream`. Throws a kernel's failed read, or any other CUDA error.
CUVARARGS_LOCAL inline void synchronize(any_stream stream = {}) {
  detail::check_in_context([&] { return cuvarargs_synchronize(stream.get()); });
}

}  // namespace cuvarargs
