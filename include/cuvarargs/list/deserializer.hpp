// Turns serialized bytes back into pushes. Each argument is read with bounds checks. For bytes from
// outside the result must then equal the input: a list has one encoding, so nothing stored has to
// be trusted.
#pragma once

#include <cuvarargs/list/push_views.hpp>
#include <vector>

namespace cuvarargs::detail {

// The sole argument of `value` stands in for argument `index`.
struct replacement {
  u32 index = ~0U;
  cuvarargs_bytes value{};
};

class deserializer {
 public:
  // Gives a list of today's format, whichever the bytes have. Throws CUVARARGS_BAD_BYTES with the
  // offset of the first byte that is found wrong.
  static serializer open(cuvarargs_bytes bytes) {
    if (bytes.data == nullptr && bytes.size != 0) {
      throw_fault(CUVARARGS_INVALID_ARGUMENT, 0, 0, 0, "`data` is null");
    }
    deserializer checked{{static_cast<const u8*>(bytes.data), bytes.size, 0, 0, true}};
    serializer opened{checked.header_.version};
    checked.push_all(opened);
    checked.compare(opened.seal());
    if (opened.format_version() == CUVARARGS_FORMAT_VERSION) return opened;
    serializer migrated;
    copy(bytes, migrated);
    return migrated;
  }

  // Pushes each argument of a valid list, with its name.
  static void copy(cuvarargs_bytes bytes, serializer& target, replacement changed = {}) {
    deserializer{{static_cast<const u8*>(bytes.data), bytes.size, 0, 0, false}}.push_all(target,
                                                                                         changed);
  }

  // Pushes those that are no values, without their names.
  static void copy_references(cuvarargs_bytes bytes, serializer& target) {
    deserializer source{{static_cast<const u8*>(bytes.data), bytes.size, 0, 0, false}};
    source.header_.name_slots = 0;
    source.skips_values_ = true;
    source.push_all(target);
  }

 private:
  struct input {
    const u8* data;
    u64 size;
    u64 origin;  // within the outermost list
    u32 depth;
    bool is_foreign;
  };

  explicit deserializer(input bytes) : in_(bytes) { read_header(); }

  void require(bool holds, u64 offset, text why) const {
    if (!holds) throw_fault(CUVARARGS_BAD_BYTES, 0, 0, in_.origin + offset, why);
  }

  // The input may be unaligned.
  template <typename T>
  T fetch(u64 offset) const {
    T value;
    std::memcpy(&value, in_.data + offset, sizeof value);
    return value;
  }

  void push_all(serializer& list, replacement changed = {}) {
    list_ = &list;
    if (header_.is_over_aligned != 0 && header_.version > 1) list.over_align();
    const std::vector<u32> slots = name_slots_by_index();
    const list_view tables{nullptr, header_};
    u64 value_bytes = 0;
    for (cursor at; at.index != header_.count; tables.advance(at)) {
      const u64 place = header_.entries_offset + u64{16} * at.entry;
      const auto entry = fetch<cuvarargs_entry>(place);
      const u64 offset = entry.offset + u64{at.lap} * entry.stride;
      u64 type = entry.type;
      for (u32 odd = 0; odd < header_.odd_count; ++odd) {
        const auto run = fetch<cuvarargs_run>(tables.runs_offset() + 16 * odd);
        if (run.last == at.index) type = run.type;
      }
      require(is_valid_type(type), place, "no such type");
      require(offset + value_size(type) <= in_.size, place + (at.lap == 0 ? 8 : 12),
              "the value lies outside the list");
      value_bytes += value_size(type);
      require(value_bytes <= in_.size, 4, "the values outnumber the bytes");
      if (skips_values_ && form_of(type) == CUVARARGS_FORM_VALUE) continue;
      blaming(offset, [&] {
        at.index == changed.index ? push_replacement(changed.value) : push_argument(type, offset);
        if (!slots.empty() && slots[at.index] != 0) name_argument(slots[at.index]);
      });
    }
  }

  // If a push refuses foreign bytes, those at `offset` are the cause.
  template <typename Push>
  void blaming([[maybe_unused]] u64 offset, const Push& push) const {
#ifdef __cpp_exceptions
    try {
      push();
    } catch (const error& refused) {
      if (!in_.is_foreign || refused.status() == CUVARARGS_BAD_BYTES) throw;
      if (refused.status() == CUVARARGS_OUT_OF_MEMORY) throw;
      require(false, offset, refused.what());
    }
#else
    push();
#endif
  }

  void push_replacement(cuvarargs_bytes value) {
    deserializer sole{{static_cast<const u8*>(value.data), value.size, 0, 0, false}};
    sole.header_.name_slots = 0;  // the argument keeps its own name
    sole.push_all(*list_);
  }

