#pragma once

#include <cuvarargs/launch/bind.hpp>

namespace cuvarargs {

// Launches a kernel whose last parameter is a varargs. `arguments` are its ordinary parameters,
// then the list: any number of values, or one list, resident or live_list.
// It does not wait, and all that it was given may be changed or destroyed once it returns.
template <typename... Parameters, typename... Arguments>
static void launch(void (*kernel)(Parameters...), const config& where, Arguments&&... arguments) {
  const cuvarargs_config resolved = detail::resolve(where);
  detail::bind(
      kernel,
      [&](const cuvarargs_arguments* bound) { return cuvarargs_launch(nullptr, &resolved, bound); },
      std::forward<Arguments>(arguments)...);
}

// Waits for `stream`. Throws a kernel's failed read, or any other CUDA error.
[[maybe_unused]] static inline void synchronize(cudaStream_t stream = nullptr) {
  detail::check_in_context([&] { return cuvarargs_synchronize(detail::explicit_stream(stream)); });
}

// Throws if an argument points to memory that the current device cannot reach.
// With CUVARARGS_CHECK_POINTERS=1 in the environment, every launch and upload does this.
[[maybe_unused]] static inline void check_pointers(const list& arguments) {
  detail::check_in_context([&] { return cuvarargs_check_pointers(detail::bytes_of(arguments)); });
}

}  // namespace cuvarargs
