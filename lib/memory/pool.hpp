#pragma once

#include <map>
#include <mutex>

#include "memory/fences.hpp"

namespace cuvarargs::lib {

// One context's device and pinned blocks, cached by size. CUDA's own pools do not serve: they have
// no pinned memory before 12.6, outlive a reset, and must be freed on a stream that may be gone.
// Call it with the capture mode relaxed.
class pool {
 public:
  struct blocks {
    hold device;
    hold staging;
  };

  // Waits while unfinished work holds more than the cap allows. `device_bytes` is `bytes`, or 0
  // for memory that is not ours. `stream` is where finished work is looked for first.
  blocks acquire(size_t bytes, size_t device_bytes, CUstream stream);

  // One more of the largest staging blocks, for a list that acquire has admitted.
  hold acquire_staging(CUstream stream);

  // A device block with no memory of its own.
  hold acquire_empty();

  void reserve(size_t bytes, size_t launches);
  void trim();
  void measure(cuvarargs_memory& usage);

  fences& queued() { return queued_; }

 private:
  // Locks, and takes in the blocks that have been let go.
  std::unique_lock<std::mutex> lock_sorted();
  void admit(size_t bytes);
  bool is_cache_full();
  block* take_cached(memory_kind kind, size_t capacity);
  hold take(memory_kind kind, size_t capacity);
  block* allocate(memory_kind kind, size_t capacity);
  void free_idle();

  block_returns returns_;
  fences queued_;

  // Held while the cap pushes back, so that a large list is not starved by small ones.
  std::mutex admission_;
  std::atomic<size_t> admitted_{0};  // and not yet taken

  // Guards all below. Nothing waits while holding it.
  std::mutex mutex_;
  std::map<size_t, block*> cached_[2];
  block* unusable_ = nullptr;  // borrowed, and waiting to be freed
  size_t unusable_count_ = 0;
  size_t in_use_[2] = {};
  size_t idle_[2] = {};
};

}  // namespace cuvarargs::lib
