#pragma once

#include <mutex>
#include <unordered_set>

#include "memory/block.hpp"

namespace cuvarargs::lib {

// Gets one context's memory from CUDA, and caches the blocks that nothing uses. Only `trim` waits.
//
// Device memory comes from a stream-ordered pool, whose frees do not wait as cuMemFree's do. CUDA
// 12.4 has no such pool for pinned memory, so that stays cached until `trim`.
// Call it with the capture mode relaxed.
class stock {
 public:
  // The size of the block that `bytes` get.
  static size_t capacity_for(size_t bytes);

  // After a failure it can be called again.
  void open();

  // A cached block, or null.
  block* take(memory_kind kind, size_t capacity);
  // Gives `empty` memory of its kind and capacity, ready for any stream.
  CUresult allocate(block& empty);
  // Takes over a block that nothing uses.
  void give_back(block* idle);

  // Frees the cache.
  void trim();
  // Waits for all the work that the context has queued, and leaves captures intact.
  static void wait_for_gpu();
  // A reset frees everything of a context but its pool, so the next context does that.
  void free_after_reset(stock& stale);

  cuvarargs_memory usage();

 private:
  void free_on_device(block& idle);
  void shrink_pool(size_t spare_bytes);

  CUmemoryPool pool_ = nullptr;
  stream idle_stream_;  // for the pool's calls alone, so that waiting for it takes no time

  std::mutex mutex_;
  std::map<size_t, block*> cached_[2];
  size_t cached_bytes_[2] = {};
  size_t allocated_bytes_[2] = {};
  std::unordered_set<CUdeviceptr> on_device_;
};

}  // namespace cuvarargs::lib
