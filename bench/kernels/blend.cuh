// Kernels that read a list, beside their hand-written twins. CI compares their registers and
// stacks.
#pragma once

#include <cuvarargs/reader.cuh>

#include "element_index.cuh"

// Each computes out[i] = the sum of w[k] * x[k][i].

template <int Capacity>
struct terms {
  int count;
  float weights[Capacity];
  const float* arrays[Capacity];
};

template <int Capacity>
__device__ void blend(float* out, const terms<Capacity>& given) {
  float sum = 0;
  for (int term = 0; term < given.count; ++term)
    sum += given.weights[term] * given.arrays[term][element_index()];
  out[element_index()] = sum;
}

template <int Capacity>
__global__ void blend_by_hand(float* out, const __grid_constant__ terms<Capacity> given) {
  blend(out, given);
}

template <int Capacity>
__global__ void blend_from_table(float* out, const terms<Capacity>* __restrict__ given) {
  blend(out, *given);
}

template <size_t Bytes>
using term_list = cuvarargs::basic_varargs<Bytes, float, const float*>;

template <size_t Bytes>
__global__ void blend_with_rest(float* out, const __grid_constant__ term_list<Bytes> given) {
  cuvarargs::varargs_reader reader{given};
  float sum = 0;
  for (auto [weight, x] : reader.rest<float, const float*>()) sum += weight * x[element_index()];
  out[element_index()] = sum;
}

__device__ __forceinline__ void blend_each(float* out, cuvarargs::varargs_reader reader) {
  float sum = 0;
  reader.for_each<float, const float*>(
      [&](float weight, const float* x) { sum += weight * x[element_index()]; });
  out[element_index()] = sum;
}

template <size_t Bytes>
__global__ void blend_with_for_each(float* out, const __grid_constant__ term_list<Bytes> given) {
  blend_each(out, cuvarargs::varargs_reader{given});
}

// The same after a bias, which the list declares once.
enum class read_by { rest, for_each, next };

template <read_by How, typename Varargs>
__global__ void blend_after_bias(float* out, const __grid_constant__ Varargs given) {
  cuvarargs::varargs_reader reader{given};
  auto sum = static_cast<float>(reader.next<double>());
  const auto add = [&](float weight, const float* x) { sum += weight * x[element_index()]; };
  if constexpr (How == read_by::rest) {
    for (auto [weight, x] : reader.rest<float, const float*>()) add(weight, x);
  } else if constexpr (How == read_by::for_each) {
    reader.for_each<float, const float*>(add);
  } else {
    while (reader.remaining() != 0) {
      const float weight = reader.next<float>();
      add(weight, reader.next<const float*>());
    }
  }
  out[element_index()] = sum;
}

template <size_t Bytes>
using biased_terms = cuvarargs::inline_varargs<Bytes, cuvarargs::once<double>, float, const float*>;

[[maybe_unused]] static __constant__ cuvarargs::slab<30000> bench_slab;

template <size_t Bytes>
__global__ void blend_from_slab(float* out, const __grid_constant__ term_list<Bytes> given) {
  blend_each(out, cuvarargs::varargs_reader{given, bench_slab});
}
