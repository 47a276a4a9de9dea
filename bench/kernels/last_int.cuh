#pragma once

#include <cuvarargs/reader_core.cuh>

template <typename Varargs = cuvarargs::varargs<>>
static __global__ void last_of_list(int* out, const __grid_constant__ Varargs arguments) {
  const auto values = cuvarargs::varargs_reader{arguments}.template rest<int>();
  *out = values[values.size() - 1];
}

template <typename Varargs = cuvarargs::varargs<>>
static __global__ void last_of_any(int* out, const __grid_constant__ Varargs arguments) {
  const cuvarargs::varargs_reader reader{arguments};
  *out = reader.at<int>(reader.size() - 1);
}
