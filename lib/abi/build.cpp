// Building a list from C, with the serializer that C++ uses.
#include <cstdint>
#include <cuvarargs/list/replace.hpp>

#include "abi/list.hpp"
#include "types/class_names.hpp"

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

element_kind kind_of(const serializer& list, u64 type, int read_only) {
  const bool is_class = is_struct(valid_element(list.count(), type)) && !is_pointer(type);
  return {type, is_class ? std::max(class_alignment(type), 1U) : natural_alignment(type),
          read_only != 0};
}

shape shape_of(const serializer& list, const cuvarargs_view& view) {
  return make_shape(list, element_size(valid_element(list.count(), view.element)), view.rank,
                    view.extents, view.byte_strides);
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
  return guarded([&] { deserializer::open(bytes); });
}

cuvarargs_status cuvarargs_list_from_bytes(cuvarargs_bytes bytes, cuvarargs_list** list) {
  return guarded([&] {
    non_null(list, "list");
    *list = new cuvarargs_list{deserializer::open(bytes)};
  });
}

cuvarargs_status cuvarargs_push_value(cuvarargs_list* list, const char* name, cuvarargs_type type,
                                      const void* value) {
  return push_one(list, name, [&](serializer& target) {
    target.push_value(valid_element(target.count(), type), non_null(value, "value"),
                      value_size(type));
  });
}

cuvarargs_status cuvarargs_push_view(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view) {
  return push_one(list, name, [&](serializer& target) {
    const cuvarargs_view given = read_options(view, "view");
    const shape layout = shape_of(target, given);
    push_view(target, kind_of(target, given.element, given.read_only), given.data, layout);
  });
}

cuvarargs_status cuvarargs_push_copy(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view) {
  return push_one(list, name, [&](serializer& target) {
    const cuvarargs_view given = read_options(view, "view");
    const shape layout = shape_of(target, given);
    if (kind_of(target, given.element, 1).alignment > 16) {
      refuse(target, "a list aligns arrays to 16 bytes, and these elements need more");
    }
    push_copy(target, given.element, given.data, layout);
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
    push_jagged(target, valid_element(target.count(), element), count,
                [&](u64 row) { return non_null(rows, "rows")[row]; });
  });
}

cuvarargs_status cuvarargs_push_jagged_view(cuvarargs_list* list, const char* name,
                                            cuvarargs_type element, int read_only,
                                            const cuvarargs_row* rows, size_t count) {
  return push_one(list, name, [&](serializer& target) {
    push_jagged_view(target, kind_of(target, element, read_only), count,
                     [&](u64 row) { return outside_lists(target, non_null(rows, "rows")[row]); });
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

cuvarargs_status cuvarargs_list_set(cuvarargs_list* list, cuvarargs_key argument,
                                    cuvarargs_bytes value) {
  return guarded(
      [&] { replace(non_null(list, "list")->serializer, argument, sole_argument(value)); });
}

cuvarargs_status cuvarargs_list_set_value(cuvarargs_list* list, cuvarargs_key argument,
                                          cuvarargs_type type, const void* value) {
  return guarded([&] {
    replace(non_null(list, "list")->serializer, argument,
            list_view::of(list_of(type, value).seal().data));
  });
}
