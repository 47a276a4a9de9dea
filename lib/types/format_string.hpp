// The format string of cuvarargs_push_format.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

struct format_item {
  enum class kind : u8 { value, array, span, text, list };

  std::optional<std::string_view> name;
  kind is = kind::value;
  u64 element = 0;
  bool read_only = false;
};

// The names borrow `format`.
std::vector<format_item> parse_format(std::string_view format);

}  // namespace cuvarargs::lib