  void read_header() {
    require(in_.size >= sizeof header_, in_.size, "the bytes end within the header");
    header_ = fetch<cuvarargs_header>(0);
    require(header_.magic == CUVARARGS_MAGIC, 0, "this is not a cuvarargs list");
    require(header_.version >= 1 && header_.version <= CUVARARGS_FORMAT_VERSION, 2,
            "this release has no such version");
    require(header_.count <= in_.size, 4, "the arguments outnumber the bytes");
    require(header_.bytes == in_.size, 8, "the list's size is not the number of bytes given");
    require(header_.entries_offset >= sizeof header_ && header_.entries_offset <= in_.size, 12,
            "the entries lie outside the list");
    const u64 entries_end = header_.entries_offset + u64{16} * header_.entry_count;
    require(entries_end <= in_.size && header_.entry_count <= header_.count &&
                (header_.entry_count != 0 || header_.count == 0),
            16, "the number of entries does not fit the list");
    require(header_.period <= header_.entry_count && (header_.period != 0 || header_.count == 0),
            20, "the period does not fit the entries");
    require(header_.odd_count <= CUVARARGS_MAX_ODD_ARGUMENTS, 22, "too many odd arguments");
    require(header_.names_offset >= entries_end + u64{16} * header_.odd_count &&
                header_.names_offset <= in_.size,
            24, "the name table does not follow the entries");
    require(header_.names_offset + u64{32} * header_.name_slots <= in_.size, 28,
            "the name table lies outside the list");
  }

  // For each argument, the offset of its name's slot or 0. Empty if there are no names.
  std::vector<u32> name_slots_by_index() const {
    std::vector<u32> slots;
    allocating(0, [&] { slots.resize(header_.name_slots == 0 ? 0 : header_.count); });
    for (u32 position = 0; position < header_.name_slots; ++position) {
      const u32 place = header_.names_offset + 32 * position;
      const auto slot = fetch<cuvarargs_name_slot>(place);
      if (slot.length == 0) continue;
      require(slot.index < header_.count, place + 24, "the name belongs to no argument");
      slots[slot.index] = place;
    }
    return slots;
  }

  static bool is_valid_type(u64 type) {
    switch (form_of(type)) {
      case CUVARARGS_FORM_VALUE: return is_valid_element(type);
      case CUVARARGS_FORM_VIEW:
      case CUVARARGS_FORM_JAGGED: return is_valid_element(element_of(type));
      default:
        return type == CUVARARGS_FORM_TEXT || type == CUVARARGS_FORM_LIST ||
               (is_record(type) && static_cast<u32>(type) == CUVARARGS_FORM_LIST);
    }
  }

  // Payload that `place` points to. It must lie past what has been pushed again, so no byte is
  // copied twice and the cost is linear.
  const u8* payload(u64 offset, u64 count, u64 item_size, u64 place) {
    const u64 end = header_.entries_offset;
    require(offset >= payload_taken_ && offset <= end && count <= (end - offset) / item_size, place,
            "this points outside its part of the payload");
    payload_taken_ = offset + count * item_size;
    return in_.data + offset;
  }

  // A bool that is neither 0 nor 1 would be undefined behaviour to read.
  const u8* valid_items(u64 type, const u8* items, u64 count) const {
    if (!in_.is_foreign || !is_bool(type)) return items;
    for (u64 index = 0; index < count * element_size(type); ++index) {
      require(items[index] <= 1, static_cast<u64>(items - in_.data) + index, "not a bool");
    }
    return items;
  }

  const u8* copied_items(u64 type, u64 place, u64 count) {
    return valid_items(type, payload(fetch<u64>(place), count, element_size(type), place), count);
  }

  // Device memory that is aligned for std::complex alone keeps its old type, and so still opens.
  u64 migrated(u64 type, u64 place) const {
    const u64 today = with_todays_complex(type);
    if (today == type || form_of(type) == CUVARARGS_FORM_VALUE) return today;
    const elements view{in_.data, fetch<cuvarargs_reference>(place)};
    u64 bits = view.in_list() ? 0 : view.reference.data;
    for (u32 dimension = 0; view.shaped() && dimension < rank_of(type); ++dimension) {
      bits |= fetch<u64>(view.length() + u64{8} * (rank_of(type) + dimension));
    }
    const bool has_device_rows =
        form_of(type) == CUVARARGS_FORM_JAGGED && (type & CUVARARGS_ROW_MAJOR) == 0;
    for (u64 row = 0; has_device_rows && row < view.length(); ++row) {
      bits |= fetch<u64>(view.reference.data + 16 * row);
    }
    return bits % natural_alignment(element_of(today)) == 0 ? today : type;
  }

