// A list holds a hash for each record. This remembers the fields of those that the program has.
#pragma once

#include <cuvarargs/format/record.hpp>
#include <string>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

struct known_record {
  std::string name;  // empty for one from C
  std::string field_names;
  std::vector<u64> types;

  field_table fields() const {
    return {types.data(), static_cast<u32>(types.size()), {field_names.data(), field_names.size()}};
  }
};

void register_record(std::string name, const field_table& fields);
std::optional<known_record> find_record(u64 type);

}  // namespace cuvarargs::lib
