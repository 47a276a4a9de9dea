// What lets one test run on the GPU, under nvcc, and on the simulated device, under a host
// compiler.
#pragma once

#include <chrono>
#include <cuvarargs/cuvarargs.hpp>
#include <thread>

#include "support/checks.hpp"
#include "support/runtime.hpp"

#ifdef __CUDACC__

#define KERNEL static __global__
#define CONSTANT static __constant__
#define LIST_PARAMETER const __grid_constant__

// A kernel's first use may wait for the GPU.
template <typename... Parameters>
static void load(void (*kernel)(Parameters...)) {
  cuvarargs::warm_up(kernel);
}

// state[0] releases it. If it gives up first, it sets state[1].
static __global__ void wait_for_release(volatile int* state, long long patience) {
  const long long start = clock64();
  while (state[0] == 0 && clock64() - start < patience) {
  }
  state[1] = 1 - state[0];
}

class device_under_test {
 public:
  // The driver itself holds up other streams, once several replays are queued behind a stall and
  // their graphs have user objects or are destroyed.
  static constexpr bool replays_hold_up_others = true;

  device_under_test() { cuda_ok(cudaMallocHost(&state_, 2 * sizeof(int))); }
  device_under_test(const device_under_test&) = delete;
  device_under_test& operator=(const device_under_test&) = delete;
  ~device_under_test() { cudaFreeHost(state_); }

  // compute-sanitizer runs one kernel at a time, so nothing could finish beside a stall.
  void stall(cudaStream_t stream, bool briefly = false) {
    state_[0] = std::getenv("SANITIZED") != nullptr ? 1 : 0;
    state_[1] = 0;
    wait_for_release<<<1, 1, 0, stream>>>(state_, briefly ? 50'000'000 : 20'000'000'000);
  }
  // False if the stall had timed out, as it does when something waits for it.
  bool release(cudaStream_t stream) {
    *static_cast<volatile int*>(state_) = 1;
    cuda_ok(cudaStreamSynchronize(stream));
    return state_[1] == 0;
  }

 private:
  int* state_ = nullptr;
};

#else

#include "simulated/fixture.hpp"

#define KERNEL static
#define CONSTANT static
#define LIST_PARAMETER const

template <typename... Parameters>
static void load(void (*kernel)(Parameters...)) {
  simulated::define_kernel(kernel, "kernel");
}

class device_under_test {
 public:
  static constexpr bool replays_hold_up_others = false;

  device_under_test() { simulated::configure({3}); }

  static void stall(cudaStream_t stream, bool /*briefly*/ = false) { simulated::stall(stream); }
  static bool release(cudaStream_t stream) { return simulated::release(stream); }

 private:
  fresh_devices devices_;
};

#endif

namespace {

CONSTANT cuvarargs::slab<40000> shared_slab;

// A mark, and an array that is full of it.
inline cuvarargs::list marked(int mark, std::size_t bytes = 8) {
  cuvarargs::list values;
  values.push(cuvarargs::named("mark", mark), std::vector<char>(bytes, static_cast<char>(mark)));
  return values;
}

// log[0] counts the entries behind it. Each is a list's mark, and 2^16 times its array's last byte.
inline CUVARARGS_HOST_DEVICE void append_mark(int* log, cuvarargs::varargs_reader reader) {
  const int mark = reader.get<int>("mark");
  const auto last = static_cast<unsigned char>(reader.at<cuda::std::span<const char>>(1).back());
  log[++log[0]] = mark + (last << 16);
}

KERNEL void log_list(int* log, LIST_PARAMETER cuvarargs::varargs<> arguments) {
  append_mark(log, cuvarargs::varargs_reader{arguments, shared_slab});
}

KERNEL void log_ref(int* log, cuvarargs::list_ref ref) {
  append_mark(log, cuvarargs::varargs_reader{ref, shared_slab});
}

// A stream, what its kernels read, and what they should have.
struct logged_stream {
  owned_stream stream;
  device_array<int> log{20000};
  std::vector<int> expected;

  operator cudaStream_t() const { return stream; }

  template <typename Source>
  void launch(const Source& source) const {
    cuvarargs::launch(log_list, {1, 1, 0, stream}, log.data(), source);
  }
  // As <<<>>> would, unseen by the library.
  template <typename Kept>
  void launch_by_ref(const Kept& kept) const {
    cuvarargs::call(log_ref, {1, 1, 0, stream}, log.data(), kept.ref(stream));
  }
  void replay(const owned_executable& graph) const {
    cuda_ok(cudaGraphLaunch(graph.get(), stream));
  }

  void expect(int mark, int last_byte) { expected.push_back(mark + ((last_byte & 255) << 16)); }
  void expect(int mark) { expect(mark, mark); }
  void check() const { CHECK(log.read(1, static_cast<std::size_t>(log[0])) == expected); }
};

// When it goes, each stream has read what it should have, and the library holds nothing.
struct rig {
  device_under_test device;
  logged_stream a;
  logged_stream b;
  logged_stream c;
  device_array<char> arena{100000};

  rig() { load(log_list), load(log_ref); }
  rig(const rig&) = delete;
  rig& operator=(const rig&) = delete;
  ~rig() {
    for (const logged_stream* each : {&a, &b, &c}) each->check();
    // CUDA destroys what a graph held on a thread of its own, some time later.
    for (int tries = 0; tries < 2000; ++tries) {
      cuvarargs::trim();
      if (cuvarargs::memory_usage().device_in_use == 0) break;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    CHECK(cuvarargs::memory_usage().device_in_use == 0);
  }

  // Stalls b. All that `work` queues on a must finish before b is released.
  template <typename Work>
  void beside_a_stall(const Work& work) {
    device.stall(b);
    work();
    cuda_ok(cudaStreamSynchronize(a));
    CHECK(device.release(b));
  }
};

}  // namespace
