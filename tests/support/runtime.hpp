// Owners of the CUDA runtime's objects, for the real device and the simulated one.
#pragma once

#include <cuda_runtime_api.h>

#include <cuda/std/span>
#include <memory>
#include <stdexcept>
#include <vector>

inline void cuda_ok(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error{cudaGetErrorString(result)};
}

// Ready for any stream once it is made.
template <typename T>
class device_array {
 public:
  explicit device_array(std::size_t size) : size_(size) {
    void* memory = nullptr;
    cuda_ok(cudaMalloc(&memory, std::max<std::size_t>(size, 1) * sizeof(T)));
    memory_.reset(memory);
    cuda_ok(cudaMemset(memory, 0, size * sizeof(T)));
    cuda_ok(cudaStreamSynchronize(nullptr));
  }
  explicit device_array(const std::vector<T>& values) : device_array(values.size()) {
    cuda_ok(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
    cuda_ok(cudaStreamSynchronize(nullptr));
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  cuda::std::span<T> span() const { return cuda::std::span<T>(data(), size_); }

  // Each waits for the device.
  std::vector<T> read(std::size_t first, std::size_t count) const {
    std::vector<T> values(count);
    cuda_ok(cudaDeviceSynchronize());
    cuda_ok(cudaMemcpy(values.data(), data() + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }
  std::vector<T> read() const { return read(0, size_); }
  T operator[](std::size_t index) const { return read(index, 1)[0]; }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
  std::size_t size_;
};

class owned_stream {
 public:
  owned_stream() { cuda_ok(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  owned_stream(const owned_stream&) = delete;
  owned_stream& operator=(const owned_stream&) = delete;
  ~owned_stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

using owned_graph = std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>;
using owned_executable = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

inline owned_graph empty_graph() {
  cudaGraph_t graph = nullptr;
  cuda_ok(cudaGraphCreate(&graph, 0));
  return {graph, cudaGraphDestroy};
}

template <typename Work>
owned_graph capture(cudaStream_t stream, const Work& work,
                    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  cudaGraph_t graph = nullptr;
  cuda_ok(cudaStreamBeginCapture(stream, mode));
  work();
  cuda_ok(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

inline owned_executable instantiate(const owned_graph& graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  cuda_ok(cudaGraphInstantiate(&executable, graph.get(), flags));
  return {executable, cudaGraphExecDestroy};
}

inline cudaGraphNode_t root_node(const owned_graph& graph) {
  cudaGraphNode_t node = nullptr;
  std::size_t count = 1;
  cuda_ok(cudaGraphGetRootNodes(graph.get(), &node, &count));
  return node;
}
