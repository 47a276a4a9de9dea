// Launches ordinary kernels from arguments that are known only at run time.
#pragma once

#include <cuvarargs/launch/driver_kernel.hpp>

namespace cuvarargs {

namespace detail {

template <typename... Arguments>
CUVARARGS_LOCAL void call_kernel(const cuvarargs_kernel& kernel, const config& where,
                                 Arguments&&... arguments) {
  const cuvarargs_config resolved = c_config(where);
  check(detail::with_bytes(
      [&](cuvarargs_bytes bytes) {
        return in_context([&] { return cuvarargs_call(&kernel, &resolved, bytes); });
      },
      std::forward<Arguments>(arguments)...));
}

}  // namespace detail

// One argument for each parameter, given directly or as one list. Throws before the launch if
// their count, a size or a type is wrong.
template <typename... Arguments>
CUVARARGS_LOCAL void call(const driver_kernel& kernel, const config& where,
                          Arguments&&... arguments) {
  detail::call_kernel(kernel.get(), where, std::forward<Arguments>(arguments)...);
}

template <typename... Parameters, typename... Arguments>
CUVARARGS_LOCAL void call(void (*kernel)(Parameters...), const config& where,
                          Arguments&&... arguments) {
  cuvarargs_kernel found = detail::c_kernel(kernel, where.architectures());
#ifdef __GXX_RTTI
  // The kernel's own name leaves expressions and traits in its parameters unresolved. These do not.
  const char* const types[] = {typeid(Parameters).name()..., nullptr};
  found.mangled_types = types;
#endif
  detail::call_kernel(found, where, std::forward<Arguments>(arguments)...);
}

}  // namespace cuvarargs
