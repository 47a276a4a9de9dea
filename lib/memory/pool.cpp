#include "memory/pool.hpp"

#include <chrono>
#include <deque>
#include <memory>

#include "cuda/check.hpp"

namespace cuvarargs::lib {
namespace {

constexpr size_t most_unusable_blocks = 256;

// A longer list goes in pieces. The first arrive while the last are staged, which overlaps the two
// copies and lets a few pinned blocks serve the whole list.
constexpr size_t largest_staging = 2 << 20;

// Asking after finished work keeps the same few blocks in use, and so in the cache. But it costs a
// short list a thirtieth of its launch, so those ask at every eighth, and when no block is cached.
constexpr size_t largest_lazy_list = 128 << 10;
constexpr unsigned lazy_turns = 8;

// Powers of two from 4 KiB; from 1 MiB, four sizes to each doubling.
size_t capacity_for(size_t bytes) {
  if (bytes == 0) return 0;
  size_t capacity = 4096;
  while (capacity < bytes) capacity *= 2;
  return capacity <= 1U << 20 ? capacity : round_up(bytes, capacity / 8);
}

CUresult allocate_memory(block& empty) {
  if (empty.capacity == 0) return CUDA_SUCCESS;
  if (empty.kind == device_memory) return cuda().cuMemAlloc(&empty.address, empty.capacity);
  void* memory = nullptr;
  const CUresult result = cuda().cuMemHostAlloc(&memory, empty.capacity, 0);
  empty.address = reinterpret_cast<CUdeviceptr>(memory);
  return result;
}

// After a failure it can be called again.
CUresult free_contents(block& idle) {
  if (idle.filled != nullptr) {
    if (const CUresult result = cuda().cuEventDestroy(idle.filled)) return result;
    idle.filled = nullptr;
  }
  if (idle.address == 0) return CUDA_SUCCESS;
  return idle.kind == device_memory ? cuda().cuMemFree(idle.address)
                                    : cuda().cuMemFreeHost(reinterpret_cast<void*>(idle.address));
}

}  // namespace

pool::blocks pool::acquire(size_t bytes, size_t device_bytes, CUstream stream) {
  const size_t device = capacity_for(device_bytes);
  const size_t wanted = capacity_for(bytes) + device;
  thread_local unsigned turn = 0;
  if (bytes > largest_lazy_list || ++turn % lazy_turns == 0) queued_.collect(stream);
  admit(wanted);
  blocks taken;
  try {
    taken.device = take(device_memory, device);
    taken.staging = take(pinned_memory, capacity_for(std::min(bytes, largest_staging)));
  } catch (...) {
    admitted_ -= wanted;
    throw;
  }
  admitted_ -= wanted;
  return taken;
}

hold pool::acquire_staging(CUstream stream) {
  queued_.collect(stream);
  return take(pinned_memory, largest_staging);
}

hold pool::acquire_empty() { return take(device_memory, 0); }

void pool::reserve(size_t bytes, size_t launches) {
  const size_t capacity = capacity_for(bytes);
  if (capacity == 0) return;
  launches =
      std::min<size_t>(launches, std::max<size_t>(CUVARARGS_QUEUED_BYTES_CAP / 2 / capacity, 1));
  std::deque<hold> blocks;
  std::deque<fences::pending> events;
  for (size_t launch = 0; launch < launches; ++launch) {
    blocks.push_back(take(device_memory, capacity));
    for (size_t staged = 0; staged < bytes; staged += largest_staging) {
      blocks.push_back(take(pinned_memory, std::min(capacity, largest_staging)));
      events.emplace_back(queued_, hold{});
    }
  }
}

void pool::trim() {
  queued_.collect();
  queued_.destroy_spare_events();
  free_idle();
}

void pool::measure(cuvarargs_memory& usage) {
  queued_.collect();
  const auto lock = lock_sorted();
  usage = {sizeof usage, in_use_[device_memory], idle_[device_memory], in_use_[pinned_memory],
           idle_[pinned_memory]};
}

std::unique_lock<std::mutex> pool::lock_sorted() {
  std::unique_lock lock{mutex_};
  block* next = returns_.returned == nullptr ? nullptr : returns_.returned.exchange(nullptr);
  while (next != nullptr) {
    block* each = std::exchange(next, next->next);
    in_use_[each->kind] -= each->capacity;
    idle_[each->kind] += each->capacity;
    const bool unusable = each->borrowed.exchange(false) && each->capacity != 0;
    unusable_count_ += unusable ? 1 : 0;
    each->next = std::exchange(unusable ? unusable_ : cached_[each->kind].at(each->capacity), each);
  }
  return lock;
}

void pool::admit(size_t bytes) {
  const auto fits = [&] {
    const auto lock = lock_sorted();
    const size_t held = in_use_[device_memory] + in_use_[pinned_memory] + admitted_;
    const size_t queued = held - std::min<size_t>(held, returns_.owned_bytes);
    return queued == 0 || queued + bytes <= CUVARARGS_QUEUED_BYTES_CAP;
  };
  const std::lock_guard turn{admission_};
  for (bool first = true; !fits(); first = false) {
    if (!first) std::this_thread::sleep_for(std::chrono::microseconds{20});
    queued_.collect();
  }
  admitted_ += bytes;
}

block* pool::take_cached(memory_kind kind, size_t capacity) {
  const auto lock = lock_sorted();
  block*& cached = cached_[kind][capacity];
  if (cached == nullptr) return nullptr;
  idle_[kind] -= capacity;
  in_use_[kind] += capacity;
  return std::exchange(cached, cached->next);
}

hold pool::take(memory_kind kind, size_t capacity) {
  block* taken = take_cached(kind, capacity);
  if (taken == nullptr) {
    queued_.collect();
    taken = take_cached(kind, capacity);
  }
  hold held{taken != nullptr ? taken : allocate(kind, capacity), hold::role::user};
  if (kind == device_memory && held->filled == nullptr) {
    check(cuda().cuEventCreate(&held->filled, CU_EVENT_DISABLE_TIMING), "creating an event");
  }
  return held;
}

bool pool::is_cache_full() {
  const auto lock = lock_sorted();
  return idle_[device_memory] + idle_[pinned_memory] > CUVARARGS_QUEUED_BYTES_CAP ||
         unusable_count_ > most_unusable_blocks;
}

block* pool::allocate(memory_kind kind, size_t capacity) {
  if (is_cache_full()) free_idle();
  std::unique_ptr<block> made{new block{returns_, kind, capacity}};
  CUresult result = allocate_memory(*made);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    free_idle();
    result = allocate_memory(*made);
  }
  if (result != CUDA_SUCCESS) {
    fail_in_driver(result, fmt::format("allocating {} bytes of {} memory for a list", capacity,
                                       kind == device_memory ? "device" : "pinned")
                               .c_str());
  }
  const std::lock_guard lock{mutex_};
  in_use_[kind] += capacity;
  return made.release();
}

// Without the lock: a free waits for the GPU, and warm launches must not.
void pool::free_idle() {
  auto lock = lock_sorted();
  const auto free_all = [&](block*& idle) {
    for (block* left = std::exchange(idle, nullptr); left != nullptr;) {
      lock.unlock();
      const CUresult result = free_contents(*left);
      lock.lock();
      while (result != CUDA_SUCCESS && left != nullptr) {
        block* kept = std::exchange(left, left->next);
        kept->next = std::exchange(unusable_, kept);
      }
      check(result, "freeing a cached block");
      idle_[left->kind] -= left->capacity;
      delete std::exchange(left, left->next);
    }
  };
  unusable_count_ = 0;
  free_all(unusable_);
  for (auto& sizes : cached_) {
    for (auto& [capacity, idle] : sizes) free_all(idle);
  }
}

}  // namespace cuvarargs::lib
