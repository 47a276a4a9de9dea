#pragma once

#include <cuvarargs/cuvarargs.h>
#include <doctest/doctest.h>

#include <cuvarargs/format/error.hpp>
#include <string>

struct refusal {
  cuvarargs_status status = CUVARARGS_OK;
  std::string message;
};

template <typename Action>
refusal refusal_of(const Action& action) {
  try {
    action();
  } catch (const cuvarargs::error& refused) {
    return {refused.status(), refused.what()};
  }
  return {};
}

inline bool contains(const std::string& whole, const std::string& part) {
  return whole.find(part) != std::string::npos;
}

// The last argument must throw this status, with a message that holds `part`.
#define CHECK_REFUSED(expected_status, part, ...)                               \
  do {                                                                          \
    const refusal caught = refusal_of([&] { static_cast<void>(__VA_ARGS__); }); \
    CHECK(caught.status == CUVARARGS_##expected_status);                        \
    CHECK_MESSAGE(contains(caught.message, part), caught.message);              \
  } while (false)

// The same for a call of the C ABI.
#define CHECK_STATUS(expected_status, part, ...) \
  CHECK_REFUSED(expected_status, part, cuvarargs::detail::check(__VA_ARGS__))
