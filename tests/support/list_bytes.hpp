// A list's serialized form: kept to compare with later, or opened as a new list.
#pragma once

#include <cstddef>
#include <cuvarargs/cuvarargs.hpp>
#include <vector>

inline std::vector<std::byte> bytes_of(const cuvarargs::list& values) {
  return {values.bytes().begin(), values.bytes().end()};
}

inline cuvarargs::list reopened(const cuvarargs::list& values) {
  return cuvarargs::list::from_bytes(values.bytes().data(), values.bytes().size());
}
