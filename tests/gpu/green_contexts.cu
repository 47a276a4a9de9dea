// A green context has streams of its own, and shares all else with the primary context.
#include "gpu/driver_api.hpp"
#include "gpu/fixture.cuh"

namespace {

class green_context {
 public:
  green_context() {
    cuda_ok(cudaSetDevice(0));
    CUdevResource all{};
    CUdevResource share{};
    CUdevResourceDesc description = nullptr;
    unsigned shares = 1;
    succeed(DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    succeed(DRIVER(cuDevSmResourceSplitByCount)(&share, &shares, &all, nullptr, 0, 16));
    succeed(DRIVER(cuDevResourceGenerateDesc)(&description, &share, 1));
    succeed(DRIVER(cuGreenCtxCreate)(&green_, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    make_current();
    cuda_ok(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    cuda_ok(cudaSetDevice(0));
  }
  green_context(const green_context&) = delete;
  green_context& operator=(const green_context&) = delete;
  ~green_context() {
    cudaStreamDestroy(stream_);
    cudaSetDevice(0);
    DRIVER(cuGreenCtxDestroy)(green_);
  }

  cudaStream_t stream() const { return stream_; }

  void make_current() const {
    CUcontext converted = nullptr;
    succeed(DRIVER(cuCtxFromGreenCtx)(&converted, green_));
    succeed(DRIVER(cuCtxSetCurrent)(converted));
  }

 private:
  static void succeed(CUresult result) { REQUIRE(result == CUDA_SUCCESS); }

  CUgreenCtx green_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

// Enough launches to reuse blocks, and to send spills through the library's own streams.
void check_every_placement(cudaStream_t stream) {
  const device_array<long long> out{60};
  std::vector<long long> expected;
  stall(stream, 5000);
  for (int turn = 0; turn < 60; ++turn) {
    launch_sum(transports[turn % 4], out.data() + turn, stream, turn, 1);
    expected.push_back(turn + 1);
  }
  cuvarargs::synchronize(stream);
  CHECK(out.read() == expected);
}

}  // namespace

TEST_CASE("a green context's stream takes every placement, and the context may then go") {
  check_every_placement(green_context{}.stream());
  check_every_placement(owned_stream{});
  CHECK(storage_is_freed());
  cuvarargs::trim();
}

TEST_CASE("memory that a green context's queued work may read is not freed under it") {
  const green_context green;
  const device_array<long long> total{1};
  {
    const cuvarargs::resident kept = upload(list{}.push(1, 2), green.stream());
    kept.ref(green.stream());
    cuvarargs::synchronize(green.stream());
    stall(green.stream(), 50000);
    cuvarargs::launch(sum, {1, 1, 0, green.stream()}, total.data(), kept);
  }
  cuvarargs::trim();
  CHECK(cudaStreamQuery(green.stream()) == cudaSuccess);
  CHECK(cuvarargs::memory_usage().device_in_use + cuvarargs::memory_usage().device_cached == 0);
  CHECK(total[0] == 3);
}

TEST_CASE("a current green context leaves the primary context's slab alone") {
  const green_context green;
  REQUIRE(storage_is_freed());
  const cuvarargs::resident held = upload(list{}.push(1, 2, 3), tables);
  REQUIRE(held.placement() == cuvarargs::placement::constant_slab);
  green.make_current();
  check_every_placement(green.stream());
  cuvarargs::trim();

  cuda_ok(cudaSetDevice(0));
  const device_array<long long> total{1};
  cuvarargs::launch(sum, {1, 1}, total.data(), held);
  CHECK(total[0] == 6);
}

TEST_CASE("a green context's stream may be captured") {
  const green_context green;
  const device_array<long long> total{1};
  for (const transport by : transports) {
    const int first = static_cast<int>(by);
    const owned_executable graph = instantiate(
        capture(green.stream(), [&] { launch_sum(by, total.data(), green.stream(), first, 1); }));
    cuda_ok(cudaGraphLaunch(graph.get(), green.stream()));
    cuvarargs::synchronize(green.stream());
    CHECK(total[0] == first + 1);
  }
  CHECK(storage_is_freed());
}
