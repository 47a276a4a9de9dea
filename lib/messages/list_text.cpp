#include "messages/list_text.hpp"

#include <cmath>
#include <cstring>
#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/record.hpp>
#include <vector>

#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

constexpr u64 shown_items = 8;
constexpr u64 shown_characters = 64;

// The first few of `count` items, between the two `brackets`.
template <typename Item>
std::string join(const char* brackets, u64 count, const Item& item) {
  std::string joined{brackets[0]};
  for (u64 index = 0; index < std::min(count, shown_items); ++index) {
    joined += (index == 0 ? "" : ", ") + item(index);
  }
  if (count > shown_items) joined += fmt::format(", ... {} in all", count);
  return joined + brackets[1];
}

template <typename T>
T low_bytes(const u8* bytes, size_t size = sizeof(T)) {
  T value{};
  std::memcpy(&value, bytes, size);
  return value;
}

float half_value(u32 bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31U);
  const auto fraction = static_cast<float>(bits & 1023U);
  float value =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -value : value;
}

std::string describe_bytes(const u8* bytes, u32 size) {
  return join("{}", size, [&](u64 index) { return fmt::format("{:#04x}", bytes[index]); });
}

std::string describe_number(u32 code, u32 size, const u8* bytes) {
  const u32 unused_bits = 128 - 8 * size;
  switch (code) {
    case CUVARARGS_BOOL: return *bytes != 0 ? "true" : "false";
    case CUVARARGS_UINT: return fmt::to_string(low_bytes<__uint128_t>(bytes, size));
    case CUVARARGS_INT:
      return fmt::to_string(
          static_cast<__int128_t>(low_bytes<__uint128_t>(bytes, size) << unused_bits) >>
          unused_bits);
    case CUVARARGS_FLOAT:
      if (size == 8) return fmt::to_string(low_bytes<double>(bytes));
      return fmt::to_string(size == 4 ? low_bytes<float>(bytes)
                                      : half_value(low_bytes<u32>(bytes, 2)));
    case CUVARARGS_BFLOAT: {
      const u8 widened[] = {0, 0, bytes[0], bytes[1]};
      return describe_number(CUVARARGS_FLOAT, 4, widened);
    }
    case CUVARARGS_COMPLEX:
      return join("()", 2, [&](u64 part) {
        return describe_number(CUVARARGS_FLOAT, size / 2, bytes + part * size / 2);
      });
    default: return describe_bytes(bytes, size);
  }
}

std::string describe_element(u64 type, const u8* bytes) {
  if (is_pointer(type)) return fmt::format("{:#x}", low_bytes<u64>(bytes));
  const scalar_type scalar = scalar_of(type);
  if (is_struct(type) || scalar.lanes == 0) return describe_bytes(bytes, element_size(type));
  const u32 size = scalar.bits / 8;
  const auto lane = [&](u64 at) { return describe_number(scalar.code, size, bytes + at * size); };
  return scalar.lanes == 1 ? lane(0) : join("()", scalar.lanes, lane);
}

std::string describe_elements(u64 type, const elements& view, u32 rank) {
  const auto extents = [&](u32 first) {
    return join("()", rank,
                [&](u64 at) { return fmt::to_string(view.extent(first + static_cast<u32>(at))); });
  };
  if (!view.in_list()) {
    return view.shaped() ? fmt::format("extents {}, byte strides {} at {:#x}", extents(0),
                                       extents(rank), view.reference.data)
                         : fmt::format("{} at {:#x}", view.length(), view.reference.data);
  }
  const std::string values = join("[]", view.count(rank), [&](u64 index) {
    return describe_element(type, view.data() + index * element_size(type));
  });
  return view.shaped() ? fmt::format("extents {} {}", extents(0), values) : values;
}

std::string quoted(const u8* characters, u64 length) {
  const std::string_view shown{reinterpret_cast<const char*>(characters),
                               std::min(length, shown_characters)};
  return length == shown.size() ? fmt::format("{:?}", shown)
                                : fmt::format("{:?}... {} in all", shown, length);
}

std::string describe_value(const list_view& list, located value) {
  if (form_of(value.type) == CUVARARGS_FORM_VALUE) {
    return describe_element(value.type, list.base + value.offset);
  }
  const elements referred = list.elements_at(value.offset);
  switch (form_of(value.type)) {
    case CUVARARGS_FORM_VIEW: return describe_elements(value.type, referred, rank_of(value.type));
    case CUVARARGS_FORM_TEXT: return quoted(referred.data(), referred.length());
    case CUVARARGS_FORM_JAGGED:
      return join("[]", referred.length(),
                  [&](u64 row) { return describe_elements(value.type, referred.row(row), 1); });
    default: return fmt::format("{} arguments", list_view::of(referred.data()).header.count);
  }
}

// And the lines of what it holds.
std::string describe_line(const list_view& list, located value, std::string_view label,
                          size_t indent) {
  std::string lines = fmt::format("{:{}}{}: ", "", indent, label);
  if (!is_record(value.type))
    lines += fmt::format("{} = {}\n", describe_type(value.type), describe_value(list, value));
  if (form_of(value.type) != CUVARARGS_FORM_LIST) return lines;
  const record_view inner{list_view::of(list.elements_at(value.offset).data())};
  if (!is_record(value.type)) return lines + describe_list(inner.list, indent + 2);
  lines += "record\n";
  for (u32 field = 0; field < inner.fields().count; ++field) {
    const text name = inner.fields().name(field);
    lines += describe_line(inner.list, inner.locate(field), {name.data(), name.size()}, indent + 2);
  }
  return lines;
}

// Empty if the list has no names.
std::vector<std::string> names_by_index(const list_view& list) {
  std::vector<std::string> names(list.header.name_slots == 0 ? 0 : list.header.count);
  for (u32 position = 0; position < list.header.name_slots; ++position) {
    const cuvarargs_name_slot slot = list.slot(position);
    if (slot.length != 0)
      names[slot.index] = ' ' + quoted(list.base + slot.name_offset, slot.length);
  }
  return names;
}

}  // namespace

std::string describe_list(const list_view& list, size_t indent) {
  const std::vector<std::string> names = names_by_index(list);
  std::string lines;
  for (cursor at; at.index < list.header.count; list.advance(at)) {
    lines +=
        describe_line(list, list.locate(at),
                      fmt::format("{}{}", at.index, names.empty() ? "" : names[at.index]), indent);
  }
  return lines;
}

}  // namespace cuvarargs::lib
