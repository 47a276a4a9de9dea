// Pushes a record whose fields are known only at run time. The Python module shares it.
#pragma once

#include <cuvarargs/list/deserializer.hpp>
#include <optional>
#include <string>

namespace cuvarargs::detail {

// With a comma after each.
inline std::string field_names(const list_view& fields) {
  std::vector<std::string_view> names(fields.header.count);
  for (u32 position = 0; position < fields.header.name_slots; ++position) {
    const cuvarargs_name_slot slot = fields.slot(position);
    if (slot.length != 0)
      names[slot.index] = {reinterpret_cast<const char*>(fields.base + slot.name_offset),
                           slot.length};
  }
  std::string joined;
  const auto is_taken = [](char each) { return each == ',' || each == '.' || each == 0; };
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index].empty() || std::any_of(names[index].begin(), names[index].end(), is_taken)) {
      throw error{CUVARARGS_INVALID_ARGUMENT,
                  ("argument " + std::to_string(index) +
                   " of `fields` needs a name, with no comma, dot or null character")
                      .c_str()};
    }
    joined.append(names[index]) += ',';
  }
  return joined;
}

// `fields` is a valid list, with a named argument for each field.
inline void push_fields(serializer& target, cuvarargs_bytes fields) {
  const list_view given = list_view::of(fields.data);
  const u32 count = given.header.count;
  if (count == 0 || count > CUVARARGS_MAX_FIELDS) {
    throw error{CUVARARGS_LIMIT_EXCEEDED,
                ("`fields` has " + std::to_string(count) +
                 " arguments, and a record takes from 1 to " + std::to_string(CUVARARGS_MAX_FIELDS))
                    .c_str()};
  }
  const std::string names = field_names(given);
  u64 types[CUVARARGS_MAX_FIELDS];
  for (cursor at; at.index != count; given.advance(at))
    types[at.index] = field_type(given.locate(at).type);
  const field_table table{types, count, {names.data(), names.size()}};

  serializer record;
  u8* values = begin_record(record, table, table.value_offset(count));
  std::optional<u32> offsets[lane_count];  // value_offset takes time by the number of fields
  for (cursor at; at.index != count; given.advance(at)) {
    if (!table.is_value(at.index)) continue;
    const u32 size = value_size(types[at.index]);
    std::optional<u32>& offset = offsets[lane_of(size)];
    if (!offset) offset = table.value_offset(at.index);
    copy_value(values + *offset, given.base + given.locate(at).offset, size);
    *offset += size;
  }
  if (table.argument_index(count) != record_references)
    deserializer::copy_references(fields, record);
  check(cuvarargs_register_record("", names.c_str(), types, count));
  target.push_nested(record, table.record_type());
}

}  // namespace cuvarargs::detail
