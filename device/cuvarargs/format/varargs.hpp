// The types that carry a list into a kernel.
#pragma once

#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs {

// All of a kernel's parameters together, in CUDA 12.1 and later, rounded down to 16.
inline constexpr detail::size_t max_parameter_bytes = 32752;

// First in a varargs' types, it declares the arguments that come before the repeating group. Alone,
// it declares the whole list.
template <typename First, typename... Others>
struct once;

// A kernel's last parameter, to be declared `const __grid_constant__`. It takes `Bytes` of the
// parameters, rounded up to 16 and to 96, and holds a list 16 bytes shorter; a longer one spills.
// `launch` refuses a list that is not a repetition of `Group`, if there is one.
template <detail::size_t Bytes, typename... Group>
struct alignas(16) basic_varargs {
  static_assert(Bytes <= max_parameter_bytes, "cuvarargs: basic_varargs takes at most 32752 bytes");

  cuvarargs_envelope envelope;
  unsigned char inline_bytes[(Bytes < 96 ? 96 : Bytes) - sizeof(cuvarargs_envelope)];
};

// With up to 512 bytes of ordinary parameters, a kernel's stay within 4 KB.
template <typename... Group>
using varargs = basic_varargs<tuning::default_varargs_bytes, Group...>;

// One that never spills, so that every way of reading it goes through the constant cache. `launch`
// refuses a longer list, a resident and a live list.
template <detail::size_t Bytes, typename... Group>
struct inline_varargs : basic_varargs<Bytes, Group...> {};

// Constant memory for one list at a time: `__constant__ cuvarargs::slab<40000> tables;`
template <detail::size_t Bytes>
struct alignas(Bytes % CUVARARGS_MAX_ALIGNMENT == 0 ? CUVARARGS_MAX_ALIGNMENT : 16) slab {
  unsigned char bytes[Bytes];
};

// Borrows the list of a resident or a live_list, for <<<>>>, functors and child kernels. See
// resident::ref.
struct list_ref {
  cuvarargs_envelope envelope;
};

}  // namespace cuvarargs
