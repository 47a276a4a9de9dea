// Records for C, from a list of named fields.
#include <cuvarargs/list/deserializer.hpp>

#include "abi/list.hpp"
#include "messages/fault_text.hpp"
#include "types/record_fields.hpp"

using namespace cuvarargs::lib;

namespace {

// With a comma after each.
std::string field_names(const list_view& fields) {
  std::vector<std::string_view> names(fields.header.count);
  for (u32 position = 0; position < fields.header.name_slots; ++position) {
    const cuvarargs_name_slot slot = fields.slot(position);
    if (slot.length != 0)
      names[slot.index] = {reinterpret_cast<const char*>(fields.base + slot.name_offset),
                           slot.length};
  }
  std::string joined;
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index].empty() || names[index].find_first_of(",.") != std::string_view::npos) {
      fail(CUVARARGS_INVALID_ARGUMENT, "argument {} of `fields` needs a name, with no comma or dot",
           index);
    }
    joined.append(names[index]) += ',';
  }
  return joined;
}

}  // namespace

cuvarargs_status cuvarargs_push_record(cuvarargs_list* list, const char* name,
                                       const cuvarargs_list* fields) {
  return push_one(list, name, [&](serializer& target) {
    const cuvarargs_bytes bytes = non_null(fields, "fields")->serializer.bytes();
    const list_view given = list_view::of(bytes.data);
    const u32 count = given.header.count;
    if (count == 0 || count > CUVARARGS_MAX_FIELDS) {
      fail(CUVARARGS_LIMIT_EXCEEDED, "`fields` has {} arguments, and a record takes from 1 to {}",
           count, CUVARARGS_MAX_FIELDS);
    }
    const std::string names = field_names(given);
    std::vector<u64> types(count);
    for (u32 field = 0; field < count; ++field)
      types[field] = field_type(given.locate(given.seek(field)).type);
    const field_table table{types.data(), count, {names.data(), names.size()}};

    serializer record;
    u8* values = begin_record(record, table, table.value_offset(count));
    for (u32 field = 0; field < count; ++field) {
      if (!table.is_value(field)) continue;
      std::memcpy(values + table.value_offset(field),
                  given.base + given.locate(given.seek(field)).offset, value_size(types[field]));
    }
    deserializer::copy_references(bytes, record);
    register_record({}, table);
    target.push_nested(record, table.record_type());
  });
}

cuvarargs_status cuvarargs_register_record(const char* spelled, const char* names,
                                           const cuvarargs_type* types, size_t count) {
  return guarded([&] {
    register_record(spelled_name(non_null(spelled, "spelled")),
                    {non_null(types, "types"), static_cast<u32>(count), non_null(names, "names")});
  });
}
