// What host and device code share. It stands in for <type_traits> and <cstdint>, because libcu++'s
// add half a second to every NVRTC compilation.
#pragma once

#include <cuvarargs/format/format.h>
#include <cuvarargs/format/status.h>

#ifdef __CUDACC__
#define CUVARARGS_HOST_DEVICE __host__ __device__
#define CUVARARGS_INLINE __host__ __device__ __forceinline__
#else
#define CUVARARGS_HOST_DEVICE
#define CUVARARGS_INLINE inline
#endif

// Each program and shared library keeps its own copy of what has this mark. That matters for code
// that calls the CUDA runtime, of which each may link its own; and for variables, which would
// otherwise stop dlclose from unloading a library.
#ifdef __CUDACC_RTC__
#define CUVARARGS_LOCAL
#else
#define CUVARARGS_LOCAL __attribute__((visibility("hidden")))
#endif
#ifdef __NVCC__
#pragma nv_diag_suppress 1407  // that the mark is needless on a template of a local type
#endif

// Lets the next template call a host-only or a device-only callback.
#if defined(__NVCC__)
#define CUVARARGS_ANY_CALLER _Pragma("nv_exec_check_disable")
#else
#define CUVARARGS_ANY_CALLER
#endif

#ifdef __CUDA_ARCH__
#define CUVARARGS_PRAGMA(text) _Pragma(#text)
#define CUVARARGS_UNROLL(times) CUVARARGS_PRAGMA(unroll times)
#else
#define CUVARARGS_UNROLL(times)
#endif

namespace cuvarargs::detail {

using u8 = unsigned char;
using u32 = cuvarargs_u32;
using u64 = cuvarargs_u64;
using i64 = long long;
using size_t = decltype(sizeof(0));

template <typename...>
inline constexpr bool never = false;

template <typename...>
using void_t = void;

template <typename T>
struct qualifiers {
  using bare = T;
  static constexpr bool is_const = false;
};
template <typename T>
struct qualifiers<const T> : qualifiers<T> {
  static constexpr bool is_const = true;
};
template <typename T>
struct qualifiers<volatile T> : qualifiers<T> {};
template <typename T>
struct qualifiers<const volatile T> : qualifiers<const T> {};

template <typename T>
using bare = typename qualifiers<T>::bare;
template <typename T>
inline constexpr bool is_const = qualifiers<T>::is_const;

template <bool Condition, typename Then, typename Else>
struct choice {
  using type = Then;
};
template <typename Then, typename Else>
struct choice<false, Then, Else> {
  using type = Else;
};
template <bool Condition, typename Then, typename Else>
using choose = typename choice<Condition, Then, Else>::type;

template <typename... Ts>
struct types {};

template <size_t... Is>
struct indices {};
// By doubling, as compilers nest templates only so deep.
template <size_t Count, typename Half>
struct doubled;
template <size_t Count, size_t... Is>
struct doubled<Count, indices<Is...>> {
  using type = choose<Count % 2 == 0, indices<Is..., (Count / 2 + Is)...>,
                      indices<Is..., (Count / 2 + Is)..., Count - 1>>;
};
template <size_t Count>
struct count_up : doubled<Count, typename count_up<Count / 2>::type> {};
template <>
struct count_up<0> {
  using type = indices<>;
};
template <size_t Count>
using indices_below = typename count_up<Count>::type;

CUVARARGS_INLINE bool rarely(bool condition) { return __builtin_expect(condition ? 1 : 0, 0) != 0; }

CUVARARGS_INLINE constexpr u64 round_up(u64 value, u64 multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

CUVARARGS_INLINE constexpr u64 mix(u64 hash, u64 word) {
  const u64 product = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return product ^ (product >> 32);
}

}  // namespace cuvarargs::detail
