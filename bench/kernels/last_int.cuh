#pragma once

#include <cuvarargs/reader_core.cuh>

template <typename Varargs = cuvarargs::varargs<>>
static __global__ void last_of_list(int* out, const __grid_constant__ Varargs arguments) {
  const auto values = cuvarargs::varargs_reader{arguments}.template rest<int>();
  *out = values[values.size() - 1];
}