  void push_argument(u64 type, u64 place) {
    if (!in_.is_foreign && header_.version == 1) type = migrated(type, place);
    if (form_of(type) == CUVARARGS_FORM_VALUE) {
      return push_value(*list_, type, valid_items(type, in_.data + place, 1));
    }
    const elements referred{nullptr, fetch<cuvarargs_reference>(place)};
    const u64 offset = referred.reference.data;
    if (form_of(type) == CUVARARGS_FORM_VIEW) return push_any_view(type, referred, place);
    if (form_of(type) == CUVARARGS_FORM_JAGGED) return push_any_rows(type, referred, place);
    const u8* bytes = payload(offset, referred.length(), 1, place);
    if (type == CUVARARGS_FORM_TEXT) {
      return push_text(*list_, {reinterpret_cast<const char*>(bytes), referred.length()});
    }
    require(in_.depth < CUVARARGS_MAX_DEPTH, place, "lists are nested too deeply");
    serializer inner{list_->format_version()};
    deserializer{{bytes, referred.length(), in_.origin + offset, in_.depth + 1, in_.is_foreign}}
        .push_all(inner);
    if (in_.is_foreign && is_record(type)) {
      require(
          list_->format_version() > 1 && is_valid_record(type, {list_view::of(inner.seal().data)}),
          place, "this is no record of its type");
    }
    list_->push_nested(inner, type);
  }

  static bool is_valid_record(u64 type, const record_view& record) {
    const list_view& list = record.list;
    const auto type_at = [&](u32 index) { return list.locate(list.seek(index)).type; };
    const auto is_array = [&](record_part part, u64 element) {
      return type_at(part) == view_type(element, true, 1, layout_mask) &&
             record.part(part).in_list();
    };
    if (list.header.count < record_references || list.header.name_slots != 0 ||
        !is_array(record_values, type_of<u8>) || !is_array(record_types, type_of<u64>) ||
        type_at(record_names) != CUVARARGS_FORM_TEXT) {
      return false;
    }
    const field_table fields = record.fields();
    if (fields.count > CUVARARGS_MAX_FIELDS || fields.record_type() != type ||
        std::count(fields.names.begin(), fields.names.end(), ',') != fields.count ||
        !std::all_of(fields.types, fields.types + fields.count, is_valid_type) ||
        fields.argument_index(fields.count) != list.header.count ||
        fields.value_offset(fields.count) != record.part(record_values).length()) {
      return false;
    }
    for (u32 field = 0; field < fields.count; ++field) {
      const located found = record.locate(field);
      if (field_type(found.type) != fields.types[field]) return false;
      const u8* first = list.base + found.offset;
      const bool has_bools = fields.is_value(field) && is_bool(found.type);
      if (has_bools && *std::max_element(first, first + value_size(found.type)) > 1) return false;
    }
    return true;
  }

  static element_kind kind_in(u64 type, u8 device = 0) {
    element_kind kind = kind_of(element_of(type), (type & CUVARARGS_READ_ONLY) != 0);
    kind.device = device;
    return kind;
  }

  void push_any_view(u64 type, const elements& view, u64 place) {
    const u32 rank = view.shaped() ? rank_of(type) : 1;
    i64 stored[2 * CUVARARGS_MAX_RANK] = {static_cast<i64>(view.length()), element_size(type)};
    if (view.shaped()) {
      std::memcpy(stored, payload(view.length(), rank, 16, place + 8), size_t{16} * rank);
    }
    const shape layout = make_shape(*list_, element_size(type), rank, stored,
                                    view.in_list() ? nullptr : stored + rank);
    if (view.in_list()) {
      push_copy(*list_, element_of(type), copied_items(type, place, element_count(layout)), layout);
    } else {
      push_address_view(*list_, kind_in(type, view.device()), view.data(), layout);
    }
  }

  void push_any_rows(u64 type, const elements& rows, u64 place) {
    payload(rows.reference.data, rows.length(), sizeof(cuvarargs_reference), place);
    const bool copied = (type & CUVARARGS_ROW_MAJOR) != 0;
    const auto row_at = [&](u64 index) -> cuvarargs_row {
      const u64 row_place = rows.reference.data + 16 * index;
      const elements row{nullptr, fetch<cuvarargs_reference>(row_place)};
      return {copied ? copied_items(type, row_place, row.length()) : to_pointer(row.reference.data),
              row.length()};
    };
    if (copied) {
      push_jagged(*list_, element_of(type), rows.length(), row_at);
    } else {
      push_jagged_view(*list_, kind_in(type), rows.length(), row_at);
    }
  }

  void name_argument(u64 place) {
    const auto slot = fetch<cuvarargs_name_slot>(place);
    require(u64{slot.name_offset} + slot.length <= in_.size, place + 28,
            "the name lies outside the list");
    list_->name_last({reinterpret_cast<const char*>(in_.data + slot.name_offset), slot.length});
  }

  void compare(cuvarargs_bytes again) const {
    const u8* end = in_.data + std::min<u64>(in_.size, again.size);
    const u8* differs = std::mismatch(in_.data, end, static_cast<const u8*>(again.data)).first;
    require(differs == end, static_cast<u64>(differs - in_.data),
            "the serializer writes another value here");
  }

  input in_;
  cuvarargs_header header_{};
  u64 payload_taken_ = sizeof header_;
  serializer* list_ = nullptr;
  bool skips_values_ = false;
};

inline void append(serializer& list, const serializer& other) {
  if (&list == &other) return append(list, serializer{other});
  list.transaction([&] { deserializer::copy(other.bytes(), list); });
}

}  // namespace cuvarargs::detail
