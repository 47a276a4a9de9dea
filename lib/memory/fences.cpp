#include "memory/fences.hpp"

#include <memory>

#include "cuda/check.hpp"

namespace cuvarargs::lib {

fences::pending::pending(fences& owner, hold first, hold second)
    : owner_(owner), fence_(owner.take_spare()) {
  fence_->held[0] = std::move(first);
  fence_->held[1] = std::move(second);
}

fences::pending::~pending() {
  if (fence_ == nullptr) return;
  for (const hold& held : fence_->held) {
    if (held) held->borrowed = true;
  }
  const std::lock_guard lock{owner_.mutex_};
  owner_.recycle(fence_);
}

void fences::pending::until_done(CUstream stream) {
  check(cuda().cuEventRecord(fence_->event, stream), "recording an event");
  const std::lock_guard lock{owner_.mutex_};
  queue& waiting = owner_.queue_of(stream);
  fence_->next = nullptr;
  (waiting.oldest == nullptr ? waiting.oldest : waiting.newest->next) = fence_;
  waiting.newest = std::exchange(fence_, nullptr);
}

void fences::collect(CUstream stream) {
  std::unique_lock lock{mutex_};
  collect(queue_of(stream), lock);
}

void fences::collect() {
  std::unique_lock lock{mutex_};
  for (queue& waiting : queues_) collect(waiting, lock);
}

void fences::destroy_spare_events() {
  const std::lock_guard lock{mutex_};
  while (spare_ != nullptr) {
    check(cuda().cuEventDestroy(spare_->event), "destroying an event");
    delete std::exchange(spare_, spare_->next);
  }
}

fences::fence* fences::take_spare() {
  std::unique_lock lock{mutex_};
  for (queue& waiting : queues_) {
    if (spare_ == nullptr) collect(waiting, lock);
  }
  if (spare_ != nullptr) return std::exchange(spare_, spare_->next);
  auto made = std::make_unique<fence>();
  check(cuda().cuEventCreate(&made->event, CU_EVENT_DISABLE_TIMING), "creating an event");
  return made.release();
}

// A handle is only a key. If CUDA reuses it, some blocks are let go later than they could be.
fences::queue& fences::queue_of(CUstream stream) {
  const auto thread =
      stream == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id{};
  queue* unused = nullptr;
  for (queue& each : queues_) {
    if (each.stream == stream && each.thread == thread) return each;
    if (each.oldest == nullptr) unused = &each;
  }
  return (unused == nullptr ? queues_.emplace_back() : *unused) = {stream, thread, nullptr, nullptr,
                                                                   false};
}

// The driver is asked without the lock, as it may be waiting for another thread's launch.
void fences::collect(queue& waiting, std::unique_lock<std::mutex>& lock) {
  while (waiting.oldest != nullptr && !waiting.is_being_asked) {
    fence* oldest = waiting.oldest;
    waiting.is_being_asked = true;
    lock.unlock();
    const CUresult result = cuda().cuEventQuery(oldest->event);
    lock.lock();
    waiting.is_being_asked = false;
    if (result == CUDA_ERROR_NOT_READY) return;
    check(result, "asking after earlier launches");
    waiting.oldest = oldest->next;
    recycle(oldest);
  }
}

void fences::recycle(fence* finished) {
  for (hold& held : finished->held) held = {};
  finished->next = std::exchange(spare_, finished);
}

}  // namespace cuvarargs::lib
