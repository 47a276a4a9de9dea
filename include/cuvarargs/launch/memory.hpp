// The library's memory in the current context.
#pragma once

#include <cuvarargs/launch/runtime.hpp>

namespace cuvarargs {

CUVARARGS_LOCAL inline cuvarargs_memory memory_usage() {
  cuvarargs_memory usage{sizeof usage, 0, 0, 0, 0};
  detail::check_in_context([&] { return cuvarargs_memory_usage(&usage); });
  return usage;
}

// Frees what is cached. Like cudaFree, it waits for the GPU.
CUVARARGS_LOCAL inline void trim() { detail::check_in_context(cuvarargs_trim); }

// Does now what a first launch would: loads the kernel, and allocates for `launches` queued spills
// of `list_bytes`.
template <typename... Parameters>
CUVARARGS_LOCAL void warm_up(void (*kernel)(Parameters...), std::size_t list_bytes = 0,
                             std::size_t launches = 2,
                             detail::calling_file file = CUVARARGS_CALLING_FILE) {
  const cuvarargs_kernel function = detail::c_kernel(kernel, file.architectures);
  detail::check(cuvarargs_warm_up(&function, list_bytes, launches));
}

}  // namespace cuvarargs
