// The fields of a cuvarargs_type, and the rules that follow from them.
#pragma once

#include <cuvarargs/format/base.hpp>

namespace cuvarargs::detail {

inline constexpr u64 void_type = CUVARARGS_BYTES(0);
inline constexpr u64 layout_mask = CUVARARGS_ROW_MAJOR | CUVARARGS_COLUMN_MAJOR;
// A read that has all these bits takes a view of any rank and layout.
inline constexpr u64 any_shape = layout_mask | CUVARARGS_RANK_MASK;

CUVARARGS_INLINE constexpr u64 form_of(u64 type) { return type & CUVARARGS_FORM_MASK; }
CUVARARGS_INLINE constexpr u64 element_of(u64 type) { return type & CUVARARGS_ELEMENT_MASK; }
CUVARARGS_INLINE constexpr bool is_pointer(u64 type) { return (type & CUVARARGS_POINTER) != 0; }
CUVARARGS_INLINE constexpr bool is_struct(u64 type) { return (type & CUVARARGS_STRUCT) != 0; }

CUVARARGS_INLINE constexpr u32 rank_of(u64 type) {
  return static_cast<u32>((type & CUVARARGS_RANK_MASK) >> CUVARARGS_RANK_SHIFT);
}

// The element without its pointers.
CUVARARGS_INLINE constexpr u64 innermost(u64 type) {
  return element_of(type) & ~CUVARARGS_POINTERS_MASK;
}

// A DLDataType.
struct scalar_type {
  u32 code;
  u32 bits;
  u32 lanes;
};

CUVARARGS_INLINE constexpr scalar_type scalar_of(u64 type) {
  const auto identity = static_cast<u32>(type >> CUVARARGS_IDENTITY_SHIFT);
  return {identity & 0xFFU, identity >> 8 & 0xFFU, identity >> 16};
}

CUVARARGS_INLINE constexpr u32 element_size(u64 type) {
  return is_pointer(type) ? 8 : static_cast<u32>(type >> CUVARARGS_SIZE_SHIFT & 0xFFFFU);
}

CUVARARGS_INLINE constexpr u32 value_size(u64 type) {
  return form_of(type) == CUVARARGS_FORM_VALUE ? element_size(type) : 16;
}

// Values lie in five lanes, by the largest power of two up to 16 that divides their size. So no
// value needs padding, and a repeated group is evenly spaced whatever comes before it.
inline constexpr u32 lane_count = 5;
// The lane of 4-byte values. It ends at a multiple of 8, so that kernels can load them in pairs.
inline constexpr u32 word_lane = 2;
CUVARARGS_INLINE constexpr u32 lane_of(u32 size) {
  if (size % 8 == 0) return size % 16 == 0 ? 0 : 1;
  if (size % 2 == 0) return size % 4 == 0 ? 2 : 3;
  return 4;
}

CUVARARGS_INLINE constexpr bool can_point_to(u64 element) {
  return (element & CUVARARGS_POINTER << 4) == 0;
}

CUVARARGS_INLINE constexpr u64 pointer_to(u64 element, bool to_const) {
  return innermost(element) | (element & CUVARARGS_POINTERS_MASK) << 2 | CUVARARGS_POINTER |
         (to_const ? CUVARARGS_POINTEE_CONST : 0);
}

CUVARARGS_INLINE constexpr u64 pointee_of(u64 type) {
  return innermost(type) | ((type & CUVARARGS_POINTERS_MASK) >> 2 & CUVARARGS_POINTERS_MASK);
}

// A struct too large for the size field can only be pointed to; its size is still in the hash.
CUVARARGS_INLINE constexpr u64 struct_type(u64 name_hash, u64 size, u64 alignment) {
  return CUVARARGS_STRUCT | mix(mix(name_hash, size), alignment) << CUVARARGS_IDENTITY_SHIFT |
         (size <= CUVARARGS_MAX_VALUE_BYTES ? size : 0) << CUVARARGS_SIZE_SHIFT;
}

// A function is a struct of no size, with this byte in its identity.
inline constexpr u64 function_mark = 0xFCULL << CUVARARGS_IDENTITY_SHIFT;
inline constexpr u64 function_mark_mask = 0xFFULL << CUVARARGS_IDENTITY_SHIFT;
CUVARARGS_INLINE constexpr u64 function_type(u64 signature_hash) {
  return (struct_type(signature_hash, 0, 1) & ~function_mark_mask) | function_mark;
}
CUVARARGS_INLINE constexpr bool is_function(u64 element) {
  return is_struct(element) && element_size(element) == 0 &&
         (element & function_mark_mask) == function_mark;
}

CUVARARGS_INLINE constexpr u64 view_type(u64 element, bool read_only, u64 rank, u64 layout) {
  return element | CUVARARGS_FORM_VIEW | (read_only ? CUVARARGS_READ_ONLY : 0) |
         rank << CUVARARGS_RANK_SHIFT | layout;
}

// A read of type `wanted` accepts the types that agree with it in these bits.
CUVARARGS_INLINE constexpr u64 accepting_mask(u64 wanted) {
  u64 ignored = wanted & (CUVARARGS_READ_ONLY | CUVARARGS_POINTEE_CONST);
  switch (form_of(wanted)) {
    case CUVARARGS_FORM_VALUE:
      if (is_pointer(wanted) && pointee_of(wanted) == void_type) {
        ignored |= CUVARARGS_ELEMENT_MASK << 2;
      }
      return ~ignored;
    case CUVARARGS_FORM_VIEW:
      if (element_of(wanted) == void_type) return CUVARARGS_FORM_MASK;  // a tensor
      // Storing a const float* through a view of float* would drop its const.
      if ((wanted & CUVARARGS_READ_ONLY) == 0) ignored = 0;
      return ~(ignored | ((wanted & any_shape) == any_shape ? any_shape : layout_mask & ~wanted));
    case CUVARARGS_FORM_JAGGED: return ~(ignored | (wanted & CUVARARGS_ROW_MAJOR));
    default: return ~0ULL;
  }
}

// What the header says of a group of types, and what a reader's group is compared with.
struct group_summary {
  u64 hash = CUVARARGS_FORMAT_VERSION;  // so that a kernel of another version finds no match
  u32 const_members = 0;
  u32 size = 0;

