// The types that carry a list into a kernel.
#pragma once

#include <cuvarargs/detail/base.hpp>

namespace cuvarargs {

// All of a kernel's parameters together, in CUDA 12.1 and later, rounded down to 16.
inline constexpr detail::size_t max_parameter_bytes = 32752;

// A kernel's last parameter, to be declared `const __grid_constant__`. It takes `Bytes` of the
// parameters, and holds a list of `Bytes - 16`; a longer one spills to a device buffer.
// `launch` refuses a list that is not a repetition of `Group`, if there is one.
template <detail::size_t Bytes, typename... Group>
struct alignas(16) basic_varargs {
  static_assert(Bytes >= 64 && Bytes <= max_parameter_bytes,
                "cuvarargs: basic_varargs takes from 64 to 32752 bytes");

  cuvarargs_envelope envelope;
  unsigned char inline_bytes[Bytes - sizeof(cuvarargs_envelope)];
};

// Leaves 512 bytes for the ordinary parameters.
template <typename... Group>
using varargs = basic_varargs<max_parameter_bytes - 512, Group...>;

// Constant memory for one list at a time: `__constant__ cuvarargs::slab<40000> tables;`
template <detail::size_t Bytes>
struct alignas(16) slab {
  unsigned char bytes[Bytes];
};

// Borrows a resident's list, for <<<>>>, functors and child kernels. See resident::ref.
struct list_ref {
  cuvarargs_envelope envelope;
};

}  // namespace cuvarargs
