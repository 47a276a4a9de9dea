// What a varargs declares, from its spelling in a kernel's name or a stated signature.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

class parameter_type;

// A spelling does not give all of a type, so the device checks the list too unless each is exact.
struct declared_types {
  std::vector<cuvarargs_accepted_type> members;
  std::vector<std::shared_ptr<const parameter_type>> classes;  // null for a member that names none
  u32 once = 0;

  // False if `type` is not of the class that the member names.
  bool names(u32 member, u64 type) const;
  // Throws then, for argument `index`.
  void require_names(u32 member, u64 type, u32 index) const;
};

// `varargs` is a class's name, as in "cuvarargs::basic_varargs<3584ul, float, float const*>".
declared_types parse_declaration(std::string_view varargs);

}  // namespace cuvarargs::lib
