// What can be said of a type that arrives as a number: from C, DLPack or foreign bytes.
#pragma once

#include <cuvarargs/format/type_bits.hpp>

namespace cuvarargs::detail {

constexpr bool is_known_scalar(scalar_type scalar) {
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
constexpr bool is_valid_pointee(u64 element) {
  if (element != element_of(element)) return false;
  while (is_pointer(element)) element = pointee_of(element);
  if (element != innermost(element)) return false;
  if (is_struct(element) || element == CUVARARGS_BYTES(element_size(element))) return true;
  const scalar_type scalar = scalar_of(element);
  return is_known_scalar(scalar) &&
         element == CUVARARGS_SCALAR(scalar.code, scalar.bits, scalar.lanes);
}

constexpr bool is_valid_element(u64 element) {
  return is_valid_pointee(element) && element_size(element) != 0;
}

// The alignment that CUDA gives the type. A struct's is not in its type, so this says 1.
constexpr u32 natural_alignment(u64 element) {
  if (is_pointer(element)) return 8;
  const scalar_type scalar = scalar_of(element);
  if (is_struct(element) || scalar.code == CUVARARGS_OPAQUE) return 1;
  const u32 size = element_size(element);
  if ((size & (size - 1)) != 0) return scalar.bits / 8;
  return size < 16 ? size : 16;
}

}  // namespace cuvarargs::detail
