// call delivers what <<<>>> delivers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/std/complex>
#include <random>

#include "gpu/fixture.cuh"

namespace {

template <std::size_t Alignment>
struct alignas(Alignment) aligned {
  unsigned char bytes[Alignment];
};
struct seven {
  unsigned char bytes[7];
};
enum class mode : short {};

// Writes out its parameters' bytes.
template <typename... Ts>
__global__ void record(unsigned char* out, Ts... values) {
  ((memcpy(out, static_cast<void*>(&values), sizeof values), out += sizeof values), ...);
}

using pool = std::tuple<char, unsigned short, int, unsigned long, long long, float, double, __half,
                        __nv_bfloat162, uchar3, float3, int4, double2, cuda::std::complex<float>,
                        seven, mode, aligned<16>, aligned<32>, aligned<64>, aligned<128>, float*,
                        const seven*, void**>;

template <std::size_t Seed, std::size_t Position>
using random_type =
    std::tuple_element_t<cuvarargs::detail::mix(cuvarargs::detail::mix(1, Seed), Position) %
                             std::tuple_size_v<pool>,
                         pool>;

template <typename T>
T random_value(std::mt19937& random, std::vector<unsigned char>& log) {
  T value;
  for (std::size_t at = 0; at < sizeof value; ++at)
    log.push_back(static_cast<unsigned char>(random()));
  std::memcpy(static_cast<void*>(&value), &log[log.size() - sizeof value], sizeof value);
  return value;
}

struct comparison {
  std::mt19937 random{1};
  device_array<unsigned char> by_chevrons{2048};
  device_array<unsigned char> by_call{2048};
  std::vector<unsigned char> sent;
  list values;

  void finish(const void* kernel) {
    cudaFunction_t function = nullptr;
    cuda_ok(cudaGetFuncBySymbol(&function, kernel));
    cuvarargs::call(function, {1, 1}, values);
    CHECK(by_call.read(0, sent.size()) == by_chevrons.read(0, sent.size()));
    CHECK(by_call.read(0, sent.size()) == sent);
    sent.clear();
    values.clear();
  }

  template <typename T>
  [[gnu::noinline]] T next() {
    const T value = random_value<T>(random, sent);
    values.push(value);
    return value;
  }

  // Braces, unlike a call, evaluate in order.
  template <typename... Ts>
  struct launcher {
    explicit launcher(unsigned char* out, const Ts&... arguments) {
      record<<<1, 1>>>(out, arguments...);
    }
  };

  template <typename... Ts>
  void compare() {
    values.push(by_call.data());
    launcher<Ts...>{by_chevrons.data(), next<Ts>()...};
    finish(reinterpret_cast<const void*>(record<Ts...>));
  }

  template <std::size_t Seed, std::size_t... Positions>
  void compare_random(std::index_sequence<Positions...> /*positions*/) {
    compare<random_type<Seed, Positions>...>();
  }
  template <std::size_t... Seeds>
  void compare_all(std::index_sequence<Seeds...> /*seeds*/) {
    (compare_random<Seeds>(std::make_index_sequence<2 + Seeds % 7>{}), ...);
  }
};

__device__ int runs = 0;
__global__ void no_parameters() { ++runs; }

__global__ void scale(cuda::std::span<float> x, bool negate, const float* factor) {
  x[x.size() - 1] *= negate ? -*factor : *factor;
}

using matrix = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;
__global__ void set_corner(matrix values, float value) { values(1, 1) = value; }

}  // namespace

TEST_CASE_FIXTURE(comparison, "200 kernels with random signatures get what <<<>>> gives them") {
  compare_all(std::make_index_sequence<200>{});
}

TEST_CASE_FIXTURE(comparison,
                  "vectors, tail padding and over-aligned structs do not shift their neighbours") {
  compare<int4>();
  compare<float3, float4>();
  compare<short>();
  compare<char, __half, float*>();
  compare<int, aligned<32>, int>();
  compare<int, aligned<64>, int>();
}

TEST_CASE("call takes no arguments, views and opaque bytes") {
  cuvarargs::call(no_parameters, {1, 1}, list{});
  int found = 0;
  cuda_ok(cudaMemcpyFromSymbol(&found, runs, sizeof found));
  CHECK(found == 1);
  const device_array<float> x{std::vector<float>{2, 0, 3, 0}};
  cuvarargs::call(scale, {1, 1}, x.span().first(3), true, x.span());
  cuvarargs::call(set_corner, {1, 1}, cuvarargs::opaque(matrix{x.data(), 2, 2}), 9.0F);
  CHECK(x.read() == std::vector<float>{2, 0, -6, 9});
}

TEST_CASE("call refuses a wrong count or type, and launches nothing") {
  const device_array<unsigned char> out{16};
  const auto call = [&](auto... arguments) {
    cuvarargs::call(record<int, int, int, float>, {1, 1}, out.data(), arguments...);
  };
  CHECK_REFUSED(COUNT_MISMATCH, "expected 5 arguments, found 4", call(1, 2, 3));
  CHECK_REFUSED(COUNT_MISMATCH, "expected 5 arguments, found 6", call(1, 2, 3, 4.0F, 5));
  CHECK_REFUSED(TYPE_MISMATCH,
                "(unsigned char*, int, int, int, float): expected float, found double",
                call(1, 2, 3, 2.0));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 4 of record<", call(1, 2, 3, 4));
  CHECK(out.read() == std::vector<unsigned char>(16));
}
