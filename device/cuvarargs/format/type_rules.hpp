// The rules on a type as a number, for C++, C, DLPack, the validator and the signature parser
// alike.
#pragma once

#include <cuvarargs/format/type_bits.hpp>
#include <cuvarargs/format/type_name.hpp>

namespace cuvarargs::detail {

CUVARARGS_HOST_DEVICE constexpr bool is_known_scalar(const scalar_type& scalar) {
  const u32 bits = scalar.bits;
  if (scalar.lanes == 0 || scalar.lanes >= 1U << 15) return false;
  if (u64{bits} / 8 * scalar.lanes > CUVARARGS_MAX_VALUE_BYTES) return false;
  switch (scalar.code) {
    case CUVARARGS_INT:
    case CUVARARGS_UINT: return bits >= 8 && (bits & (bits - 1)) == 0;
    case CUVARARGS_FLOAT: return bits == 16 || bits == 32 || bits == 64;
    case CUVARARGS_BFLOAT: return bits == 16;
    case CUVARARGS_COMPLEX: return bits == 32 || bits == 64 || bits == 128;
    default:  // bool, and DLPack's eight kinds of 8-bit float
      return scalar.code >= CUVARARGS_BOOL && scalar.code <= 14 && bits == 8;
  }
}

// Whether a pointer may point to `element`: a value's type, void, or a struct too large to hold.
CUVARARGS_HOST_DEVICE constexpr bool is_valid_pointee(u64 element) {
  if (element != element_of(element)) return false;
  while (is_pointer(element)) element = pointee_of(element);
  if (element != innermost(element)) return false;
  if (is_struct(element) || element == CUVARARGS_BYTES(element_size(element))) return true;
  const scalar_type scalar = scalar_of(element);
  return is_known_scalar(scalar) &&
         element == CUVARARGS_SCALAR(scalar.code, scalar.bits, scalar.lanes);
}

CUVARARGS_HOST_DEVICE constexpr bool is_valid_element(u64 element) {
  return is_valid_pointee(element) && element_size(element) != 0;
}

// The alignment that CUDA gives the type. A struct's is not in its type, so this says 1.
CUVARARGS_HOST_DEVICE constexpr u32 natural_alignment(u64 element) {
  if (is_pointer(element)) return 8;
  const scalar_type scalar = scalar_of(element);
  if (is_struct(element) || scalar.code == CUVARARGS_OPAQUE) return 1;
  const u32 size = element_size(element);
  if ((size & (size - 1)) != 0) return scalar.bits / 8;
  return size < 16 ? size : 16;
}

// Where a copied array of structs starts in a list. Their alignment is not in their type, so this
// is the most that their size allows.
CUVARARGS_HOST_DEVICE constexpr u32 struct_array_alignment(u32 size) {
  const u32 lowest_bit = size & (0 - size);
  return lowest_bit < CUVARARGS_MAX_ALIGNMENT ? lowest_bit : CUVARARGS_MAX_ALIGNMENT;
}

CUVARARGS_HOST_DEVICE constexpr bool is_bool(u64 element) {
  return !is_pointer(element) && !is_struct(element) && scalar_of(element).code == CUVARARGS_BOOL;
}

// The hardware reads a CUtensorMap where it lies, so a list holds one as an aligned array of rank
// 0. CUDA 12 and 13 align the struct differently.
CUVARARGS_HOST_DEVICE constexpr bool is_tensor_map(u64 element) {
  constexpr u64 name = hash_text("CUtensorMap_st");
  return element == struct_type(name, 128, 64) || element == struct_type(name, 128, 128);
}

// Version 1 took std::complex for a struct.
CUVARARGS_HOST_DEVICE constexpr u64 with_todays_complex(u64 type) {
  for (u32 size = 4; size <= 8; size *= 2) {
    const u64 real = CUVARARGS_SCALAR(CUVARARGS_FLOAT, 8 * size, 1);
    const u64 old = struct_type(mix(hash_text("std::complex"), real), 2 * size, size);
    if (innermost(type) == old)
      return type ^ old ^ CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 16 * size, 1);
  }
  return type;
}

}  // namespace cuvarargs::detail
