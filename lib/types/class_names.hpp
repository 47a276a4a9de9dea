// A list holds a hash for each struct. This remembers which names the process has given to them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

void register_class(u64 type, std::string_view name, u32 alignment);

// Usually one; more if types are aliased.
std::vector<std::string> class_names(u64 type);
// 0 unless a C caller stated it.
u32 class_alignment(u64 type);

// Empty if `mangled` is not a C++ name.
std::string demangled(const char* mangled);

// Drops the namespaces that a struct's identity leaves out, in template arguments too.
std::string plain_class_name(std::string_view name);

}  // namespace cuvarargs::lib
