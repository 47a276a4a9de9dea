// The one lifetime mechanism. A block has owners (calls, residents, live lists and graphs), and a
// use for each stream that was given work on it. It is free once the owners are gone and each use's
// event has passed.
#pragma once

#include <atomic>
#include <map>
#include <memory_resource>
#include <utility>

#include "driver/stream.hpp"
#include "driver/trace.hpp"

namespace cuvarargs::lib {

struct block;

// Shares ownership of a block. Letting go takes no lock and no CUDA call, so it is safe in a
// graph's destructor, after a reset, after a fork and at exit.
class hold {
 public:
  hold() = default;
  explicit hold(block* held);
  hold(const hold& other) : hold(other.block_) {}
  hold(hold&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  hold& operator=(hold other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~hold();

  explicit operator bool() const { return block_ != nullptr; }
  block* operator->() const { return block_; }
  block& operator*() const { return *block_; }

 private:
  block* block_ = nullptr;
};

// All of one stream's work on one block.
struct use {
  block* of = nullptr;
  CUevent event = nullptr;
  // Work that the event may not cover: a launch that is being queued, or any behind a ref. If some
  // is left when the owners are gone, the event is recorded when a caller next shows that stream.
  std::atomic<u32> unfenced{0};
  use* next = nullptr;
  u64 stream_id = 0;

  // Calls queue_work(), then moves the event behind what it queued, even if it throws.
  template <typename QueueWork>
  void fence(stream on, const QueueWork& queue_work) {
    try {
      queue_work();
    } catch (...) {
      record(on);
      throw;
    }
    check(record(on), "recording an event");
  }

 private:
  CUresult record(stream on) {
    const CUresult result = cuda().cuEventRecord(event, on.handle);
    if (result == CUDA_SUCCESS) --unfenced;
    return result;
  }
};

// Borrowed memory is a slab, or the caller's.
enum memory_kind : u8 { device_memory, pinned_memory, borrowed_memory };

struct block {
  block(std::atomic<block*>& unowned_blocks, std::pmr::memory_resource* nodes)
      : unowned(unowned_blocks), uses(nodes) {}

  std::atomic<block*>& unowned;  // where it goes when its last owner lets go
  memory_kind kind = device_memory;
  CUdeviceptr address = 0;
  size_t capacity = 0;  // 0 for borrowed memory
  std::atomic<u32> owners{0};
  block* next = nullptr;
  hold staging;  // a spill's, which needs no event of its own

  // Under the pool's lock.
  std::pmr::map<u64, use> uses;  // by stream ID
  size_t uses_until_pruning = 0;
  use* first_use = nullptr;      // the copy that filled it; never pruned
  CUdeviceptr claimed_from = 0;  // of borrowed memory: its key among the pool's claims
};

inline hold::hold(block* held) : block_(held) {
  if (block_ != nullptr) ++block_->owners;
}

inline hold::~hold() {
  if (block_ == nullptr || --block_->owners != 0) return;
  block_->next = block_->unowned;
  while (!block_->unowned.compare_exchange_weak(block_->next, block_)) {
  }
}

}  // namespace cuvarargs::lib
