// What a varargs declares, from its spelling in a kernel's name or a stated signature.
#pragma once

#include <string_view>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// A spelling does not give a struct's or a record's identity, so the device is left to check those.
struct declared_types {
  std::vector<cuvarargs_accepted_type> members;
  u32 once = 0;
};

// `varargs` is a class's name, as in "cuvarargs::basic_varargs<3584ul, float, float const*>".
declared_types parse_declaration(std::string_view varargs);

}  // namespace cuvarargs::lib
