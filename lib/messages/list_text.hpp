#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <string>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// A line for each argument, with nested lists indented.
std::string describe_list(const list_view& list, size_t indent = 0);

}  // namespace cuvarargs::lib
