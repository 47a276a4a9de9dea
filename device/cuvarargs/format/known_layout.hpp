// A list's layout, for a compiler that is told it: its count, types and names, and none of its
// values. Once the reader is inlined, each look-up in it is a constant.
#pragma once

#include <cuvarargs/format/base.hpp>

namespace cuvarargs::detail {

// The entries and names follow it as they would a header. The offsets of values count from the
// first lane, and the last lane's end is the size of them all.
struct alignas(16) known_layout {
  cuvarargs_header header;
  u32 longest_probe;  // the most slots that finding a name looks at
  // Of a byte for each 16 of the first lane: the top byte of a reference's length, with its flags
  // alone.
  u32 flags_offset;
};

// A kernel that was compiled for a layout finds the values right behind its envelope, if they fit
// there. Behind them lies the payload, unless the envelope has an address.
CUVARARGS_INLINE constexpr u32 known_value_bytes(const cuvarargs_header& header) {
  return static_cast<u32>(round_up(header.lane_ends[4], 16));
}
CUVARARGS_INLINE constexpr bool known_values_fit(const cuvarargs_header& header,
                                                 size_t varargs_size) {
  return sizeof(cuvarargs_envelope) + known_value_bytes(header) <= varargs_size;
}

#ifdef CUVARARGS_PROGRAM
// A program defines these behind its source, so that the headers are the same for every layout. The
// first is false in its generic kernel.
__device__ __forceinline__ bool has_compiled_layout();
__device__ __forceinline__ const known_layout* compiled_layout();
#else
CUVARARGS_INLINE constexpr bool has_compiled_layout() { return false; }
CUVARARGS_INLINE constexpr const known_layout* compiled_layout() { return nullptr; }
#endif

}  // namespace cuvarargs::detail
