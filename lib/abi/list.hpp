#pragma once

#include <cuvarargs/list/push_views.hpp>

#include "launch/finished_list.hpp"
#include "types/class_names.hpp"

struct cuvarargs_list {
  cuvarargs::detail::serializer serializer;
};

namespace cuvarargs::lib {

// Throws unless `type` is that of a value. `index` is the argument's, for the message.
inline u64 valid_element(u32 index, u64 type) {
  if (!is_valid_element(type)) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "argument {}: {:#x} is not the type of a value; get one from cuvarargs_parse_type", index,
         type);
  }
  return type;
}

inline element_kind valid_kind(const serializer& list, u64 type, int read_only) {
  const bool is_class = is_struct(valid_element(list.count(), type)) && !is_pointer(type);
  return kind_of(type, read_only != 0, is_class ? class_alignment(type) : 1);
}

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

// The two ways in which C gives `set` its new value.

inline finished_list sole_argument(cuvarargs_bytes value) {
  finished_list list{value, "value"};
  if (list.header.count != 1) {
    fail(CUVARARGS_INVALID_ARGUMENT, "`value` is a list of {} arguments, not of one",
         list.header.count);
  }
  return list;
}

inline serializer list_of(u64 type, const void* value) {
  serializer list;
  push_value(list, valid_element(0, type), non_null(value, "value"));
  return list;
}

}  // namespace cuvarargs::lib
