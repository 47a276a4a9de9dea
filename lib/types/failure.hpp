// Inside the library a failure is an exception. At the C ABI it becomes a status and a message.
#pragma once

#include <cuvarargs/c/abi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cuvarargs/format/error.hpp>
#include <optional>

namespace cuvarargs::lib {

using namespace detail;

template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cuvarargs_status status,
                                                 fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  throw error{status, fmt::format(format, std::forward<Arguments>(arguments)...).c_str()};
}

// Sets this thread's message from the exception being handled.
cuvarargs_status report_exception() noexcept;

// The body of every function of the C ABI.
template <typename Body>
cuvarargs_status guarded(const Body& body) noexcept {
  try {
    body();
    return CUVARARGS_OK;
  } catch (...) {
    return report_exception();
  }
}

template <typename T>
T* non_null(T* pointer, const char* name) {
  if (pointer == nullptr) fail(CUVARARGS_INVALID_ARGUMENT, "`{}` is null", name);
  return pointer;
}

// How many are not null.
template <typename... Ts>
int count_given(const Ts*... pointers) {
  return (0 + ... + (pointers != nullptr ? 1 : 0));
}

// An option struct may come from an earlier release, and be shorter; or from a later one.
inline size_t checked_struct_size(const void* given, const char* name) {
  const size_t size = *static_cast<const size_t*>(non_null(given, name));
  if (size <= sizeof size || size > 4096 || size % sizeof size != 0) {
    fail(CUVARARGS_INVALID_ARGUMENT, "`{}` has struct_size {}: set it to the struct's sizeof", name,
         size);
  }
  return size;
}

// Fields that the caller's struct lacks are zero. Those that ours lacks must be.
template <typename Options>
Options read_options(const Options* given, const char* name) {
  const size_t size = checked_struct_size(given, name);
  if (size == sizeof(Options)) return *given;
  const auto* bytes = reinterpret_cast<const u8*>(given);
  const size_t shared = std::min(size, sizeof(Options));
  if (std::any_of(bytes + shared, bytes + size, [](u8 byte) { return byte != 0; })) {
    fail(CUVARARGS_VERSION_MISMATCH,
         "`{}` sets a field past its first {} bytes, which this release does not have: install a "
         "later one",
         name, shared);
  }
  Options known{};
  std::copy_n(bytes, shared, reinterpret_cast<u8*>(&known));
  return known;
}

// Fills as much as the caller's struct has, and zeroes the fields that ours lacks.
template <typename Results>
void write_results(Results* given, const char* name, const Results& results) {
  const size_t size = checked_struct_size(given, name);
  auto* bytes = reinterpret_cast<u8*>(given);
  std::fill(bytes + sizeof size, bytes + size, u8{0});
  std::copy_n(reinterpret_cast<const u8*>(&results) + sizeof size,
              std::min(size, sizeof results) - sizeof size, bytes + sizeof size);
}

}  // namespace cuvarargs::lib
