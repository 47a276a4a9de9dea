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
void free_contents(block& idle) {
  if (idle.filled != nullptr) check(cuda().cuEventDestroy(idle.filled), "destroying an event");
  idle.filled = nullptr;
  if (idle.address == 0) return;
  check(idle.kind == device_memory ? cuda().cuMemFree(idle.address)
                                   : cuda().cuMemFreeHost(reinterpret_cast<void*>(idle.address)),
        "freeing a cached block");
}

}  // namespace

pool::blocks pool::acquire(size_t bytes, size_t device_bytes, CUstream stream) {
  const size_t staging = capacity_for(std::min(bytes, largest_staging));
  const size_t device = capacity_for(device_bytes);
  const auto over_cap = [&] {
    const size_t queued = queued_bytes();
    return queued != 0 && queued + capacity_for(bytes) + device > CUVARARGS_QUEUED_BYTES_CAP;
  };
  queued_.collect(stream);
  const std::lock_guard lock{mutex_};
  sort_returned();
  if (!is_cached(pinned_memory, staging) || !is_cached(device_memory, device) || over_cap()) {
    while (queued_.collect(), sort_returned(), over_cap()) {
      std::this_thread::sleep_for(std::chrono::microseconds{20});
    }
  }
  hold device_block = take(device_memory, device);
  return {std::move(device_block), take(pinned_memory, staging)};
}

hold pool::acquire_staging(CUstream stream) {
  queued_.collect(stream);
  const std::lock_guard lock{mutex_};
  sort_returned();
  if (!is_cached(pinned_memory, largest_staging)) queued_.collect(), sort_returned();
  return take(pinned_memory, largest_staging);
}

hold pool::acquire_empty() {
  const std::lock_guard lock{mutex_};
  return take(device_memory, 0);
}

void pool::reserve(size_t bytes, size_t launches) {
  const size_t capacity = capacity_for(bytes);
  if (capacity == 0) return;
  launches =
      std::min<size_t>(launches, std::max<size_t>(CUVARARGS_QUEUED_BYTES_CAP / 2 / capacity, 1));
  queued_.collect();
  const std::lock_guard lock{mutex_};
  sort_returned();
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
  const std::lock_guard lock{mutex_};
  sort_returned();
  free_idle();
}

void pool::measure(cuvarargs_memory& usage) {
  queued_.collect();
  const std::lock_guard lock{mutex_};
  sort_returned();
  usage = {sizeof usage, in_use_[device_memory], idle_[device_memory], in_use_[pinned_memory],
           idle_[pinned_memory]};
}

void pool::sort_returned() {
  if (returns_.returned.load(std::memory_order_relaxed) == nullptr) return;
  block* next = returns_.returned.exchange(nullptr);
  while (next != nullptr) {
    block* each = std::exchange(next, next->next);
    in_use_[each->kind] -= each->capacity;
    idle_[each->kind] += each->capacity;
    const bool unusable = each->borrowed.exchange(false) && each->capacity != 0;
    unusable_count_ += unusable ? 1 : 0;
    each->next = std::exchange(unusable ? unusable_ : cached_[each->kind].at(each->capacity), each);
  }
}

size_t pool::queued_bytes() const {
  const size_t in_use = in_use_[device_memory] + in_use_[pinned_memory];
  return in_use - std::min<size_t>(in_use, returns_.owned_bytes);
}

bool pool::is_cached(memory_kind kind, size_t capacity) {
  return cached_[kind][capacity] != nullptr;
}

hold pool::take(memory_kind kind, size_t capacity) {
  block*& cached = cached_[kind][capacity];
  block* taken = cached;
  if (taken != nullptr) {
    cached = taken->next;
    idle_[kind] -= capacity;
  } else {
    taken = allocate(kind, capacity);
  }
  in_use_[kind] += capacity;
  hold held{taken, hold::role::user};
  if (kind == device_memory && taken->filled == nullptr) {
    check(cuda().cuEventCreate(&taken->filled, CU_EVENT_DISABLE_TIMING), "creating an event");
  }
  return held;
}

block* pool::allocate(memory_kind kind, size_t capacity) {
  if (idle_[device_memory] + idle_[pinned_memory] > CUVARARGS_QUEUED_BYTES_CAP ||
      unusable_count_ > most_unusable_blocks) {
    free_idle();
  }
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
  return made.release();
}

void pool::free_idle() {
  const auto free_all = [&](block*& idle) {
    while (idle != nullptr) {
      free_contents(*idle);
      idle_[idle->kind] -= idle->capacity;
      delete std::exchange(idle, idle->next);
    }
  };
  free_all(unusable_);
  unusable_count_ = 0;
  for (auto& sizes : cached_) {
    for (auto& [capacity, idle] : sizes) free_all(idle);
  }
}

}  // namespace cuvarargs::lib
