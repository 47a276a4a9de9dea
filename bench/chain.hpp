#pragma once

#include "harness.hpp"
#include "support/runtime.hpp"

// A chain of kernels, and its nodes.
struct chain {
  owned_graph graph;
  owned_executable executable;
  std::vector<cudaGraphNode_t> nodes;
  cudaStream_t stream;

  chain(cudaStream_t on, std::size_t length, const bench::action& launch)
      : graph(capture(on,
                      [&] {
                        for (std::size_t node = 0; node < length; ++node) launch();
                      })),
        executable(instantiate(graph)),
        nodes(length),
        stream(on) {
    cuda_ok(cudaGraphGetNodes(graph.get(), nodes.data(), &length));
  }

  void replay() const { cudaGraphLaunch(executable.get(), stream); }

  template <typename Value>
  void update_by_hand(void (*kernel)(int*, Value), unsigned threads, int* out, Value& value) const {
    void* parameters[] = {static_cast<void*>(&out), &value};
    const cudaKernelNodeParams settings{
        reinterpret_cast<void*>(kernel), 1, threads, 0, parameters, nullptr};
    for (cudaGraphNode_t node : nodes)
      cudaGraphExecKernelNodeSetParams(executable.get(), node, &settings);
  }
};
