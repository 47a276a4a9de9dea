// apply with a kept batch, against hand-written loops that give the functor real references too.
#include <cuda_bf16.h>

#include <cuvarargs/batch/apply.cuh>

#include "harness.hpp"
#include "support/gpu.cuh"

namespace {

struct axpy {
  template <typename T>
  __device__ void operator()(T& x, const T& y) const {
    x = static_cast<T>(static_cast<float>(x) + 0.5F * static_cast<float>(y));
  }
};

struct adam {
  template <typename T>
  __device__ void operator()(T& x, const T& y, T& mean, T& variance) const {
    const auto gradient = static_cast<float>(y);
    const float first = 0.9F * static_cast<float>(mean) + 0.1F * gradient;
    const float second = 0.99F * static_cast<float>(variance) + 0.01F * gradient * gradient;
    x = static_cast<T>(static_cast<float>(x) - 0.1F * first / (sqrtf(second) + 1e-3F));
    mean = static_cast<T>(first);
    variance = static_cast<T>(second);
  }
};

// One for each block, so that none has to search.
template <typename T, int Arrays>
struct chunk {
  T* arrays[Arrays];
  unsigned length;
};

template <bool Prefetches, typename Function, typename T, int Arrays>
__global__ void by_hand(Function function, const chunk<T, Arrays>* __restrict__ chunks) {
  const chunk<T, Arrays> own = chunks[blockIdx.x];
  if (const unsigned line = threadIdx.x * 128 / sizeof(T); Prefetches && line < own.length) {
    for (T* array : own.arrays) asm volatile("prefetch.L2 [%0];" : : "l"(array + line));
  }
  for (unsigned at = threadIdx.x; at < own.length; at += blockDim.x) {
    if constexpr (Arrays == 2) {
      function(own.arrays[0][at], own.arrays[1][at]);
    } else {
      function(own.arrays[0][at], own.arrays[1][at], own.arrays[2][at], own.arrays[3][at]);
    }
  }
}

template <typename Function, typename T, typename... Moments>
void race(const std::string& what, const std::vector<std::size_t>& lengths) {
  constexpr int arrays = 2 + sizeof...(Moments);
  std::size_t total = 0;
  for (const std::size_t length : lengths) total += cuvarargs::detail::round_up(length, 128);
  const device_array<T> memory{arrays * total};
  const owned_stream stream;

  cuvarargs::batch<T*, const T*, Moments*...> tensors;
  std::vector<chunk<T, arrays>> chunks[2];  // of 1,024 elements, and of 4,096
  T* next = memory.data();
  for (const std::size_t length : lengths) {
    if constexpr (arrays == 2) {
      tensors.add(length, next, next + total);
    } else {
      tensors.add(length, next, next + total, next + 2 * total, next + 3 * total);
    }
    for (const std::size_t size : {1024, 4096}) {
      for (std::size_t first = 0; first < length; first += size) {
        chunk<T, arrays>& added = chunks[size / 4096].emplace_back();
        for (int array = 0; array < arrays; ++array)
          added.arrays[array] = next + array * total + first;
        added.length = static_cast<unsigned>(std::min(size, length - first));
      }
    }
    next += cuvarargs::detail::round_up(length, 128);
  }

  const auto kept = upload(tensors, stream);
  const device_array<chunk<T, arrays>> tables[] = {device_array{chunks[0]},
                                                   device_array{chunks[1]}};
  std::vector<bench::contender> contenders{
      {"apply", [&] { cuvarargs::apply(Function{}, kept, stream); }}};
  for (const int table : {0, 1}) {
    for (const unsigned threads : {256, 512, 1024}) {
      for (const bool prefetches : {false, true}) {
        const auto kernel =
            prefetches ? by_hand<true, Function, T, arrays> : by_hand<false, Function, T, arrays>;
        contenders.push_back({std::to_string(threads) + " threads for " +
                                  (table == 0 ? "1K" : "4K") + (prefetches ? ", prefetched" : ""),
                              [&, kernel, table, threads] {
                                kernel<<<chunks[table].size(), threads, 0, stream>>>(
                                    Function{}, tables[table].data());
                              }});
      }
    }
  }

  const std::size_t last =
      next - memory.data() - cuvarargs::detail::round_up(lengths.back(), 128) + lengths.back() - 1;
  const auto result_of = [&](const bench::action& run) {
    cuda_ok(cudaMemsetAsync(memory.data(), 0x3E, arrays * total * sizeof(T), stream));
    run();
    return std::pair{static_cast<float>(memory[0]), static_cast<float>(memory[last])};
  };
  const auto expected = result_of(contenders[1].run);
  bench::compare(what, 1.10,
                 {bench::back_to_back(total > 20'000'000 ? 3 : 30),
                  [&](const bench::action& run) { return result_of(run) == expected; }, 7},
                 contenders);
}

}  // namespace

void bench::in_place(const std::string& shape, const std::vector<std::size_t>& lengths) {
  using half = __nv_bfloat16;
  race<axpy, float>("apply, axpy, float, " + shape, lengths);
  race<axpy, half>("apply, axpy, bfloat16, " + shape, lengths);
  race<adam, float, float, float>("apply, Adam, float, " + shape, lengths);
  race<adam, half, half, half>("apply, Adam, bfloat16, " + shape, lengths);
}
