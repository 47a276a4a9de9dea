// A batch's columns as C++ spells them, both ways.
#pragma once

#include <string>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// With no offsets yet.
std::vector<cuvarargs_column> parse_columns(std::string_view text);

// For source that includes nothing but the library's headers and the toolkit's.
std::string spell_number(u64 type);
std::string spell_columns(const std::vector<cuvarargs_column>& columns);

}  // namespace cuvarargs::lib
