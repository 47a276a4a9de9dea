#include "launch/layout.hpp"

#include <cstring>
#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs::lib {
namespace {

constexpr u64 flag_bits = CUVARARGS_IN_LIST | CUVARARGS_SHAPED;

u64 flags_at(const list_view& list, size_t offset) {
  return list.fetch<u64>(offset + offsetof(cuvarargs_reference, length)) & flag_bits;
}

u32 longest_probe(const list_view& list) {
  u32 longest = 0;
  for (u32 position = 0; position < list.header.name_slots; ++position) {
    const cuvarargs_name_slot slot = list.slot(position);
    const text name{reinterpret_cast<const char*>(list.tables + slot.name_offset), slot.length};
    if (slot.length != 0)
      longest =
          std::max(longest, 1 + ((position - name_hash(name)) & (list.header.name_slots - 1)));
  }
  return longest;
}

}  // namespace

bool layout::is_small(const cuvarargs_header& list) {
  return list.count <= tuning::most_specialised_arguments &&
         list.bytes - list.entries_offset <= tuning::most_specialised_bytes;
}

layout::layout(const list_view& list) : header_(list.header) {
  const u32 first = header_.entries_offset;
  u32 values_start = header_.bytes;
  for (cursor at; at.index != header_.count; list.advance(at)) {
    const located value = list.locate(at);
    values_start = std::min(values_start, value.offset / 16 * 16);
    if (form_of(value.type) != CUVARARGS_FORM_VALUE)
      references_.push_back({value.offset - first, flags_at(list, value.offset)});
  }
  const auto* words = reinterpret_cast<const u32*>(list.tables + first);
  tables_.assign(words, words + (values_start - first) / 4);
  moving_.resize(tables_.size());
  const auto moves = [&](size_t offset) { moving_[(offset - first) / 4] = ~0U; };
  for (u32 entry = 0; entry < header_.entry_count; ++entry)
    moves(first + 16 * entry + offsetof(cuvarargs_entry, offset));
  for (u32 position = 0; position < header_.name_slots; ++position) {
    if (list.slot(position).length == 0) continue;
    moves(header_.names_offset + 32 * position + offsetof(cuvarargs_name_slot, value_offset));
    moves(header_.names_offset + 32 * position + offsetof(cuvarargs_name_slot, name_offset));
  }
  make_image(list, values_start);
}

bool layout::is_of(const list_view& list) const {
  const cuvarargs_header& other = list.header;
  const u32 shift = other.entries_offset - header_.entries_offset;
  if (other.count != header_.count || other.entry_count != header_.entry_count ||
      other.period != header_.period || other.odd_count != header_.odd_count ||
      other.name_slots != header_.name_slots || other.bytes != header_.bytes + shift ||
      other.names_offset != header_.names_offset + shift) {
    return false;
  }
  const auto* words = reinterpret_cast<const u32*>(list.tables + other.entries_offset);
  u64 difference = 0;
  if (shift == 0) {
    if (!std::equal(tables_.begin(), tables_.end(), words)) return false;
  } else {
    for (size_t at = 0; at < tables_.size(); ++at)
      difference |= words[at] ^ (tables_[at] + (shift & moving_[at]));
  }
  for (const reference& each : references_)
    difference |= flags_at(list, other.entries_offset + each.offset) ^ each.flags;
  return difference == 0;
}

void layout::make_image(const list_view& list, u32 values_start) {
  known_layout known{header_, longest_probe(list), 0};
  cuvarargs_header& header = known.header;
  // An odd argument would take a search, so then each has an entry.
  if (header.odd_count != 0) header.entry_count = header.count;
  header.odd_count = header.device = header.is_over_aligned = 0;
  header.entries_offset = sizeof known;
  header.names_offset = header.entries_offset + 16 * header.entry_count;
  known.flags_offset = header.names_offset + values_start - header_.names_offset;
  for (u32& end : header.lane_ends) end -= values_start;
  header.bytes = known.flags_offset + header.lane_ends[0] / 16;

  image_.resize(round_up(header.bytes, 16) / sizeof(u64));
  auto* image = reinterpret_cast<u8*>(image_.data());
  const auto put = [&](size_t offset, const auto& record) {
    std::memcpy(image + offset, &record, sizeof record);
  };
  put(0, header);
  put(offsetof(known_layout, longest_probe), known.longest_probe);
  put(offsetof(known_layout, flags_offset), known.flags_offset);
  for (cursor at; at.index != header.entry_count; list.advance(at)) {
    const located value = list.locate(at);
    const u32 stride = list.table<cuvarargs_entry>(header_.entries_offset + 16 * at.entry).stride;
    put(header.entries_offset + 16 * at.index,
        cuvarargs_entry{value.type, value.offset - values_start, stride});
  }
  std::copy(list.tables + header_.names_offset, list.tables + values_start,
            image + header.names_offset);
  for (u32 position = 0; position < header.name_slots; ++position) {
    cuvarargs_name_slot slot = list.slot(position);
    if (slot.length == 0) continue;
    slot.value_offset -= values_start;
    slot.name_offset += header.names_offset - header_.names_offset;
    put(header.names_offset + 32 * position, slot);
  }
  for (const reference& each : references_) {
    const u32 offset = header_.entries_offset + each.offset - values_start;
    put(known.flags_offset + offset / 16, static_cast<u8>(each.flags >> 56));
  }
}

}  // namespace cuvarargs::lib
