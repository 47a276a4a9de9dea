// Gives one argument of a finished list a new value, for list::set and live_list::set.
#pragma once

#include <array>
#include <cuvarargs/list/deserializer.hpp>
#include <optional>

namespace cuvarargs::detail {

// For a key that has one.
inline text name_in(cuvarargs_key key) {
  return key.name_length != 0 ? text{key.name, key.name_length} : text{key.name};
}

// A free one if the list lacks that name.
inline cuvarargs_name_slot slot_named(const list_view& list, text name) {
  return list.header.name_slots == 0 ? cuvarargs_name_slot{} : list.find(name);
}

// Throws if the list has no such argument.
inline u32 index_of(const list_view& list, cuvarargs_key key) {
  if (key.name == nullptr) {
    if (key.index < list.header.count) return static_cast<u32>(key.index);
    throw_fault(CUVARARGS_OUT_OF_ARGUMENTS, 0, list.header.count, key.index);
  }
  const cuvarargs_name_slot slot = slot_named(list, name_in(key));
  if (slot.length == 0) throw_fault(CUVARARGS_NAME_NOT_FOUND, 0, 0, 0, name_in(key));
  return slot.index;
}

// An argument, or a field within one.
struct place {
  list_view list;  // the innermost that holds it
  located value;
  u32 index;      // of the argument
  size_t origin;  // of `list`, within the whole
  text field;     // its name, if it is one
};

// `path` is a field's name, after those of any records round it: "model.rate".
inline std::optional<place> field_at(const place& outer, text path) {
  if (!is_record(outer.value.type)) return std::nullopt;
  const elements bytes = outer.list.elements_at(outer.value.offset);
  const record_view record{list_view::of(bytes.data())};
  const size_t dot = find(path, '.');
  const field_table fields = record.fields();
  text names = fields.names;
  for (u32 field = 0; field < fields.count; ++field) {
    const size_t comma = find(names, ',');
    if (slice(names, 0, comma) == slice(path, 0, dot)) {
      const place found{record.list, record.locate(field), outer.index,
                        outer.origin + bytes.reference.data, path};
      return dot == path.size() ? found : field_at(found, slice(path, dot + 1, path.size()));
    }
    names = slice(names, comma + 1, names.size());
  }
  return std::nullopt;
}

// A name that no argument has is a field's. The record's own name may be left out, if only one has
// that field.
inline place place_of(const list_view& list, cuvarargs_key key) {
  const auto argument = [&](u32 index) {
    return place{list, list.locate(list.seek(index)), index, 0, {nullptr, 0}};
  };
  if (key.name == nullptr) return argument(index_of(list, key));
  const text path = name_in(key);
  if (const cuvarargs_name_slot slot = slot_named(list, path); slot.length != 0)
    return argument(slot.index);
  const size_t dot = find(path, '.');
  if (const cuvarargs_name_slot slot = slot_named(list, slice(path, 0, dot)); slot.length != 0) {
    if (const auto found = field_at(argument(slot.index), slice(path, dot + 1, path.size())))
      return *found;
  }
  std::optional<place> only;
  for (u32 index = 0; index != list.header.count; ++index) {
    const std::optional<place> found = field_at(argument(index), path);
    if (found && only) {
      throw_fault(
          CUVARARGS_INVALID_ARGUMENT, index, 0, 0,
          "an earlier record has that field too: name the records, and write \"record.field\"");
    }
    if (found) only = found;
  }
  if (!only) throw_fault(CUVARARGS_NAME_NOT_FOUND, 0, 0, 0, path);
  return *only;
}

// Bytes to write at an offset of a list.
struct patch {
  size_t offset;
  cuvarargs_bytes bytes;
};
// A value, address or elements; then a shape, which may be empty.
using patches = std::array<patch, 2>;

// A view that is contiguous in more ways still reads rightly under its old type. But the list then
// has another encoding than the serializer would give it.
enum class layout_bits_may : u8 { not_change, gain };

// What turns `target` into the sole argument of `value`, borrowing from that; or nothing if
// it cannot take the old one's place. Throws if its type is another.
inline std::optional<patches> patches_for(const place& target, const list_view& value,
                                          layout_bits_may layout) {
  const auto& [list, old, index, origin, field] = target;
  if (value.header.count != 1) {
    throw_fault(CUVARARGS_INVALID_ARGUMENT, index, 0, 0, "the new value is not one argument");
  }
  const located fresh = value.locate({});
  const u64 form = form_of(old.type);
  const u64 mask = accepting_mask(old.type);
  if (!matches(fresh.type, old.type, form == CUVARARGS_FORM_VALUE ? mask : mask & ~layout_mask)) {
    throw_fault(CUVARARGS_TYPE_MISMATCH, index, old.type, fresh.type,
                is_struct(old.type) ? text{nullptr, 0} : field);
  }
  patches found{{{origin + old.offset, {value.base + fresh.offset, value_size(old.type)}}, {}}};
  if (form == CUVARARGS_FORM_VALUE) return found;
  if (form == CUVARARGS_FORM_JAGGED || form == CUVARARGS_FORM_LIST) return std::nullopt;

  const elements from = value.elements_at(fresh.offset);
  const elements to = list.elements_at(old.offset);
  const u32 rank = form == CUVARARGS_FORM_TEXT ? 1 : rank_of(old.type);
  if (!matches(fresh.type, old.type, layout == layout_bits_may::gain ? mask : mask | layout_mask) ||
      (layout == layout_bits_may::not_change && from.device() != to.device()) ||
      from.in_list() != to.in_list() || from.shaped() != to.shaped() ||
      (to.in_list() && from.count(rank) != to.count(rank))) {
    return std::nullopt;
  }
  if (to.shaped()) {
    found[0].bytes.size = sizeof to.reference.data;
    found[1] = {origin + to.length(), {value.base + from.length(), size_t{16} * rank}};
  }
  if (to.in_list()) {
    const u32 item_size = form == CUVARARGS_FORM_TEXT ? 1 : element_size(old.type);
    found[0] = {origin + to.reference.data, {from.data(), from.count(rank) * item_size}};
  }
  return found;
}

// A short cut that spares making a list of one number. False unless the old one has just that type.
inline bool replace_number(serializer& list, cuvarargs_key key, u64 type, const void* number) {
  const place target = place_of(list_view::of(list.bytes().data), key);
  if (target.value.type != type) return false;
  list.overwrite(target.origin + target.value.offset, {number, element_size(type)});
  return true;
}

// In place if it can be; else the list is written again.
inline void replace(serializer& list, cuvarargs_key key, const list_view& value) {
  const cuvarargs_bytes bytes = list.bytes();
  const list_view sealed = list_view::of(bytes.data);
  const place target = place_of(sealed, key);
  if (const auto found = patches_for(target, value, layout_bits_may::not_change)) {
    for (const patch& each : *found) list.overwrite(each.offset, each.bytes);
  } else if (target.origin != 0) {
    throw_fault(CUVARARGS_INVALID_ARGUMENT, target.index, 0, 0,
                "the field's new value has another size or layout: set the whole record");
  } else {
    serializer rewritten;
    deserializer::copy(bytes, rewritten, {target.index, {value.base, value.header.bytes}});
    list = std::move(rewritten);
  }
}

}  // namespace cuvarargs::detail
