#include "memory/stock.hpp"

#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs::lib {

size_t stock::capacity_for(size_t bytes) {
  if (bytes > tuning::largest_cached_block) return bytes;
  size_t capacity = tuning::smallest_block;
  while (capacity < bytes) capacity *= 2;
  return capacity;
}

void stock::open() {
  const char* doing = "creating a memory pool";
  idle_stream_.create();
  if (pool_ == nullptr) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    check(cuda().cuCtxGetDevice(&properties.location.id), doing);
    check(cuda().cuMemPoolCreate(&pool_, &properties), doing);
  }
  // CUDA's own threshold counts memory in use, so one large resident would leave no cache.
  cuuint64_t never = ~cuuint64_t{0};
  check(cuda().cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &never), doing);
}

block* stock::take(memory_kind kind, size_t capacity) {
  if (capacity > tuning::largest_cached_block) return nullptr;
  const std::lock_guard lock{mutex_};
  block*& cached = cached_[kind][capacity];
  if (cached == nullptr) return nullptr;
  cached_bytes_[kind] -= capacity;
  return std::exchange(cached, cached->next);
}

CUresult stock::allocate(block& empty) {
  void* pinned = nullptr;
  const CUresult result = empty.kind == pinned_memory
                              ? cuda().cuMemHostAlloc(&pinned, empty.capacity, 0)
                              : cuda().cuMemAllocFromPoolAsync(&empty.address, empty.capacity,
                                                               pool_, idle_stream_.handle);
  if (result != CUDA_SUCCESS) return result;
  const std::lock_guard lock{mutex_};
  allocated_bytes_[empty.kind] += empty.capacity;
  if (empty.kind == pinned_memory) {
    empty.address = reinterpret_cast<CUdeviceptr>(pinned);
    return CUDA_SUCCESS;
  }
  on_device_.insert(empty.address);
  const CUresult ready = cuda().cuStreamSynchronize(idle_stream_.handle);
  if (ready != CUDA_SUCCESS) free_on_device(empty);
  return ready;
}

void stock::give_back(block* idle) {
  const std::lock_guard lock{mutex_};
  const bool is_surplus =
      idle->kind == device_memory && (idle->capacity > tuning::largest_cached_block ||
                                      cached_bytes_[device_memory] >= tuning::cached_block_bytes);
  // It is cached first, so that a failure to free it loses nothing.
  block*& cached = cached_[idle->kind][is_surplus ? 0 : idle->capacity];
  idle->next = std::exchange(cached, idle);
  cached_bytes_[idle->kind] += idle->capacity;
  if (!is_surplus) return;
  free_on_device(*idle);
  cached_bytes_[device_memory] -= idle->capacity;
  delete std::exchange(cached, idle->next);
  shrink_pool(tuning::spare_pool_bytes);
}

void stock::free_on_device(block& idle) {
  check(cuda().cuMemFreeAsync(idle.address, idle_stream_.handle), "freeing a block");
  on_device_.erase(idle.address);
  allocated_bytes_[device_memory] -= idle.capacity;
}

// The pool releases only what the host has seen freed.
void stock::shrink_pool(size_t spare_bytes) {
  const char* doing = "shrinking the memory pool";
  check(cuda().cuStreamSynchronize(idle_stream_.handle), doing);
  check(cuda().cuMemPoolTrimTo(pool_, allocated_bytes_[device_memory] + spare_bytes), doing);
}

void stock::trim() {
  std::unique_lock lock{mutex_};
  for (const memory_kind kind : {device_memory, pinned_memory}) {
    for (auto& [capacity, cached] : cached_[kind]) {
      // Only those that are here now, as other threads may go on adding.
      for (size_t left = cached_bytes_[kind]; cached != nullptr && left >= cached->capacity;) {
        block* idle = cached;
        if (kind == device_memory) free_on_device(*idle);
        cached = idle->next;
        if (kind == pinned_memory) {
          lock.unlock();  // this waits for the GPU, and other threads must not
          const CUresult result = cuda().cuMemFreeHost(reinterpret_cast<void*>(idle->address));
          lock.lock();
          if (result != CUDA_SUCCESS) idle->next = std::exchange(cached, idle);
          check(result, "freeing a block");
          allocated_bytes_[kind] -= idle->capacity;
        }
        cached_bytes_[kind] -= idle->capacity;
        left -= idle->capacity;
        delete idle;
      }
    }
  }
  shrink_pool(0);
}

// cuCtxSynchronize would invalidate every capture in progress.
void stock::wait_for_gpu() {
  const trace_range traced{"wait for the GPU"};
  const char* doing = "waiting for the GPU";
  void* scratch = nullptr;
  check(cuda().cuMemHostAlloc(&scratch, 1, 0), doing);
  check(cuda().cuMemFreeHost(scratch), doing);
}

void stock::free_after_reset(stock& stale) {
  const char* doing = "freeing the lists from before a reset";
  const std::lock_guard lock{stale.mutex_};
  if (stale.pool_ == nullptr) return;
  for (auto each = stale.on_device_.begin(); each != stale.on_device_.end();) {
    check(cuda().cuMemFreeAsync(*each, idle_stream_.handle), doing);
    each = stale.on_device_.erase(each);
  }
  check(cuda().cuStreamSynchronize(idle_stream_.handle), doing);
  check(cuda().cuMemPoolDestroy(stale.pool_), doing);
  stale.pool_ = nullptr;
}

cuvarargs_memory stock::usage() {
  const std::lock_guard lock{mutex_};
  cuuint64_t reserved = 0;
  check(cuda().cuMemPoolGetAttribute(pool_, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved),
        "measuring the memory pool");
  const size_t device = allocated_bytes_[device_memory] - cached_bytes_[device_memory];
  return {sizeof(cuvarargs_memory), device, reserved - device,
          allocated_bytes_[pinned_memory] - cached_bytes_[pinned_memory],
          cached_bytes_[pinned_memory]};
}

}  // namespace cuvarargs::lib
