// Moves the examples' inputs and results. The memory lives until the program ends.
#pragma once

#include <cuvarargs/cuvarargs.cuh>
#include <vector>

template <typename T>
cuda::std::span<T> to_device(const std::vector<T>& values) {
  T* data = nullptr;
  cudaMalloc(&data, values.size() * sizeof(T));
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return cuda::std::span<T>(data, values.size());
}

template <typename T>
std::vector<T> to_host(cuda::std::span<T> values) {
  std::vector<T> copy(values.size());
  cuvarargs::synchronize();
  cudaMemcpy(copy.data(), values.data(), values.size_bytes(), cudaMemcpyDeviceToHost);
  return copy;
}
