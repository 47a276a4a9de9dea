// A record is a nested list whose type is a hash of its fields' names and types. So whatever checks
// a type checks all the fields at once. docs/format.md specifies it.
#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <cuvarargs/format/type_rules.hpp>

namespace cuvarargs::detail {

// The arguments of that list. Fields that are no values follow these, in order.
enum record_part : u32 { record_values, record_types, record_names, record_references };

CUVARARGS_INLINE constexpr bool is_record(u64 type) {
  return form_of(type) == CUVARARGS_FORM_LIST && is_struct(type);
}

// A view's layout may differ from one record of a type to the next.
CUVARARGS_INLINE constexpr u64 field_type(u64 type) { return type & ~layout_mask; }

// `types` are as field_type gives them. A comma follows each name.
struct field_table {
  const u64* types;
  u32 count;
  text names;

  CUVARARGS_HOST_DEVICE constexpr u64 record_type() const {
    u64 hash = hash_text(names);
    for (u32 field = 0; field < count; ++field) hash = mix(hash, types[field]);
    return CUVARARGS_FORM_LIST | struct_type(hash, 0, 1);
  }

  CUVARARGS_HOST_DEVICE constexpr bool is_value(u32 field) const {
    return form_of(types[field]) == CUVARARGS_FORM_VALUE;
  }

  // Values lie end to end, lane by lane. For `count` this gives the size of them all.
  CUVARARGS_HOST_DEVICE constexpr u32 value_offset(u32 field) const {
    const u32 own_lane = field == count ? lane_count : lane_of(value_size(types[field]));
    u32 offset = 0;
    for (u32 other = 0; other < count; ++other) {
      const u32 lane = lane_of(value_size(types[other]));
      if (is_value(other) && (lane < own_lane || (lane == own_lane && other < field)))
        offset += value_size(types[other]);
    }
    return offset;
  }

  // The argument of a field that is no value. For `count`, the number of arguments.
  CUVARARGS_HOST_DEVICE constexpr u32 argument_index(u32 field) const {
    u32 index = record_references;
    for (u32 other = 0; other < field; ++other) index += is_value(other) ? 0 : 1;
    return index;
  }

  CUVARARGS_HOST_DEVICE constexpr text name(u32 field) const {
    text rest = names;
    for (; field > 0; --field) rest = slice(rest, find(rest, ',') + 1, rest.size());
    return slice(rest, 0, find(rest, ','));
  }
};

// For code that learns the fields at run time.
struct record_view {
  list_view list;

  CUVARARGS_INLINE elements part(record_part which) const {
    return list.elements_at(list.locate(list.seek(which)).offset);
  }

  CUVARARGS_INLINE field_table fields() const {
    return {reinterpret_cast<const u64*>(part(record_types).data()),
            static_cast<u32>(part(record_types).length()),
            {reinterpret_cast<const char*>(part(record_names).data()),
             static_cast<size_t>(part(record_names).length())}};
  }

  CUVARARGS_INLINE located locate(u32 field) const {
    const field_table all = fields();
    if (!all.is_value(field)) return list.locate(list.seek(all.argument_index(field)));
    return {all.types[field],
            static_cast<u32>(part(record_values).reference.data) + all.value_offset(field)};
  }
};

}  // namespace cuvarargs::detail
