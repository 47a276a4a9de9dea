// Building a list from C, with the serializer that C++ uses.
#include <cstdint>
#include <cuvarargs/detail/deserializer.hpp>

#include "abi/list.hpp"
#include "text/class_names.hpp"

using namespace cuvarargs::lib;

namespace {

// DLPack's DLTensor, whose layout has not changed since its first release.
struct dl_tensor {
  void* data;
  struct {
    std::int32_t device_type;
    std::int32_t device_id;
  } device;
  std::int32_t ndim;
  struct {
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

template <typename Push>
cuvarargs_status push_one(cuvarargs_list* list, const char* name, const Push& push) {
  return guarded([&] {
    serializer& target = non_null(list, "list")->serializer;
    target.transaction([&] {
      push(target);
      if (name != nullptr) target.name_last(name);
    });
  });
}

u64 valid_element(const serializer& list, u64 type) {
  if (!is_valid_element(type)) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "argument {}: {:#x} is not the type of a value; get one from cuvarargs_parse_type",
         list.count(), type);
  }
  return type;
}

element_kind kind_of(const serializer& list, u64 type, int read_only) {
  const bool is_class = is_struct(valid_element(list, type)) && !is_pointer(type);
  return {type, is_class ? std::max(class_alignment(type), 1U) : natural_alignment(type),
          read_only != 0};
}

shape shape_of(const serializer& list, const cuvarargs_view& view) {
  return make_shape(list, element_size(valid_element(list, view.element)), view.rank, view.extents,
                    view.byte_strides);
}

cuvarargs_bytes present(cuvarargs_bytes bytes) {
  non_null(bytes.data, "bytes.data");
  return bytes;
}

}  // namespace

cuvarargs_status cuvarargs_list_create(cuvarargs_list** list) {
  return guarded([&] {
    non_null(list, "list");
    *list = new cuvarargs_list;
  });
}

void cuvarargs_list_destroy(cuvarargs_list* list) { delete list; }

cuvarargs_status cuvarargs_list_clear(cuvarargs_list* list) {
  return guarded([&] { non_null(list, "list")->serializer.clear(); });
}

cuvarargs_status cuvarargs_list_bytes(const cuvarargs_list* list, cuvarargs_bytes* bytes) {
  return guarded([&] { *non_null(bytes, "bytes") = non_null(list, "list")->serializer.bytes(); });
}

cuvarargs_status cuvarargs_validate(cuvarargs_bytes bytes) {
  return guarded([&] { deserializer::open(present(bytes)); });
}

cuvarargs_status cuvarargs_list_from_bytes(cuvarargs_bytes bytes, cuvarargs_list** list) {
  return guarded([&] {
    non_null(list, "list");
    *list = new cuvarargs_list{deserializer::open(present(bytes))};
  });
}

cuvarargs_status cuvarargs_push_value(cuvarargs_list* list, const char* name, cuvarargs_type type,
                                      const void* value) {
  return push_one(list, name, [&](serializer& target) {
    target.push_value(valid_element(target, type), non_null(value, "value"), value_size(type));
  });
}

cuvarargs_status cuvarargs_push_view(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view) {
  return push_one(list, name, [&](serializer& target) {
    const shape layout = shape_of(target, options(view, "view"));
    push_view(target, kind_of(target, view->element, view->read_only), view->data, layout);
  });
}

cuvarargs_status cuvarargs_push_copy(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view) {
  return push_one(list, name, [&](serializer& target) {
    const shape layout = shape_of(target, options(view, "view"));
    if (kind_of(target, view->element, 1).alignment > 16) {
      refuse(target, "a list aligns arrays to 16 bytes, and these elements need more");
    }
    push_copy(target, view->element, view->data, layout);
  });
}

cuvarargs_status cuvarargs_push_dltensor(cuvarargs_list* list, const char* name,
                                         const void* tensor) {
  return push_one(list, name, [&](serializer& target) {
    push_dltensor(target, *static_cast<const dl_tensor*>(non_null(tensor, "tensor")));
  });
}

cuvarargs_status cuvarargs_push_jagged(cuvarargs_list* list, const char* name,
                                       cuvarargs_type element, const cuvarargs_row* rows,
                                       size_t count) {
  return push_one(list, name, [&](serializer& target) {
    push_jagged(target, valid_element(target, element), count,
                [&](u64 row) { return non_null(rows, "rows")[row]; });
  });
}

cuvarargs_status cuvarargs_push_jagged_view(cuvarargs_list* list, const char* name,
                                            cuvarargs_type element, int read_only,
                                            const cuvarargs_row* rows, size_t count) {
  return push_one(list, name, [&](serializer& target) {
    push_jagged_view(target, kind_of(target, element, read_only), count,
                     [&](u64 row) { return non_null(rows, "rows")[row]; });
  });
}

cuvarargs_status cuvarargs_push_text(cuvarargs_list* list, const char* name, const char* text,
                                     size_t length) {
  return push_one(list, name, [&](serializer& target) { push_text(target, {text, length}); });
}

cuvarargs_status cuvarargs_push_nested(cuvarargs_list* list, const char* name,
                                       const cuvarargs_list* inner) {
  return push_one(list, name, [&](serializer& target) {
    target.push_nested(non_null(inner, "inner")->serializer);
  });
}
