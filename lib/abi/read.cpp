// Reading a list back from C.
#include <cuvarargs/list/replace.hpp>

#include "abi/list.hpp"
#include "messages/list_text.hpp"

using namespace cuvarargs::lib;

namespace {

list_view view_of(const cuvarargs_list* list) {
  return list_view::of(non_null(list, "list")->serializer.bytes().data);
}

// For a caller who is given addresses within the list.
list_view lent_view_of(const cuvarargs_list* list) {
  non_null(list, "list")->serializer.watch();
  return view_of(list);
}

located argument_at(const list_view& list, size_t index) {
  return list.locate(list.seek(index_of(list, {nullptr, index, 0})));
}

}  // namespace

cuvarargs_status cuvarargs_list_size(const cuvarargs_list* list, size_t* count) {
  return guarded([&] { *non_null(count, "count") = non_null(list, "list")->serializer.count(); });
}

cuvarargs_status cuvarargs_list_find(const cuvarargs_list* list, const char* name, size_t* index) {
  return guarded(
      [&] { *non_null(index, "index") = index_of(view_of(list), {non_null(name, "name"), 0, 0}); });
}

cuvarargs_status cuvarargs_read_value(const cuvarargs_list* list, size_t index, cuvarargs_type type,
                                      void* value) {
  return guarded([&] {
    const list_view values = view_of(list);
    const located found = argument_at(values, index);
    if (!is_valid_element(type)) {
      fail(CUVARARGS_INVALID_ARGUMENT, "`type` {:#x} is not the type of a value", type);
    }
    if (!matches(found.type, type, accepting_mask(type))) {
      throw_fault(CUVARARGS_TYPE_MISMATCH, static_cast<u32>(index), type, found.type);
    }
    std::memcpy(non_null(value, "value"), values.base + found.offset, value_size(type));
  });
}

cuvarargs_status cuvarargs_read_argument(const cuvarargs_list* list, size_t index,
                                         cuvarargs_argument* argument) {
  return guarded([&] {
    const list_view values = lent_view_of(list);
    const located found = argument_at(values, index);
    cuvarargs_argument result{sizeof result,
                              found.type,
                              values.base + found.offset,
                              value_size(found.type),
                              1,
                              0,
                              {},
                              {}};
    if (form_of(found.type) == CUVARARGS_FORM_VALUE)
      return write_results(argument, "argument", result);
    const elements referred = values.elements_at(found.offset);
    result.data = form_of(found.type) == CUVARARGS_FORM_JAGGED ? nullptr : referred.data();
    result.in_list = referred.in_list() ? 1 : 0;
    const u32 rank = rank_of(found.type);
    result.rank = rank;
    result.length = referred.shaped() ? referred.count(rank) : referred.length();
    for (u32 dimension = 0; dimension < rank; ++dimension) {
      result.extents[dimension] = referred.extent(dimension);
      result.byte_strides[dimension] =
          referred.byte_stride(dimension, rank, element_size(found.type));
    }
    write_results(argument, "argument", result);
  });
}

cuvarargs_status cuvarargs_read_row(const cuvarargs_list* list, size_t index, size_t row,
                                    cuvarargs_row* result) {
  return guarded([&] {
    const list_view values = lent_view_of(list);
    const located found = argument_at(values, index);
    if (form_of(found.type) != CUVARARGS_FORM_JAGGED) {
      fail(CUVARARGS_TYPE_MISMATCH, "argument {} has no rows", index);
    }
    const elements rows = values.elements_at(found.offset);
    if (row >= rows.length()) {
      throw_fault(CUVARARGS_OUT_OF_RANGE, static_cast<u32>(index), rows.length(), row, "row");
    }
    *non_null(result, "result") = {rows.row(row).data(), rows.row(row).length()};
  });
}

cuvarargs_status cuvarargs_to_string(cuvarargs_bytes list, char* text, size_t capacity,
                                     size_t* length) {
  return guarded([&] {
    non_null(list.data, "list.data");
    if (capacity != 0) non_null(text, "text");
    const serializer opened = deserializer::open(list);
    const std::string lines = describe_list(list_view::of(opened.bytes().data));
    *non_null(length, "length") = lines.size();
    if (capacity != 0) text[lines.copy(text, capacity - 1)] = '\0';
  });
}