  CUVARARGS_INLINE static constexpr u64 const_bit(u64 type) {
    return type &
           (form_of(type) == CUVARARGS_FORM_VALUE ? CUVARARGS_POINTEE_CONST : CUVARARGS_READ_ONLY);
  }
  // No read needs both layouts.
  CUVARARGS_INLINE static constexpr u64 hashed_bits(u64 type) {
    const u64 implied = (type & CUVARARGS_ROW_MAJOR) != 0 ? CUVARARGS_COLUMN_MAJOR : 0;
    return type & ~(const_bit(type) | implied);
  }

  CUVARARGS_INLINE constexpr void add(u64 type) {
    hash = mix(hash, hashed_bits(type));
    const_members |= (const_bit(type) != 0 ? 1U : 0U) << size++;
  }
};

// A host that has checked a list against the kernel's declaration stamps the envelope, in place of
// its group hash: it mixes each declared type into this. The kernel checks any other list itself.
CUVARARGS_INLINE constexpr u64 stamp_seed(u32 once, bool never_spills) {
  return mix(mix(~u64{CUVARARGS_FORMAT_VERSION}, once), never_spills ? 1 : 0);
}
// If it has also read each argument, and so checked the extents and strides that these demand.
CUVARARGS_INLINE constexpr u64 inspected_stamp(u64 stamp, u64 demands) { return stamp + demands; }

// cuComplex is float2, so a read of two floats or doubles takes a complex number too.
CUVARARGS_INLINE constexpr bool matches(u64 found, u64 wanted, u64 mask) {
  if (((found ^ wanted) & mask) == 0) return true;
  const u64 pair = innermost(wanted);
  if (pair != CUVARARGS_SCALAR(CUVARARGS_FLOAT, 32, 2) &&
      pair != CUVARARGS_SCALAR(CUVARARGS_FLOAT, 64, 2)) {
    return false;
  }
  const u64 complex = CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 8 * element_size(pair), 1);
  return ((found ^ wanted ^ pair ^ complex) & mask) == 0;
}

}  // namespace cuvarargs::detail
