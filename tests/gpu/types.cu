// Thrust's, Eigen's and the driver's types, read by kernels.
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <complex>
#include <cuda/stream_ref>
#include <variant>

#include "gpu/driver_api.hpp"
#include "gpu/fixture.cuh"
#include "support/dlpack.hpp"

#if __has_include(<eigen3/Eigen/Core>)
#pragma nv_diag_suppress 20012  // Eigen's own
#include <eigen3/Eigen/Core>
#endif

using cuda::std::optional;
using cuda::std::span;

namespace app {
struct square {
  __host__ __device__ int operator()(int value) const { return value * value; }
};
template <int N>
struct tile {
  float values[N];
};
template <typename T>
struct wider {
  using type = double;
};
struct alignas(64) line {
  int value;
};
}  // namespace app

namespace {

using counting = thrust::counting_iterator<int>;
using squares = thrust::transform_iterator<app::square, counting>;
using unary = float (*)(float);

__device__ float twice(float value) { return 2 * value; }
__device__ unary twice_address = twice;

__global__ void read_thrust(float* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader reader{arguments};
  reader.next<span<float>>()[1] = 20;
  out[0] = reader.next<span<const float>>()[2];
  out[1] = *reader.next<float*>();
  out[2] = reader.next<thrust::complex<float>>().imag();
  out[3] = static_cast<float>(reader.next<double2>().x);
  out[4] = static_cast<float>(reader.next<counting>()[2]);
  out[5] = static_cast<float>(reader.next<squares>()[2]);
  out[6] = reader.next<unary>()(4);
  out[7] = static_cast<float>(reader.next<optional<int>>().value_or(0));
  out[8] = reader.next<optional<span<const float>>>().value_or(span<const float>{})[1];
  out[9] = reader.next<float>();
}

__global__ void reverse(float* out, const __grid_constant__ varargs<> arguments) {
  out[threadIdx.x] =
      varargs_reader{arguments}.next<cuvarargs::strided<const float, 1>>()(threadIdx.x);
}

__global__ void misalignment(int* out, const __grid_constant__ varargs<> arguments) {
  const auto lines = varargs_reader{arguments, tables}.at<span<const app::line>>(1);
  *out = lines[1].value + static_cast<int>(reinterpret_cast<std::uintptr_t>(lines.data()) % 64);
}

__global__ void sum_slab(long long* total) {
  varargs_reader{tables}.for_each<int>([&](int value) { *total += value; });
}

// Has the TMA copy a tile of 32 ints through `map`, and sums it.
__device__ int sum_tile([[maybe_unused]] const CUtensorMap& map) {
  int total = 0;
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) int tile[32];
  __shared__ unsigned long long barrier;
  const auto shared = [](void* address) {
    return static_cast<unsigned>(__cvta_generic_to_shared(address));
  };
  asm volatile(
      "{ .reg .pred done;\n"
      "mbarrier.init.shared.b64 [%0], 1;\n"
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;\n"
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, "
      "{%3}], [%0];\n"
      "waiting: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
      "@!done bra waiting; }" ::"r"(shared(&barrier)),
      "r"(shared(tile)), "l"(&map), "r"(0)
      : "memory");
  for (const int value : tile) total += value;
#endif
  return total;
}

__global__ void tiles_by_span(int* out, const __grid_constant__ varargs<> arguments) {
  out[blockIdx.x] =
      sum_tile(varargs_reader{arguments, tables}.at<span<const CUtensorMap>>(1)[blockIdx.x]);
}
__global__ void tiles_by_value(int* out, const __grid_constant__ varargs<CUtensorMap> arguments) {
  out[blockIdx.x] = sum_tile(varargs_reader{arguments}.rest<CUtensorMap>()[blockIdx.x]);
}
__global__ void one_tile(int* out, const __grid_constant__ CUtensorMap map) {
  *out = sum_tile(map);
}

template <int N, typename T>
__global__ std::enable_if_t<(N < 9)> expressions(float* out, cuda::std::array<float, N> plain,
                                                 app::tile<2 * N> doubled,
                                                 app::tile<(1 << N)> shifted,
                                                 typename app::wider<T>::type wide) {
  *out = plain[N - 1] + doubled.values[0] + shifted.values[0] + static_cast<float>(wide);
}

