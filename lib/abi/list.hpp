#pragma once

#include <cuvarargs/list/push_views.hpp>

#include "launch/finished_list.hpp"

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
  list.push_value(valid_element(0, type), non_null(value, "value"), value_size(type));
  return list;
}

}  // namespace cuvarargs::lib
