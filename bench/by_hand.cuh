// Hand-written ways to get ints to a kernel, and a check that they arrived.
#pragma once

#include <cstring>
#include <numeric>

#include "harness.hpp"
#include "kernels/last_int.cuh"
#include "support/gpu.cuh"

// Every launch benchmark's kernel stores the last of its ints, which count up from 1.

template <int Count>
struct ints {
  int values[Count];
};

template <int Count>
static __global__ void last_of_struct(int* out, const __grid_constant__ ints<Count> given) {
  *out = given.values[Count - 1];
}

static __global__ void last_of_table(int* out, const int* values, int count) {
  *out = values[count - 1];
}

struct counting {
  int count;
  std::vector<int> values;
  cuvarargs::list list;
  owned_stream stream;
  device_array<int> out{1};

  explicit counting(int length) : count(length), values(length) {
    std::iota(values.begin(), values.end(), 1);
    for (const int value : values) list.push(value);
  }

  template <int Count>
  ints<Count> as_struct() const {
    ints<Count> copy;
    std::copy_n(values.begin(), Count, copy.values);
    return copy;
  }

  // With varargs<>, unless only a larger parameter keeps the list inline.
  void launch_list() const {
    if (count > 868 && count <= 8036) {
      cuvarargs::launch(last_of_list<large_varargs<>>, {1, 1, 0, stream}, out.data(), list);
    } else {
      cuvarargs::launch(last_of_list<>, {1, 1, 0, stream}, out.data(), list);
    }
  }
  void launch_table(const int* table) const {
    last_of_table<<<1, 1, 0, stream>>>(out.data(), table, count);
  }

  // A stream-ordered pool and a pageable copy.
  void launch_pageable() const {
    int* table = nullptr;
    cudaMallocAsync(&table, count * sizeof(int), stream);
    cudaMemcpyAsync(table, values.data(), count * sizeof(int), cudaMemcpyHostToDevice, stream);
    launch_table(table);
    cudaFreeAsync(table, stream);
  }

  bool arrives(const bench::action& run) const {
    cuda_ok(cudaMemset(out.data(), 0, sizeof(int)));
    cuda_ok(cudaDeviceSynchronize());
    run();
    return out[0] == count;
  }
  bench::method timed(int calls, int rounds = 201, int operations = 1) const {
    return {bench::back_to_back(calls, operations),
            [this](const bench::action& run) { return arrives(run); }, rounds};
  }
};

// Like a list, it lets the caller change the source at once: it stages through pinned slots.
class staging_ring {
 public:
  staging_ring(std::size_t bytes, int slots) : bytes_(bytes), events_(slots) {
    cuda_ok(cudaMallocHost(&staging_, slots * bytes));
    for (cudaEvent_t& event : events_)
      cuda_ok(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }
  staging_ring(const staging_ring&) = delete;
  staging_ring& operator=(const staging_ring&) = delete;
  ~staging_ring() {
    for (cudaEvent_t event : events_) cudaEventDestroy(event);
    cudaFreeHost(staging_);
  }

  // write(slot) gives the bytes.
  template <typename Write>
  void send(void* target, cudaStream_t stream, const Write& write) {
    next_ = (next_ + 1) % events_.size();
    char* slot = staging_ + next_ * bytes_;
    cudaEventSynchronize(events_[next_]);
    write(slot);
    cudaMemcpyAsync(target, slot, bytes_, cudaMemcpyHostToDevice, stream);
    cudaEventRecord(events_[next_], stream);
  }

 private:
  std::size_t bytes_;
  std::vector<cudaEvent_t> events_;
  char* staging_ = nullptr;
  std::size_t next_ = 0;
};

class pinned_ring {
 public:
  pinned_ring(const counting& source, int slots)
      : source_(source), table_(source.count), ring_(table_.span().size_bytes(), slots) {}

  void launch() {
    ring_.send(table_.data(), source_.stream, [&](void* slot) {
      std::memcpy(slot, source_.values.data(), table_.span().size_bytes());
    });
    source_.launch_table(table_.data());
  }

 private:
  const counting& source_;
  device_array<int> table_;
  staging_ring ring_;
};

// Left at its default, the pool gives its memory back at every wait.
inline void keep_pool_memory() {
  cudaMemPool_t pool = nullptr;
  unsigned long long most = ~0ULL;
  cuda_ok(cudaDeviceGetDefaultMemPool(&pool, 0));
  cuda_ok(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &most));
}
