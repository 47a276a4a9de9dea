#pragma once

#include <map>
#include <vector>

#include "compile/files.hpp"

namespace cuvarargs::lib {

// The path and a hash of each file that `source` or `headers` may include from `folders` or the
// current one, at any depth and whatever #if says. Nothing if a macro names one. NVRTC does not
// tell what it read.
std::optional<std::string> describe_included_files(
    const std::string& source, const std::map<std::string, std::string>& headers,
    const std::vector<fs::path>& folders);

}  // namespace cuvarargs::lib
