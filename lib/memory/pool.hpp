#pragma once

#include <optional>
#include <vector>

#include "memory/stock.hpp"

namespace cuvarargs::lib {

struct address_range {
  CUdeviceptr begin;
  CUdeviceptr end;
};

// Hands out one context's blocks, and follows each until the work on it has finished. Its lock is
// never held while work is queued on a stream, as that can block. Nothing here waits for a stream
// but the one that it is given, save `trim` and running out of memory.
// Call it with the capture mode relaxed.
class pool {
 public:
  stock& memory() { return stock_; }

  // Notes that `on` is alive: fences what was left unfenced on it.
  void show(stream on);
  // Waits while `bytes` more would take the blocks that only `on`'s work holds past the cap.
  void admit(stream on, size_t bytes);

  // A block of at least `bytes`. If none is cached, `on` is where to look for a finished one.
  hold take(memory_kind kind, size_t bytes, stream on);
  // The same, for device memory that only work on `on` will touch. That may be a block which its
  // earlier work still uses, and so the driver need not be asked after that work.
  hold take_for(stream on, size_t bytes);

  // Work on `on` is about to use the block. Fence the result, unless that work is the caller's own.
  use& begin_use(const hold& held, stream on);
  // For a fenced use whose event another stream has waited for, and whose block that one uses.
  void end_use(use& covered);

  // Borrowed memory, if it has no owner, and no unfinished work but that of `on` and `if_idle`. The
  // block's first use has begun: on `on` if that has such work, or if neither has and
  // `after_own_work`; else on `if_idle`.
  hold claim(address_range range, std::optional<stream> on, stream if_idle, bool after_own_work);
  bool can_claim(address_range range, u64 stream_id, u64 if_idle_id);

  // Allocates what that many queued spills need.
  void reserve(size_t bytes, size_t launches, stream on);
  // Waits for the GPU, then frees all that has no owner.
  void trim();
  cuvarargs_memory usage();

 private:
  // One stream's uses of blocks that have no owner. They finish in about this order, so only the
  // oldest is asked.
  struct queue {
    use* oldest = nullptr;
    use* newest = nullptr;
    use* unfenced = nullptr;
    size_t bytes = 0;
    bool is_being_asked = false;

    void push(use& last);
  };
  using queues = std::pmr::map<u64, queue>;

  struct claimed {
    CUdeviceptr end;
    block* by;
  };
  using claims = std::map<CUdeviceptr, claimed>;
  enum class readers : u8 { none, idle_stream, own_stream, others };

  // Each lets go of the blocks that streams have finished with: one, or a few in turn.
  void collect(stream on);
  void collect_some();
  block* allocate(memory_kind kind, size_t capacity);
  // Gives the lock, with the blocks whose owners have gone sorted into the queues.
  std::unique_lock<std::mutex> lock_sorted();

  // These need the lock.
  void sort_unowned();
  void add_unfenced(use& left);
  use& add_use(block& used, u64 stream_id);
  void prune(block& used);
  void drop(use& finished);
  void retire(block& idle);
  queues::iterator collect(queues::iterator waiting, std::unique_lock<std::mutex>& lock);
  void collect_all(std::unique_lock<std::mutex>& lock);
  std::pair<claims::iterator, claims::iterator> overlapping(address_range range);
  readers readers_of(address_range range, std::optional<u64> stream_id, u64 if_idle_id);

  stock stock_;
  std::atomic<block*> unowned_{nullptr};
  std::atomic<size_t> unfenced_count_{0};

  std::mutex mutex_;
  std::pmr::unsynchronized_pool_resource nodes_;  // so that a warm launch does not allocate
  queues queues_{&nodes_};
  u64 last_visited_ = 0;
  block* unsorted_ = nullptr;
  std::vector<CUevent> spare_events_;
  size_t event_count_ = 0;
  claims claims_;  // disjoint
};

}  // namespace cuvarargs::lib
