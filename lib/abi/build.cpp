// Building a list from C, with the serializer that C++ uses.
#include <cuvarargs/list/replace.hpp>

#include "abi/dlpack.hpp"
#include "abi/list.hpp"

using namespace cuvarargs::lib;

namespace {

shape shape_of(const serializer& list, const cuvarargs_view& view) {
  return make_shape(list, element_size(valid_element(list.count(), view.element)), view.rank,
                    view.extents, view.byte_strides);
}

// The commonest of the valid types: a number of 4 or 8 bytes, or a pointer to one.
bool is_word(u64 type) {
  using cuvarargs::type_of;
  const u64 number =
      is_pointer(type) ? type & ~(CUVARARGS_POINTER | CUVARARGS_POINTEE_CONST) : type;
  return number == type_of<int> || number == type_of<float> || number == type_of<double> ||
         number == type_of<i64> || number == type_of<u32> || number == type_of<u64>;
}

// Apart, so that a number's push does not pay for this one's frame.
[[gnu::noinline]] cuvarargs_status push_any_value(cuvarargs_list* list, const char* name,
                                                  cuvarargs_type type, const void* value) {
  return push_one(list, name, [&](serializer& target) {
    push_value(target, valid_element(target.count(), type), non_null(value, "value"));
  });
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

// A word is pushed whole or not at all, and so needs no transaction, which would cost more than it.
cuvarargs_status cuvarargs_push_value(cuvarargs_list* list, const char* name, cuvarargs_type type,
                                      const void* value) {
  if (list == nullptr || name != nullptr || value == nullptr || !is_word(type))
    return push_any_value(list, name, type, value);
  return guarded([&] {
    element_size(type) == 4 ? list->serializer.push_value(type, value, 4)
                            : list->serializer.push_value(type, value, 8);
  });
}

cuvarargs_status cuvarargs_push_view(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view) {
  return push_one(list, name, [&](serializer& target) {
    const cuvarargs_view given = read_options(view, "view");
    const shape layout = shape_of(target, given);
    push_view(target, valid_kind(target, given.element, given.read_only), given.data, layout);
  });
}

cuvarargs_status cuvarargs_push_copy(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view) {
  return push_one(list, name, [&](serializer& target) {
    const cuvarargs_view given = read_options(view, "view");
    const shape layout = shape_of(target, given);
    push_copy(target, copied_element(target, valid_kind(target, given.element, 1)), given.data,
              layout);
  });
}

cuvarargs_status cuvarargs_push_dltensor(cuvarargs_list* list, const char* name,
                                         const void* tensor) {
  return push_one(list, name, [&](serializer& target) {
    push_dltensor(target, *static_cast<const dl_tensor*>(non_null(tensor, "tensor")));
  });
}

cuvarargs_status cuvarargs_push_versioned_dltensor(cuvarargs_list* list, const char* name,
                                                   const void* managed) {
  return push_one(list, name, [&](serializer& target) {
    push_versioned_dltensor(target,
                            *static_cast<const dl_managed_tensor*>(non_null(managed, "managed")));
  });
}

cuvarargs_status cuvarargs_push_jagged(cuvarargs_list* list, const char* name,
                                       cuvarargs_type element, const cuvarargs_row* rows,
                                       size_t count) {
  return push_one(list, name, [&](serializer& target) {
    push_jagged(target, copied_element(target, valid_kind(target, element, 1)), count,
                [&](u64 row) { return non_null(rows, "rows")[row]; });
  });
}

cuvarargs_status cuvarargs_push_jagged_view(cuvarargs_list* list, const char* name,
                                            cuvarargs_type element, int read_only,
                                            const cuvarargs_row* rows, size_t count) {
  return push_one(list, name, [&](serializer& target) {
    push_jagged_view(target, valid_kind(target, element, read_only), count,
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

cuvarargs_status cuvarargs_list_append(cuvarargs_list* list, const cuvarargs_list* other) {
  return guarded(
      [&] { append(non_null(list, "list")->serializer, non_null(other, "other")->serializer); });
}

cuvarargs_status cuvarargs_lay_out_values(const cuvarargs_type* types, size_t count, void* list,
                                          size_t* size, cuvarargs_u32* offsets) {
  return guarded([&] {
    serializer blank;
    for (size_t index = 0; index < count; ++index) {
      const u64 type = valid_element(blank.count(), non_null(types, "types")[index]);
      std::memset(blank.push_slot(type, value_size(type)), 0, value_size(type));
    }
    const cuvarargs_bytes sealed = blank.seal();
    if (sealed.size > *non_null(size, "size")) {
      fail(CUVARARGS_DOES_NOT_FIT, "the list takes {} bytes, and `size` is {}", sealed.size, *size);
    }
    std::memcpy(non_null(list, "list"), sealed.data, *size = sealed.size);
    const list_view view = list_view::of(sealed.data);
    for (cursor at; at.index != count; view.advance(at)) {
      non_null(offsets, "offsets")[at.index] = view.locate(at).offset;
    }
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
    serializer& target = non_null(list, "list")->serializer;
    if (is_word(type) && replace_number(target, argument, type, non_null(value, "value"))) return;
    replace(target, argument, list_view::of(list_of(type, value).seal().data));
  });
}
