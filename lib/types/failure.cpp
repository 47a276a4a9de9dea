#include "types/failure.hpp"

#include <new>

namespace cuvarargs::lib {
namespace {

// An array, so that it still works while its thread or the process is ending.
thread_local char last_message[8192];

cuvarargs_status report(cuvarargs_status status, const char* message) {
  last_message[std::string_view{message}.copy(last_message, sizeof last_message - 1)] = '\0';
  return status;
}

}  // namespace

cuvarargs_status report_exception() noexcept {
  try {
    throw;
  } catch (const error& failure) {
    return report(failure.status(), failure.what());
  } catch (const std::bad_alloc&) {
    return report(CUVARARGS_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& failure) {
    return report(CUVARARGS_INTERNAL_ERROR, failure.what());
  } catch (...) {
    return report(CUVARARGS_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace cuvarargs::lib

const char* cuvarargs_last_message() { return cuvarargs::lib::last_message; }
