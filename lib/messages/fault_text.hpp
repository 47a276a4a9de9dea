#pragma once

#include <string>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// Words a fault of the reader or the serializer.
std::string describe_fault(const cuvarargs_fault& fault);

// "expected float, found double"
std::string describe_mismatch(const std::string& expected, u64 expected_type, u64 found_type);

// The type within what cuvarargs_spelled gave, which a fault may have cut short.
std::string spelled_name(std::string_view function);

}  // namespace cuvarargs::lib