// Calls launch(source) for each way in which a list can travel.
template <typename Launch>
void in_each_placement(const list& values, const Launch& launch) {
  const device_array<char> lent{values.bytes().size() + 16};
  launch(values);
  launch(upload(values));
  launch(upload(values, tables));
  launch(upload(values, lent.span()));
  launch(upload(values, lent.span().subspan(16)));
  launch(cuvarargs::live_list{values});
  cuvarargs::synchronize();
}

}  // namespace

TEST_CASE("R3: Thrust's containers, pointers, iterators and complex numbers") {
  thrust::device_vector<float> vector = std::vector<float>{1, 2, 3};
  unary function = nullptr;
  cuda_ok(cudaMemcpyFromSymbol(&function, twice_address, sizeof function));
  list values;
  values.push(vector, std::as_const(vector), vector.data(), std::complex<float>{1, 2},
              thrust::complex<double>{5, 6}, counting{7}, squares{counting{1}, {}}, function,
              std::optional{10}, std::optional{std::vector{0.0F, 11.0F}},
              std::variant<int, float>{12.0F});
  cuvarargs::check_pointers(values);
  const device_array<float> out{10};
  cuvarargs::launch(read_thrust, {1, 1}, out.data(), values);
  CHECK(out.read() == std::vector<float>{3, 1, 2, 5, 9, 9, 8, 10, 11, 12});
  CHECK(vector[1] == 20);
}

#if __has_include(<eigen3/Eigen/Core>)
static __global__ void dot(float* out, const __grid_constant__ varargs<Eigen::Vector3f> arguments) {
  const auto vectors = varargs_reader{arguments}.rest<Eigen::Vector3f>();
  *out = vectors[0].dot(vectors[1]);
}

TEST_CASE("R2: Eigen's vectors by value") {
  const device_array<float> out{1};
  cuvarargs::launch(dot, {1, 1}, out.data(), Eigen::Vector3f{1, 2, 3}, Eigen::Vector3f{4, 5, 6});
  CHECK(out[0] == 32);
}
#else
TEST_CASE("R2: Eigen's vectors by value") { MESSAGE("skipped: libeigen3-dev is not installed"); }
#endif

