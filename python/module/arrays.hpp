// Reads any framework's array.
#pragma once

#include <cuda.h>

#include <unordered_map>

#include "abi/dlpack.hpp"
#include "errors.hpp"

namespace cuvarargs::python {

// DLPack's C exchange API, of major version 1.
struct exchange_api {
  u32 major_version, minor_version;
  const exchange_api* earlier;
  void* unused[3];
  int (*describe)(void* array, lib::dl_tensor* out);
  int (*current_stream)(int device_type, int device, CUstream* out);
};

// As _frameworks.py numbers them.
enum class protocol : u8 { none, exchange, cupy, dlpack, device_interface, host_interface };

struct array_type {
  protocol by = protocol::none;
  bool is_read_only = false;
  bool is_torch = false;
  const exchange_api* api = nullptr;
  nb::object current_stream;  // CuPy's
};

inline array_type learn_type(nb::handle type) {
  const nb::tuple facts{helper("classify")(type)};
  array_type learnt{static_cast<protocol>(nb::cast<int>(facts[0])), nb::cast<bool>(facts[1]),
                    nb::cast<bool>(facts[2]), nullptr, facts[3]};
  if (learnt.by != protocol::exchange) return learnt;
  learnt.api = static_cast<const exchange_api*>(
      PyCapsule_GetPointer(type.attr("__dlpack_c_exchange_api__").ptr(), "dlpack_exchange_api"));
  if (learnt.api == nullptr) throw nb::python_error{};
  while (learnt.api != nullptr && learnt.api->major_version != dlpack::major_version)
    learnt.api = learnt.api->earlier;
  if (learnt.api == nullptr || learnt.api->describe == nullptr) learnt.by = protocol::dlpack;
  return learnt;
}

// It lasts as long as the process, and so does the value's type.
inline const array_type& type_learnt_from(nb::handle value) {
  static auto& known = *new std::unordered_map<PyObject*, array_type>;
  static const std::pair<PyObject* const, array_type>* last = nullptr;
  const nb::handle type = value.type();
  if (last != nullptr && last->first == type.ptr()) return last->second;
  auto found = known.find(type.ptr());
  if (found == known.end()) found = known.emplace(type.inc_ref().ptr(), learn_type(type)).first;
  return (last = &*found)->second;
}

// An object may have an interface that its class lacks.
inline const array_type& array_type_of(nb::handle value) {
  static const auto& with_interface =
      *new array_type{protocol::device_interface, false, false, nullptr, {}};
  const array_type& known = type_learnt_from(value);
  return known.by == protocol::none &&
                 nb::hasattr(value, CUVARARGS_NAME("__cuda_array_interface__"))
             ? with_interface
             : known;
}

using array = described_array;

// What only the interfaces tell.
struct array_origin {
  nb::object owner;  // of host data, if the array itself is not
  CUstream stream = nullptr;
};

inline u64 count_of(const array& given) { return element_count(given.view); }

inline bool is_dense(const array& given) {
  return (layout_of(given.view, element_size(given.element.type)) & CUVARARGS_ROW_MAJOR) != 0;
}

struct byte_range {
  u64 begin;
  u64 end;
};

inline byte_range range_of(const array& given) {
  const auto first = reinterpret_cast<u64>(given.data);
  byte_range range{first, first + element_size(given.element.type)};
  for (u32 dimension = 0; dimension < given.view.rank; ++dimension) {
    if (given.view.extents[dimension] == 0) return {};
    const i64 reach = (given.view.extents[dimension] - 1) * given.view.byte_strides[dimension];
    (reach < 0 ? range.begin : range.end) += static_cast<u64>(reach);
  }
  return range;
}

// It changes if the array moves, or takes another shape or type.
inline u64 fingerprint_of(const array& given) {
  u64 hash = mix(given.element.type, reinterpret_cast<u64>(given.data));
  for (u32 dimension = 0; dimension < given.view.rank; ++dimension)
    hash = mix(mix(hash, static_cast<u64>(given.view.extents[dimension])),
               static_cast<u64>(given.view.byte_strides[dimension]));
  return hash;
}

// The checks of shapes want a list, for an index that `blaming` then drops.
inline const serializer& no_list() {
  static const auto& empty = *new serializer;
  return empty;
}

inline element_kind element_of_dtype(nb::handle dtype) {
  static const nb::handle last_dtype = nb::list{}.release();  // keeps that alive
  static element_kind last{};
  if (PyList_GET_SIZE(last_dtype.ptr()) != 0 && PyList_GET_ITEM(last_dtype.ptr(), 0) == dtype.ptr())
    return last;
  const nb::tuple facts{helper("describe_dtype")(dtype)};
  const auto size = nb::cast<u32>(facts[1]);
  const auto alignment = nb::cast<u32>(facts[2]);
  cuvarargs_type type = CUVARARGS_BYTES(size);
  if (!facts[0].is_none()) {
    const char* name = nb::cast<const char*>(facts[0]);
    check(nb::cast<bool>(facts[3]) ? cuvarargs_struct_type(name, size, alignment, &type)
                                   : cuvarargs_parse_type(name, &type));
  }
  PyList_SetSlice(last_dtype.ptr(), 0, 1, nb::make_tuple(dtype).ptr());
  return last = kind_of(type, false, alignment);
}

inline u64 read_numbers(nb::handle numbers, i64* out) {
  const auto all = nb::cast<nb::tuple>(numbers);
  for (size_t at = 0; at < all.size() && at < CUVARARGS_MAX_RANK; ++at)
    out[at] = nb::cast<i64>(all[at]);
  return all.size();
}

inline array read_strided(nb::handle dtype, nb::handle address, nb::handle extents,
                          nb::handle strides) {
  const element_kind element = element_of_dtype(dtype);
  shape given;
  const u64 rank = read_numbers(extents, given.extents);
  if (!strides.is_none() && read_numbers(strides, given.byte_strides) != rank)
    fail(CUVARARGS_INVALID_ARGUMENT, "its strides do not match its shape");
  return {element, to_pointer(nb::cast<u64>(address)),
          make_shape(no_list(), element_size(element.type), rank, given.extents,
                     strides.is_none() ? nullptr : given.byte_strides),
          false};
}

inline array read_cupy(nb::handle value) {
  const nb::object memory = value.attr(CUVARARGS_NAME("data"));
  array found =
      read_strided(value.attr(CUVARARGS_NAME("dtype")), memory.attr(CUVARARGS_NAME("ptr")),
                   value.attr(CUVARARGS_NAME("shape")), value.attr(CUVARARGS_NAME("strides")));
  found.element.device =
      static_cast<u8>(nb::cast<int>(memory.attr(CUVARARGS_NAME("device_id"))) + 1);
  return found;
}

inline array read_interface(nb::handle value, bool is_on_host, array_origin& origin) {
  const nb::tuple facts{helper("read_interface")(value, is_on_host)};
  array found = read_strided(facts[0], facts[1], facts[2], facts[3]);
  found.element.read_only = nb::cast<bool>(facts[4]);
  origin.stream = reinterpret_cast<CUstream>(nb::cast<u64>(facts[5]));
  found.is_on_host = is_on_host;
  origin.owner = facts;
  return found;
}

// The capsule frees its tensor, and the array still has the memory. One with no version cannot say
// that it may be written.
inline array read_dlpack(nb::handle value, bool is_read_only) {
  const nb::object capsule = helper("export")(value);
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    return describe_dltensor(
        no_list(), *static_cast<lib::dl_tensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor")),
        true);
  }
  const auto* managed = static_cast<lib::dl_managed_tensor*>(
      PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (managed == nullptr) throw nb::python_error{};
  if (managed->version.major != dlpack::major_version)
    fail(CUVARARGS_INVALID_ARGUMENT, "its major version of DLPack is not 1");
  return describe_dltensor(no_list(), managed->dl_tensor,
                           is_read_only || (managed->flags & dlpack::read_only) != 0);
}

inline array read_array(nb::handle value, const array_type& type, array_origin& origin) {
  switch (type.by) {
    case protocol::exchange: {
      lib::dl_tensor tensor{};
      if (type.api->describe(value.ptr(), &tensor) != 0) throw nb::python_error{};
      return describe_dltensor(no_list(), tensor, type.is_read_only);
    }
    case protocol::cupy: return read_cupy(value);
    case protocol::dlpack: return read_dlpack(value, type.is_read_only);
    case protocol::none:
      fail(CUVARARGS_TYPE_MISMATCH, "expected an array, found " + class_of(value));
    default: return read_interface(value, type.by == protocol::host_interface, origin);
  }
}

}  // namespace cuvarargs::python
