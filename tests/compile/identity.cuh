// Every compiler must arrive at these types, which are written without its help.
#pragma once

#include <cuda/std/complex>
#include <cuvarargs/reader.cuh>
#ifndef __CUDACC_RTC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#include <curand_kernel.h>
#else
struct curandStateXORWOW {
  unsigned words[10];
  double extra;
};
using curandState = curandStateXORWOW;
#endif

struct global {
  int value;
};
using from_c = struct c_tag {
  int value;
};
enum plain_enum : int {};

namespace geo {
struct outer {
  struct inner {
    int value;
  };
};
enum class axis : int { x, y };
namespace {
struct hidden {
  int value;
};
}  // namespace
inline namespace __v2 {  // NOLINT(bugprone-reserved-identifier): as standard libraries have
struct versioned {
  int value;
};
}  // namespace __v2
template <typename T, typename Default = unsigned long>
struct box {
  int value;
  struct member {
    int value;
  };
};
template <typename T, int N>
struct row {
  T values[N];
};
template <axis Along, bool Flipped>
struct direction {
  int value;
};
struct their_float {
  float value;
};
}  // namespace geo

namespace cuvarargs {
struct beside_the_library {
  int value;
};
template <>
struct identity<geo::box<int>::member> {
  static constexpr const char* name = "a member";
};
template <>
struct identity<geo::their_float> {
  using alias = float;
};
}  // namespace cuvarargs

namespace identity_checks {

using cuvarargs::type_of;
using namespace cuvarargs::detail;

template <typename... Arguments>
CUVARARGS_HOST_DEVICE constexpr u64 int_sized(const char* name, Arguments... arguments) {
  u64 hash = hash_text(name);
  ((hash = mix(hash, arguments)), ...);
  return struct_type(hash, 4, 4);
}

static_assert(type_of<global> == int_sized("global"));
static_assert(type_of<from_c> == int_sized("c_tag"));
static_assert(type_of<plain_enum> == int_sized("plain_enum"));
static_assert(type_of<geo::axis> == int_sized("geo::axis"));
static_assert(type_of<geo::outer::inner> == int_sized("geo::outer::inner"));
static_assert(type_of<geo::hidden> == int_sized("geo::hidden"));
static_assert(type_of<geo::versioned> == int_sized("geo::versioned"));
static_assert(type_of<cuvarargs::beside_the_library> == int_sized("cuvarargs::beside_the_library"));
static_assert(type_of<geo::box<long>> == int_sized("geo::box", type_of<i64>, type_of<u64>));
static_assert(type_of<geo::box<const geo::hidden*, void>> ==
              int_sized("geo::box", mix(mix(hash_text("geo::hidden"), 'c'), '*'), void_type));
static_assert(type_of<geo::row<float, 1>> == int_sized("geo::row", type_of<float>, 1));
static_assert(type_of<geo::direction<geo::axis::y, false>> == int_sized("geo::direction", 1, 0));
static_assert(type_of<cuda::std::array<int, 1>> == int_sized("cuda::std::array", type_of<int>, 1));
static_assert(type_of<geo::box<int>::member> == int_sized("a member"));
static_assert(type_of<geo::their_float*> == type_of<float*>);
static_assert(type_of<curandState> == struct_type(hash_text("curandStateXORWOW"), 48, 8));
static_assert(type_of<cuda::std::complex<float>> == CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 64, 1));
static_assert(type_of<ushort3> == CUVARARGS_SCALAR(CUVARARGS_UINT, 16, 3));
#ifndef __CUDACC_RTC__
static_assert(type_of<__half2> == CUVARARGS_SCALAR(CUVARARGS_FLOAT, 16, 2));
static_assert(type_of<__nv_bfloat16> == CUVARARGS_SCALAR(CUVARARGS_BFLOAT, 16, 1));
#endif

CUVARARGS_HOST_DEVICE inline void in_a_function(int /*overload*/) {
  struct local {
    int value;
  };
  static_assert(type_of<local> == int_sized("local"));
}

}  // namespace identity_checks
