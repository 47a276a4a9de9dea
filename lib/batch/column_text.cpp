#include "batch/column_text.hpp"

#include <fmt/ranges.h>

#include <cuvarargs/format/type_rules.hpp>

#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

// If `text` is name<...>, it becomes what stands within.
bool take_template(std::string_view& text, std::string_view name) {
  std::string_view inner = text;
  take_prefix(inner, "cuvarargs::");
  if (!take_prefix(inner, name) || !take_prefix(inner, "<") || !take_suffix(inner, ">"))
    return false;
  text = inner;
  return true;
}

void add_type(cuvarargs_column& column, u64 type) {
  if (column.type_count == CUVARARGS_MAX_MIXED_TYPES)
    fail(CUVARARGS_LIMIT_EXCEEDED, "a mixed column has at most {} types", column.type_count);
  if (element_size(type) == 0) fail(CUVARARGS_INVALID_ARGUMENT, "void is no element's type");
  column.sizes[column.type_count] = element_size(type);
  column.types[column.type_count++] = type;
}

void parse_mixed(cuvarargs_column& column, std::string_view types) {
  for (const std::string_view each : split_items(types)) {
    const spelled_type element = parse_plain_type(each);
    const cuvarargs_u16 is_written = element.is_const ? 0 : 1;
    if (is_pointer(element.type) || (column.type_count != 0 && column.is_written != is_written)) {
      fail(CUVARARGS_INVALID_ARGUMENT, "a mixed column's types are numbers, all const or none");
    }
    column.is_written = is_written;
    add_type(column, element.type);
  }
  if (column.type_count == 0) fail(CUVARARGS_INVALID_ARGUMENT, "a mixed column needs a type");
}

cuvarargs_column parse_column(std::string_view text) {
  cuvarargs_column column{CUVARARGS_ARRAY_COLUMN, 0, sizeof(u64), alignof(u64), 0, 0, 0, {}, {}};
  if (text == "element_index" || text == "cuvarargs::element_index")
    return column.kind = CUVARARGS_INDEX_COLUMN, column;
  column.is_optional = take_template(text, "optional_column") ? 1 : 0;
  if (take_template(text, "mixed")) return parse_mixed(column, text), column;
  const bool is_per_item = column.is_optional == 0 && take_template(text, "per_item");
  const u64 type = parse_plain_type(text).type;
  if (!is_pointer(type) && (is_per_item || column.is_optional != 0))
    fail(CUVARARGS_INVALID_ARGUMENT, "{:?} is no pointer", text);
  if (is_pointer(type) && !is_per_item) {
    column.is_written = (type & CUVARARGS_POINTEE_CONST) == 0 ? 1 : 0;
    add_type(column, pointee_of(type));
  } else {
    column.kind = is_per_item ? CUVARARGS_PER_ITEM_COLUMN : CUVARARGS_VALUE_COLUMN;
    column.size = element_size(type);
    column.alignment = is_struct(type) && !is_per_item ? column.size : natural_alignment(type);
    add_type(column, type);
  }
  return column;
}

std::string spell_column(const cuvarargs_column& column) {
  if (column.kind == CUVARARGS_INDEX_COLUMN) return "cuvarargs::element_index";
  if (column.kind == CUVARARGS_VALUE_COLUMN) return spell_number(column.types[0]);
  if (column.kind == CUVARARGS_PER_ITEM_COLUMN)
    return fmt::format("cuvarargs::per_item<{}>", spell_number(column.types[0]));
  std::vector<std::string> elements(column.type_count);
  for (u32 kind = 0; kind < column.type_count; ++kind)
    elements[kind] = spell_number(column.types[kind]) + (column.is_written != 0 ? "" : " const");
  const std::string array = column.type_count == 1
                                ? elements[0] + '*'
                                : fmt::format("cuvarargs::mixed<{}>", fmt::join(elements, ", "));
  return column.is_optional != 0 ? fmt::format("cuvarargs::optional_column<{}>", array) : array;
}

}  // namespace

std::vector<cuvarargs_column> parse_columns(std::string_view text) {
  std::vector<cuvarargs_column> columns;
  try {
    for (const std::string_view each : split_items(text)) columns.push_back(parse_column(each));
  } catch (const error& refused) {
    fail(refused.status(), "column {}: {}", columns.size(), refused.what());
  }
  if (std::none_of(columns.begin(), columns.end(),
                   [](const auto& each) { return each.kind == CUVARARGS_ARRAY_COLUMN; })) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "`columns` is {:?}, and a batch needs a column that is an array", text);
  }
  return columns;
}

std::string spell_number(u64 type) {
  if (is_pointer(type))
    return spell_number(pointee_of(type)) +
           ((type & CUVARARGS_POINTEE_CONST) != 0 ? " const*" : "*");
  std::string name = describe_type(type);
  if (parse_type(name).type != type)
    fail(CUVARARGS_INVALID_ARGUMENT, "{} is no number that C++ has a name for", name);
  return std::string_view{name}.substr(name.size() - 2) == "_t" ? "cuda::std::" + name : name;
}

std::string spell_columns(const std::vector<cuvarargs_column>& columns) {
  std::vector<std::string> each(columns.size());
  std::transform(columns.begin(), columns.end(), each.begin(), spell_column);
  return fmt::format("{}", fmt::join(each, ", "));
}

}  // namespace cuvarargs::lib
