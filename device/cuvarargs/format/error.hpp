#pragma once

#include <cuvarargs/c/abi.h>

#include <algorithm>
#include <cuvarargs/format/text.hpp>
#include <new>
#include <optional>
#include <stdexcept>

namespace cuvarargs {

class error : public std::runtime_error {
 public:
  error(cuvarargs_status status, const char* message)
      : std::runtime_error(message), status_(status) {}

  cuvarargs_status status() const noexcept { return status_; }

 private:
  cuvarargs_status status_;
};

// A kernel's failed read on the current device; with no current context, on any. Never waits.
inline std::optional<error> last_fault() {
  const cuvarargs_status status = cuvarargs_last_fault(nullptr);
  if (status == CUVARARGS_OK) return std::nullopt;
  return error{status, cuvarargs_last_message()};
}

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void raise(cuvarargs_status status) {
  throw error{status, cuvarargs_last_message()};
}

inline void check(cuvarargs_status status) {
  if (status != CUVARARGS_OK) raise(status);
}

// How the serializer fails, and the reader on the host.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_fault(cuvarargs_status status, u32 index,
                                                               u64 expected, u64 found,
                                                               text about = {}) {
  cuvarargs_fault fault{static_cast<u32>(status), index, expected, found, {}};
  std::copy_n(about.data(), std::min(about.size(), sizeof fault.text - 1), fault.text);
  raise(cuvarargs_explain_fault(&fault));
}

// Runs work that allocates with the standard library, for argument `index`, so that it fails as
// all else does.
template <typename Work>
void allocating(u32 index, const Work& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw_fault(CUVARARGS_OUT_OF_MEMORY, index, 0, 0);
  }
}

}  // namespace detail
}  // namespace cuvarargs
