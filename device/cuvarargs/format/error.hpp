// How host code fails: it throws, or with -fno-exceptions prints the message and aborts.
#pragma once

#ifndef __CUDACC_RTC__

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cuvarargs/format/text.hpp>
#include <new>
#include <stdexcept>

// The library words every message. c/abi.h has these two among the rest.
extern "C" const char* cuvarargs_last_message();
extern "C" cuvarargs_status cuvarargs_explain_fault(const cuvarargs_fault* fault);

namespace cuvarargs {

class error : public std::runtime_error {
 public:
  error(cuvarargs_status status, const char* message)
      : std::runtime_error(message), status_(status) {}

  cuvarargs_status status() const noexcept { return status_; }

 private:
  cuvarargs_status status_;
};

namespace detail {

// A program may mix files with and without exceptions, and the linker keeps any one copy of an
// inline function. So `raise` is the same in both, and throws if any file can.
#ifdef __cpp_exceptions
[[gnu::used, gnu::noinline]] CUVARARGS_LOCAL inline void throw_error(cuvarargs_status status,
                                                                     const char* message) {
  throw error{status, message};
}
#else
[[gnu::weak]] CUVARARGS_LOCAL void throw_error(cuvarargs_status status, const char* message);
#endif

// Where a failure goes while `catching` runs without exceptions.
CUVARARGS_LOCAL inline thread_local std::jmp_buf* escape = nullptr;

[[noreturn, gnu::cold, gnu::noinline]] CUVARARGS_LOCAL inline void raise(
    cuvarargs_status status, const char* message = cuvarargs_last_message()) {
  if (escape != nullptr) std::longjmp(*escape, status);
  auto* volatile thrower = &throw_error;
  if (thrower != nullptr) thrower(status, message);
  std::fprintf(stderr, "cuvarargs: %s\n", message);
  std::abort();
}

inline void check(cuvarargs_status status) {
  if (status != CUVARARGS_OK) raise(status);
}

// Gives the status that work() returns or raises. Without exceptions it runs no destructor on the
// way out, so what owns memory belongs outside `work`.
template <typename Work>
CUVARARGS_LOCAL cuvarargs_status catching(const Work& work) {
#ifdef __cpp_exceptions
  try {
    return work();
  } catch (const error& failure) {
    return failure.status();
  }
#else
  std::jmp_buf here;
  std::jmp_buf* const outer = escape;
  escape = &here;
  const int raised = setjmp(here);
  const cuvarargs_status status = raised != 0 ? static_cast<cuvarargs_status>(raised) : work();
  escape = outer;
  return status;
#endif
}

// How the serializer fails, and the reader on the host.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_fault(cuvarargs_status status, u32 index,
                                                               u64 expected, u64 found,
                                                               text about = {}) {
  cuvarargs_fault fault{static_cast<u32>(status), index, expected, found, {}};
  for (size_t at = 0; at < about.size() && at + 1 < sizeof fault.text; ++at) {
    fault.text[at] = about[at];
  }
  raise(cuvarargs_explain_fault(&fault));
}

// Runs work that allocates with the standard library, for argument `index`, so that it fails as
// all else does.
template <typename Work>
void allocating([[maybe_unused]] u32 index, const Work& work) {
#ifdef __cpp_exceptions
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw_fault(CUVARARGS_OUT_OF_MEMORY, index, 0, 0);
  }
#else
  work();
#endif
}

}  // namespace detail
}  // namespace cuvarargs

#endif
