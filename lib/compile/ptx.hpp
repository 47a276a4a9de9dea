// What a kernel's PTX shows of it.
#pragma once

#include <string_view>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// The fault in which every thread of the kernel must end, if the compiler has found one.
std::optional<cuvarargs_fault> certain_fault(std::string_view ptx, std::string_view kernel);

// Whether the code uses a __device__ variable that the source declares.
bool uses_variables(std::string_view ptx);

}  // namespace cuvarargs::lib
