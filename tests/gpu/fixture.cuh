#pragma once

#include <thread>

#include "support/checks.hpp"
#include "support/gpu.cuh"

using cuvarargs::list;
using cuvarargs::varargs;
using cuvarargs::varargs_reader;

// Each file that includes this has a slab and a kernel of its own.
static __constant__ cuvarargs::slab<40000> tables;

static __global__ void sum(long long* total, const __grid_constant__ varargs<int> arguments) {
  long long result = 0;
  varargs_reader{arguments, tables}.for_each<int>([&](int value) { result += value; });
  *total = result;
}

// These ints, then enough zeros to make the list spill, though it still fits the slab.
template <typename... Ints>
list spilling(Ints... values) {
  list padded;
  padded.push(values...);
  while (padded.size() < 9000) padded.push(0);
  return padded;
}

enum class transport { parameters, spill, kept, slab };
inline constexpr transport transports[] = {transport::parameters, transport::spill, transport::kept,
                                           transport::slab};

// Sums two ints. All that it builds is gone when it returns.
[[maybe_unused]] static void launch_sum(transport by, long long* total, cudaStream_t stream,
                                        int first, int second) {
  const cuvarargs::config where{1, 1, 0, stream};
  switch (by) {
    case transport::parameters: return cuvarargs::launch(sum, where, total, first, second);
    case transport::spill: return cuvarargs::launch(sum, where, total, spilling(first, second));
    case transport::kept:
      return cuvarargs::launch(sum, where, total, upload(list{}.push(first, second), stream));
    case transport::slab:
      return cuvarargs::launch(sum, where, total,
                               upload(list{}.push(first, second), tables, stream));
  }
}

// compute-sanitizer takes milliseconds for each launch, so long loops are shortened for it.
inline int unless_sanitized(int count, int shortened) {
  return std::getenv("SANITIZED") == nullptr ? count : shortened;
}

template <typename Work>
void on_threads(int count, const Work& work) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
}

// CUDA destroys what a graph held on a thread of its own, some time later.
inline bool storage_is_freed() {
  cuda_ok(cudaDeviceSynchronize());
  for (int tries = 0; tries < 2000 && cuvarargs::memory_usage().device_in_use != 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return cuvarargs::memory_usage().device_in_use == 0;
}
