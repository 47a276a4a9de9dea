// What the GPU tests and the benchmarks share.
#pragma once

#include <cuvarargs/cuvarargs.hpp>
#include <cuvarargs/reader.cuh>

#include "support/runtime.hpp"

// Keeps a list of up to 32 KB in the parameters.
template <typename... Group>
using large_varargs = cuvarargs::basic_varargs<32240, Group...>;

// Keeps a stream busy.
template <typename Nanoseconds>
__global__ void spin(Nanoseconds duration) {
  const auto now = [] {
    long long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const long long start = now(); now() - start < duration;) {
  }
}

inline void stall(cudaStream_t stream, long long microseconds) {
  spin<<<1, 1, 0, stream>>>(microseconds * 1000);
}
