#pragma once

#include <cuvarargs/launch/runtime.hpp>
#include <cuvarargs/list/list.hpp>
#include <optional>

namespace cuvarargs {

// A kernel's failed read on the current device; with no current context, on any. Never waits.
inline std::optional<error> last_fault() {
  const cuvarargs_status status = cuvarargs_last_fault(nullptr);
  if (status == CUVARARGS_OK) return std::nullopt;
  return error{status, cuvarargs_last_message()};
}

// Throws if an argument points to memory that the current device cannot reach.
// With CUVARARGS_CHECK_POINTERS=1 in the environment, every launch and upload does this.
CUVARARGS_LOCAL inline void check_pointers(const list& arguments) {
  detail::check_in_context([&] { return cuvarargs_check_pointers(detail::bytes_of(arguments)); });
}

}  // namespace cuvarargs
