// Inside the library a failure is an exception. At the C ABI it becomes a status and a message.
#pragma once

#include <fmt/format.h>

#include <cuvarargs/error.hpp>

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

// Checks an option struct. A later release may add fields; this one cannot honour them.
template <typename Options>
Options& options(Options* given, const char* name) {
  if (non_null(given, name)->struct_size != sizeof(Options)) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "`{}` has struct_size {}, and this library takes {}: set it to the struct's sizeof", name,
         given->struct_size, sizeof(Options));
  }
  return *given;
}

}  // namespace cuvarargs::lib