TEST_CASE("R7, V15: a reversed DLPack tensor is read, and another device's is refused") {
  const device_array<float> digits{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}};
  const device_array<float> out{10};
  std::int64_t extent = 10;
  std::int64_t stride = (1LL << 62) - 1;
  cuvarargs::launch(reverse, {1, 10}, out.data(),
                    managed_floats(digits.data() + 9, extent, 0, &stride));
  CHECK(out.read() == std::vector<float>{9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
  CHECK_REFUSED(
      NOT_DEVICE_ACCESSIBLE, "on device 1",
      cuvarargs::launch(reverse, {1, 10}, out.data(), managed_floats(digits.data(), extent, 1)));
}

TEST_CASE("an over-aligned array is aligned in every placement") {
  const device_array<int> out{1};
  in_each_placement(list{}.push("odd", std::vector<app::line>{{1}, {64}}), [&](const auto& source) {
    cuda_ok(cudaMemset(out.data(), 0, sizeof(int)));
    cuvarargs::launch(misalignment, {1, 1}, out.data(), source);
    CHECK(out[0] == 64);
  });
}

TEST_CASE("R1: each block copies a tile through its own tensor map") {
  cudaFuncAttributes compiled{};
  cuda_ok(cudaFuncGetAttributes(&compiled, one_tile));
  if (compiled.ptxVersion < 90) {
    MESSAGE("skipped: tensor maps need compute capability 9.0");
    return;
  }
  constexpr int groups = 5;
  std::vector<int> elements(32 * groups);
  for (int at = 0; at < 32 * groups; ++at) elements[at] = 100 * (at / 32) + at % 32;
  const device_array<int> tiles{elements};
  std::vector<CUtensorMap> maps(groups);
  std::vector<int> sums(groups);
  for (int group = 0; group < groups; ++group) {
    const cuuint64_t extent = 32;
    const cuuint32_t box = 32;
    const cuuint32_t step = 1;
    REQUIRE(DRIVER(cuTensorMapEncodeTiled)(
                &maps[group], CU_TENSOR_MAP_DATA_TYPE_INT32, 1, tiles.data() + 32 * group, &extent,
                &extent, &box, &step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                CU_TENSOR_MAP_L2_PROMOTION_NONE,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
    sums[group] = 3200 * group + 496;
  }
  const auto rotate = [&] {
    std::rotate(maps.begin(), maps.begin() + 1, maps.end());
    std::rotate(sums.begin(), sums.begin() + 1, sums.end());
  };

  const device_array<int> out{groups};
  in_each_placement(list{}.push("odd", maps), [&](const auto& source) {
    cuda_ok(cudaMemset(out.data(), 0, groups * sizeof(int)));
    cuvarargs::launch(tiles_by_span, {groups, 1}, out.data(), source);
    CHECK(out.read() == sums);
  });
  cuvarargs::call(one_tile, {1, 1}, out.data(), maps[3]);
  CHECK(out[0] == sums[3]);

  // Other maps at the same addresses, with no wait between: the hardware may cache none of them.
  const int rounds = unless_sanitized(600, 6);
  const device_array<int> all{static_cast<std::size_t>(groups * rounds)};
  std::vector<int> expected;
  cuvarargs::live_list live{list{}.push("odd", maps)};
  for (int round = 0; round < rounds; ++round) {
    rotate();
    int* own = all.data() + groups * round;
    if (round < rounds / 2) {
      cuvarargs::launch(tiles_by_value, {groups, 1}, own, maps[0], maps[1], maps[2], maps[3],
                        maps[4]);
    } else {
      live.set(1, maps);
      cuvarargs::launch(tiles_by_span, {groups, 1}, own, live);
    }
    expected.insert(expected.end(), sums.begin(), sums.end());
  }
  CHECK(all.read() == expected);
}

TEST_CASE("R8: call takes a kernel whose parameters are worked out from its template's") {
  const device_array<float> out{1};
  list values;
  values.push(out.data(), cuda::std::array<float, 3>{0, 0, 1}, app::tile<6>{{2}}, app::tile<8>{{4}},
              8.0);
  cudaFunction_t function = nullptr;
  cuda_ok(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(expressions<3, int>)));
  cuvarargs::call(function, {1, 1}, values);
  CHECK(out[0] == 15);
  cuvarargs::call(expressions<3, int>, {1, 1}, values.set(4, 9.0));
  CHECK(out[0] == 16);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 4",
                cuvarargs::call(expressions<3, int>, {1, 1}, out.data(),
                                cuda::std::array<float, 3>{}, app::tile<6>{}, app::tile<8>{}, 8L));
}

TEST_CASE("as_parameter serves <<<>>>, inline, spilled and captured") {
  const device_array<long long> totals{3};
  const owned_stream stream;
  stall(stream, 2000);
  sum<<<1, 1, 0, stream>>>(totals.data(), cuvarargs::as_parameter(list{}.push(1, 2), stream));
  sum<<<1, 1, 0, stream>>>(totals.data() + 1,
                           cuvarargs::as_parameter(spilling(3, 4), cuda::stream_ref{stream}));
  const owned_executable graph = instantiate(capture(stream, [&] {
    sum<<<1, 1, 0, stream>>>(totals.data() + 2, cuvarargs::as_parameter(spilling(5, 6), stream));
  }));
  for (int other = 0; other < 4; ++other) upload(spilling(other));
  cuda_ok(cudaGraphLaunch(graph.get(), stream));
  cuvarargs::synchronize(cuda::stream_ref{stream});
  CHECK(totals.read() == std::vector<long long>{3, 7, 11});
}

TEST_CASE("R11: a slab alone reads its latest upload") {
  const device_array<long long> totals{3};
  const owned_stream stream;
  const auto read = [&](int which) { sum_slab<<<1, 1, 0, stream>>>(totals.data() + which); };
  for (const int mark : {0, 1}) {
    upload(list{}.push(mark, 10), tables, stream);
    stall(stream, 2000);
    read(mark);
  }
  cuvarargs::synchronize(stream);
  const owned_executable graph =
      instantiate(capture(stream, [&] { upload(list{}.push(14), tables, stream), read(2); }));
  cuda_ok(cudaGraphLaunch(graph.get(), stream));
  CHECK(totals.read() == std::vector<long long>{10, 11, 14});
}
