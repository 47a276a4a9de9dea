#pragma once

#include <mutex>

#include "memory/block.hpp"

namespace cuvarargs::lib {

// The state of one __constant__ slab in one context. CUDA forbids writing a constant while a kernel
// reads it, so uploads go through a stream of the slab's own, which waits for each launch.
class slab_state {
 public:
  explicit slab_state(hold memory) : memory_(std::move(memory)) {}

  // The right to upload, or nothing while a resident or a graph holds the slab.
  hold claim();

  // Valid after a claim.
  CUstream stream() const { return stream_; }

  // Orders later uploads after the work that is queued on `stream`.
  void used_on(CUstream stream);

 private:
  std::mutex mutex_;
  hold memory_;
  CUstream stream_ = nullptr;
  CUevent used_ = nullptr;
  CUdeviceptr scratch_ = 0;
};

}  // namespace cuvarargs::lib
