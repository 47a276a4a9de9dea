// Kernels as a newcomer would write them, which nothing in the library was tuned for.
#pragma once

#include "row_hash.cuh"

// Counts the columns whose value lies within bounds, which come before each.
template <typename Varargs>
__global__ void filter(float* out, const __grid_constant__ Varargs given) {
  cuvarargs::varargs_reader reader{given};
  float passed = 0;
  while (reader.remaining() != 0) {
    const float low = reader.next<float>();
    passed += reader.visit<COLUMN_TYPES>([&](auto values) {
      return static_cast<float>(values[element_index()]) > low ? 1.0F : 0.0F;
    });
  }
  out[element_index()] = passed;
}

// An activation whose options may be missing.
template <typename Varargs>
__global__ void activate(float* out, const __grid_constant__ Varargs given) {
  const cuvarargs::varargs_reader reader{given};
  float x = reader.get<const float*>("input")[element_index()] * reader.get_or<float>("scale", 1);
  if (reader.has("bias")) x += reader.get<const float*>("bias")[threadIdx.x];
  if (reader.has("residual")) x += reader.get<const float*>("residual")[element_index()];
  out[element_index()] =
      fminf(fmaxf(x, reader.get_or<float>("low", -1e9F)), reader.get_or<float>("high", 1e9F));
}

// A stencil of any number of taps, each an offset and a weight.
template <typename Varargs>
__global__ void stencil(float* out, const __grid_constant__ Varargs given) {
  cuvarargs::varargs_reader reader{given};
  const float* x = reader.next<const float*>() + element_index();
  float sum = 0;
  for (const auto [offset, weight] : reader.rest<int, float>()) sum = fmaf(weight, x[offset], sum);
  out[element_index()] = sum;
}
