#pragma once

#include <list>
#include <mutex>
#include <thread>

#include "memory/block.hpp"

namespace cuvarargs::lib {

// Holds blocks until work that was queued on a stream has finished. It keeps events, not streams,
// so a stream may be destroyed with work queued. Call it with the capture mode relaxed.
class fences {
  struct fence {
    CUevent event = nullptr;
    hold held[2];
    fence* next = nullptr;
  };

 public:
  // Made before the work is queued, so that nothing has to be allocated after.
  class pending {
   public:
    pending(fences& owner, hold first, hold second = {});
    pending(const pending&) = delete;
    pending& operator=(const pending&) = delete;
    // Without until_done, something failed and work may be queued: the blocks count as borrowed.
    ~pending();

    // Lets go of the blocks once all that `stream` has now is done.
    void until_done(CUstream stream);

   private:
    fences& owner_;
    fence* fence_;
  };

  // Lets go of what finished work held: on this stream, or on all.
  void collect(CUstream stream);
  void collect();

  void destroy_spare_events();

 private:
  // One stream's fences finish in order, so only the oldest has to be asked.
  struct queue {
    CUstream stream;
    std::thread::id thread;
    fence* oldest;
    fence* newest;
    bool is_being_asked;
  };

  fence* take_spare();
  queue& queue_of(CUstream stream);
  void collect(queue& waiting, std::unique_lock<std::mutex>& lock);
  void recycle(fence* finished);

  std::mutex mutex_;
  std::list<queue> queues_;
  fence* spare_ = nullptr;
};

}  // namespace cuvarargs::lib
