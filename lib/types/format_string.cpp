#include "types/format_string.hpp"

#include <cuvarargs/format/type_bits.hpp>

#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

format_item parse_item(std::string_view spelling) {
  using kind = format_item::kind;
  format_item item;
  if (const size_t equals = spelling.find('='); equals != std::string_view::npos) {
    item.name = trimmed(spelling.substr(0, equals));
    spelling = trimmed(spelling.substr(equals + 1));
  }
  if (spelling == "text" || spelling == "list") {
    item.is = spelling == "text" ? kind::text : kind::list;
    return item;
  }
  if (take_suffix(spelling, "[]")) {
    item.is = kind::array;
  } else if (spelling.substr(0, 5) == "span<" && take_suffix(spelling, ">")) {
    take_prefix(spelling, "span<");
    item.is = kind::span;
  }
  const spelled_type element = parse_plain_type(spelling);
  if (element.type == void_type) fail(CUVARARGS_INVALID_ARGUMENT, "void is not a value's type");
  item.element = element.type;
  item.read_only = element.is_const;
  return item;
}

}  // namespace

std::vector<format_item> parse_format(std::string_view format) {
  std::vector<format_item> items;
  try {
    for (const std::string_view item : split_items(format)) items.push_back(parse_item(item));
  } catch (const error& refused) {
    fail(refused.status(), "item {} of `format`: {}", items.size(), refused.what());
  }
  return items;
}

}  // namespace cuvarargs::lib
