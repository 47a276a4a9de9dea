// A Python number as a value of the type that a kernel declares.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "errors.hpp"

namespace cuvarargs::python {

struct number {
  u64 type;
  alignas(16) u8 bytes[16];
};

// NumPy's float64 and complex128 derive from Python's, and yet keep their type.
inline bool is_number(nb::handle value) {
  return PyFloat_CheckExact(value.ptr()) || PyLong_Check(value.ptr()) ||
         PyComplex_CheckExact(value.ptr());
}

inline u64 own_type(nb::handle value) {
  if (PyBool_Check(value.ptr())) return type_of<bool>;
  if (PyLong_Check(value.ptr())) return type_of<i64>;
  return PyFloat_Check(value.ptr()) ? type_of<double> : CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 128, 1);
}

// These three are false if it does not fit.

inline bool write_integer(nb::handle value, scalar_type as, u8* out) {
  const u32 bits = as.code == CUVARARGS_BOOL ? 1 : as.bits;
  const bool is_signed = as.code == CUVARARGS_INT;
  const u64 whole = is_signed ? static_cast<u64>(PyLong_AsLongLong(value.ptr()))
                              : PyLong_AsUnsignedLongLong(value.ptr());
  if (whole == ~u64{0} && PyErr_Occurred() != nullptr) return PyErr_Clear(), false;
  std::memcpy(out, &whole, sizeof whole);
  return bits == 64 || (whole + (is_signed ? u64{1} << (bits - 1) : 0)) >> bits == 0;
}

template <typename T>
bool write_as(double value, u8* out) {
  const auto rounded = static_cast<T>(value);
  std::memcpy(out, &rounded, sizeof rounded);
  return !std::isfinite(value) || std::isfinite(static_cast<double>(rounded));
}

inline bool write_real(double value, u32 code, u32 bits, u8* out) {
  if (code == CUVARARGS_BFLOAT) return write_as<__nv_bfloat16>(value, out);
  return bits == 16   ? write_as<__half>(value, out)
         : bits == 32 ? write_as<float>(value, out)
                      : write_as<double>(value, out);
}

// With no `declared` type it keeps its own. A real number is rounded to nearest.
inline number convert_number(nb::handle value, u64 declared) {
  number made{declared != 0 ? declared : own_type(value), {}};
  const scalar_type as = scalar_of(made.type);
  const bool is_scalar = form_of(made.type) == CUVARARGS_FORM_VALUE && !is_pointer(made.type) &&
                         !is_struct(made.type) && element_size(made.type) <= 16;
  const bool is_complex =
      (as.code == CUVARARGS_COMPLEX && as.lanes == 1) ||
      (as.code == CUVARARGS_FLOAT && as.lanes == 2 && PyComplex_Check(value.ptr()));
  const bool is_real = (as.code == CUVARARGS_FLOAT || as.code == CUVARARGS_BFLOAT) &&
                       as.lanes == 1 && as.bits <= 64 && !PyComplex_Check(value.ptr());
  const bool is_integer = (as.code <= CUVARARGS_UINT || as.code == CUVARARGS_BOOL) &&
                          as.lanes == 1 && as.bits <= 64 && PyLong_Check(value.ptr());
  if (!is_scalar || !(is_complex || is_real || is_integer))
    throw_fault(CUVARARGS_TYPE_MISMATCH, 0, made.type, own_type(value));
  bool fits = false;
  if (is_integer) {
    fits = write_integer(value, as, made.bytes);
  } else {
    const Py_complex parts =
        is_real ? Py_complex{PyFloat_AsDouble(value.ptr()), 0} : PyComplex_AsCComplex(value.ptr());
    if (parts.real == -1 && PyErr_Occurred() != nullptr) throw nb::python_error{};
    const u32 size = element_size(made.type) / (is_real ? 1 : 2);
    fits = write_real(parts.real, as.code, 8 * size, made.bytes) &&
           (is_real || write_real(parts.imag, as.code, 8 * size, made.bytes + size));
  }
  if (!fits) {
    const char* kind = as.code == CUVARARGS_BOOL  ? "bool"
                       : as.code == CUVARARGS_INT ? "integer"
                       : is_integer               ? "unsigned integer"
                                                  : "float";
    fail(CUVARARGS_OUT_OF_RANGE, std::string{nb::repr(value).c_str()} + " does not fit a " +
                                     std::to_string(as.bits) + "-bit " + kind);
  }
  return made;
}

}  // namespace cuvarargs::python
