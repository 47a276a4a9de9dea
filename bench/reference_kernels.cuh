// Kernels that read a list, beside their hand-written twins. CI compares their registers and stacks.
#pragma once

#include <cuvarargs/reader.cuh>

__device__ inline unsigned element_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// ---- out[i] = the sum of w[k] * x[k][i] ----

template <int Capacity>
struct terms {
  int count;
  float weights[Capacity];
  const float* arrays[Capacity];
};

template <int Capacity>
__device__ void blend(float* out, const terms<Capacity>& given) {
  float sum = 0;
  for (int term = 0; term < given.count; ++term) sum += given.weights[term] * given.arrays[term][element_index()];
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

template <std::size_t Bytes>
using term_list = cuvarargs::basic_varargs<Bytes, float, const float*>;

template <std::size_t Bytes>
__global__ void blend_with_rest(float* out, const __grid_constant__ term_list<Bytes> given) {
  cuvarargs::varargs_reader reader{given};
  float sum = 0;
  for (auto [weight, x] : reader.rest<float, const float*>()) sum += weight * x[element_index()];
  out[element_index()] = sum;
}

template <std::size_t Bytes>
__global__ void blend_with_for_each(float* out, const __grid_constant__ term_list<Bytes> given) {
  cuvarargs::varargs_reader reader{given};
  float sum = 0;
  reader.for_each<float, const float*>([&](float weight, const float* x) { sum += weight * x[element_index()]; });
  out[element_index()] = sum;
}

// ---- A polynomial, from constant memory ----

struct coefficients {
  int count;
  float values[7000];
};
static __constant__ coefficients constant_coefficients;
static __constant__ cuvarargs::slab<30000> coefficient_slab;

// `skew` makes each thread of a warp start at another coefficient.
static __global__ void polynomial_by_hand(float* out, int skew) {
  const float x = static_cast<float>(threadIdx.x) / 512;
  float sum = 0;
  for (int term = static_cast<int>(threadIdx.x) % 32 * skew; term < constant_coefficients.count; ++term) {
    sum = sum * x + constant_coefficients.values[term];
  }
  out[element_index()] = sum;
}

static __global__ void polynomial_with_for_each(float* out, int skew,
                                                const __grid_constant__ cuvarargs::basic_varargs<64, float> given) {
  const float x = static_cast<float>(threadIdx.x) / 512;
  cuvarargs::varargs_reader reader{given, coefficient_slab};
  for (int term = 0; term < static_cast<int>(threadIdx.x) % 32 * skew; ++term) reader.next<float>();
  float sum = 0;
  reader.for_each<float>([&](float value) { sum = sum * x + value; });
  out[element_index()] = sum;
}
