// Kernels against each other, each replayed from a graph, so that the host's cost is left out.
#pragma once

#include "harness.hpp"
#include "support/gpu.cuh"

struct grid_size {
  std::size_t threads;
  std::string name;

  // Enough for a replay to take far longer than its launch.
  int launches() const { return threads > 1 << 20 ? 2 : 100; }
};
inline const grid_size grid_sizes[] = {{4 << 10, "4K"}, {64 << 10, "64K"}, {4 << 20, "4M"}};

// Times kernels that must all write what the reference wrote.
template <typename T>
class race {
 public:
  race(std::size_t elements, int launches)
      : out_(elements), elements_(elements), launches_(launches) {}

  T* out() const { return out_.data(); }
  cudaStream_t stream() const { return stream_; }
  unsigned blocks() const { return static_cast<unsigned>(elements_ / 256); }
  cuvarargs::config where() const { return {blocks(), 256, 0, stream_}; }

  bench::contender replayed(const char* name, const bench::action& launch) const {
    const std::shared_ptr<CUgraphExec_st> graph = instantiate(capture(stream_, [&] {
      for (int each = 0; each < launches_; ++each) launch();
    }));
    return {name, [this, graph] { cuda_ok(cudaGraphLaunch(graph.get(), stream_)); }};
  }

  // With the registers and stack of `kernel`, which `launch` launches.
  template <typename... Parameters>
  bench::contender replayed(const char* name, void (*kernel)(Parameters...),
                            const bench::action& launch) const {
    cudaFuncAttributes used{};
    cuda_ok(cudaFuncGetAttributes(&used, kernel));
    return {name, replayed(name, launch).run, used.numRegs, used.localSizeBytes};
  }

  // Each gives `kernel` the output, then `arguments`.
  template <typename Kernel, typename... Arguments>
  bench::contender ours(Kernel kernel, const Arguments&... arguments) const {
    return replayed("list", kernel,
                    [&] { cuvarargs::launch(kernel, where(), out(), arguments...); });
  }
  template <typename Kernel, typename... Arguments>
  bench::contender by_hand(const char* name, Kernel kernel, const Arguments&... arguments) const {
    return replayed(name, kernel,
                    [&] { kernel<<<blocks(), 256, 0, stream_>>>(out(), arguments...); });
  }

  bench::method against(const bench::contender& reference) const {
    const auto result_of = [this](const bench::action& run) {
      cuda_ok(cudaMemsetAsync(out(), 0xFF, elements_ * sizeof(T), stream_));
      run();
      return out_.read();
    };
    return {bench::back_to_back(2, launches_),
            [result_of, expected = result_of(reference.run)](const bench::action& run) {
              return result_of(run) == expected;
            },
            11};
  }

 private:
  owned_stream stream_;
  device_array<T> out_;
  std::size_t elements_;
  int launches_;
};

static __global__ void fill(float* values) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  values[index] = static_cast<float>(cuvarargs::detail::mix(1, index) % 1000) / 1000;
}

// The weights and arrays of a sum, as a list and as a struct.
template <typename Terms>
struct weighted_arrays {
  device_array<float> data;
  Terms by_value{};
  cuvarargs::list list;

  weighted_arrays(int count, std::size_t elements) : data(count * elements) {
    fill<<<static_cast<unsigned>(count * elements / 256), 256>>>(data.data());
    for (int& term = by_value.count; term < count; ++term) {
      list.push(by_value.weights[term] = 0.5F + static_cast<float>(term),
                by_value.arrays[term] = data.data() + term * elements);
    }
    cuda_ok(cudaDeviceSynchronize());
  }
};
