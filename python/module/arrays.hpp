// Reads any framework's array.
#pragma once

#include <cuda.h>

#include <array>
#include <unordered_map>

#include "pytorch.hpp"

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
enum class protocol : u8 { none, exchange, cupy, dlpack, device_interface, numpy };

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

struct array_origin {
  CUstream stream = nullptr;          // that its interface names
  bool is_of_default_stream = false;  // its memory is known to be reused only on that one
};

inline u64 count_of(const array& given) { return element_count(given.view); }

inline bool is_dense(const array& given) {
  return (layout_of(given.view, element_size(given.element.type)) & CUVARARGS_ROW_MAJOR) != 0;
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

inline element_kind learn_dtype(nb::handle dtype) {
  const nb::tuple facts{helper("describe_dtype")(dtype)};
  const auto size = nb::cast<u32>(facts[1]);
  const auto alignment = nb::cast<u32>(facts[2]);
  cuvarargs_type type = CUVARARGS_BYTES(size);
  if (!facts[0].is_none()) {
    const char* name = nb::cast<const char*>(facts[0]);
    check(nb::cast<bool>(facts[3]) ? cuvarargs_struct_type(name, size, alignment, &type)
                                   : cuvarargs_parse_type(name, &type));
  }
  return kind_of(type, false, alignment);
}

// It remembers the latest by identity, since equal dtypes may name different structs.
inline element_kind element_of_dtype(nb::handle dtype) {
  static auto& known = *new std::array<std::pair<nb::object, element_kind>, 16>;
  static size_t learnt = 0;
  for (const auto& [each, element] : known) {
    if (each.is(dtype)) return element;
  }
  const element_kind element = learn_dtype(dtype);
  const auto forgotten =
      std::exchange(known[learnt++ % known.size()], {nb::borrow(dtype), element});
  return element;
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

// False if in doubt. CuPy tells only which streams its pool has served.
inline bool is_of_default_stream(nb::handle memory) {
  static auto& last = *new std::pair<nb::object, nb::object>;
  const nb::object pool =
      nb::getattr(memory.attr(CUVARARGS_NAME("mem")), CUVARARGS_NAME("pool"), nb::none());
  if (!last.first.is(pool)) {
    const auto forgotten = std::exchange(last, {pool, helper("streams_served")(pool)});
  }
  return last.first.is(pool) && nb::len(last.second) == 1;
}

inline array read_cupy(nb::handle value, array_origin& origin) {
  const nb::object memory = value.attr(CUVARARGS_NAME("data"));
  origin.is_of_default_stream = is_of_default_stream(memory);
  array found =
      read_strided(value.attr(CUVARARGS_NAME("dtype")), memory.attr(CUVARARGS_NAME("ptr")),
                   value.attr(CUVARARGS_NAME("shape")), value.attr(CUVARARGS_NAME("strides")));
  found.element.device =
      static_cast<u8>(nb::cast<int>(memory.attr(CUVARARGS_NAME("device_id"))) + 1);
  return found;
}

inline array read_interface(nb::handle value, array_origin& origin) {
  const nb::tuple facts{helper("read_interface")(value)};
  array found = read_strided(facts[0], facts[1], facts[2], facts[3]);
  found.element.read_only = nb::cast<bool>(facts[4]);
  origin.stream = reinterpret_cast<CUstream>(nb::cast<u64>(facts[5]));
  return found;
}

// An array or a scalar. Its memory stays until Python code next runs.
inline array read_numpy(nb::handle value) {
  const element_kind element = element_of_dtype(value.attr(CUVARARGS_NAME("dtype")));
  Py_buffer given;
  if (PyObject_GetBuffer(value.ptr(), &given, PyBUF_STRIDES) != 0) throw nb::python_error{};
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> releasing{&given, PyBuffer_Release};
  // A scalar of another package's dtype comes as its bytes.
  const u32 size = element_size(element.type);
  const int rank = given.itemsize == size ? given.ndim : 0;
  if (rank == 0 && given.len != size)
    fail(CUVARARGS_INVALID_ARGUMENT, "its dtype does not describe its memory");
  shape wide;
  std::copy_n(given.shape, std::min<int>(rank, CUVARARGS_MAX_RANK), wide.extents);
  std::copy_n(given.strides, std::min<int>(rank, CUVARARGS_MAX_RANK), wide.byte_strides);
  return {element, given.buf, make_shape(no_list(), size, rank, wide.extents, wide.byte_strides),
          true};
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
  if ((managed->flags & dlpack::is_copied) != 0)
    fail(CUVARARGS_INVALID_ARGUMENT, "its __dlpack__ gives a copy, and not the array itself");
  return describe_dltensor(no_list(), managed->dl_tensor,
                           is_read_only || (managed->flags & dlpack::read_only) != 0);
}

inline array read_array(nb::handle value, const array_type& type, array_origin& origin) {
  switch (type.by) {
    case protocol::exchange: {
      lib::dl_tensor tensor{};
      if (type.is_torch) {
        pytorch::loaded().describe(value, tensor);
      } else if (type.api->describe(value.ptr(), &tensor) != 0) {
        throw nb::python_error{};
      }
      return describe_dltensor(no_list(), tensor, type.is_read_only);
    }
    case protocol::cupy: return read_cupy(value, origin);
    case protocol::dlpack: return read_dlpack(value, type.is_read_only);
    case protocol::none:
      fail(CUVARARGS_TYPE_MISMATCH, "expected an array, found " + class_of(value));
    case protocol::numpy: return read_numpy(value);
    default: return read_interface(value, origin);
  }
}

}  // namespace cuvarargs::python
