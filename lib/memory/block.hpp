// The one lifetime mechanism: a counted block, held by owners, unfinished launches and graphs.
#pragma once

#include <atomic>
#include <utility>

#include "cuda/driver.hpp"

namespace cuvarargs::lib {

// What blocks tell their pool when they are let go. That takes no lock and no CUDA call, so it is
// safe in a graph's destructor, after a reset, after a fork and at exit.
struct block_returns {
  std::atomic<struct block*> returned{nullptr};
  std::atomic<size_t> owned_bytes{0};
};

enum memory_kind : u8 { device_memory, pinned_memory };

struct block {
  block_returns& home;
  memory_kind kind;
  size_t capacity;  // 0 if the memory is not ours: a slab, or the caller's
  CUdeviceptr address = 0;
  CUevent filled = nullptr;  // device memory: the list has arrived
  std::atomic<u32> holders{0};
  std::atomic<u32> owners{0};  // the holders that are residents or graphs
  // Work that no event covers may use it. It is never reused, only freed, and freeing waits.
  std::atomic<bool> borrowed{false};
  block* next = nullptr;
};

class hold {
 public:
  enum class role : u8 { user, owner };

  hold() = default;
  hold(block* held, role as) : block_(held), role_(as) {
    ++block_->holders;
    if (as == role::owner && block_->owners++ == 0) block_->home.owned_bytes += block_->capacity;
  }
  hold(hold&& other) noexcept : block_(std::exchange(other.block_, nullptr)), role_(other.role_) {}
  hold& operator=(hold&& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(role_, other.role_);
    return *this;
  }
  ~hold() {
    if (block_ == nullptr) return;
    block_returns& home = block_->home;
    if (role_ == role::owner && --block_->owners == 0) home.owned_bytes -= block_->capacity;
    if (--block_->holders != 0) return;
    block_->next = home.returned;
    while (!home.returned.compare_exchange_weak(block_->next, block_)) {
    }
  }

  explicit operator bool() const { return block_ != nullptr; }
  block* operator->() const { return block_; }
  hold as_user() const { return {block_, role::user}; }
  hold as_owner() const { return {block_, role::owner}; }

 private:
  block* block_ = nullptr;
  role role_ = role::user;
};

}  // namespace cuvarargs::lib
