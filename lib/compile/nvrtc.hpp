// The seam to NVRTC, which is opened at first use.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// The device headers, which are built into the library so that no path is needed.
struct header_set {
  size_t count;
  const char* const* names;
  const char* const* sources;
};
header_set own_headers();

struct compilation {
  std::string source;
  std::map<std::string, std::string> headers;  // beside the library's own
  std::vector<std::string> options;
  std::vector<std::string> names;  // of kernels and variables, as C++ writes them
  // Compilations with the same key, unless it is empty, share what their first #includes come to.
  std::string shared_headers_key;
};

struct compiler_output {
  bool succeeded = false;
  std::string log;
  std::string ptx;
  std::string cubin;
  std::vector<std::string> mangled_names;
};

// Each throws if there is no NVRTC.

// Differs whenever the compiler, the toolkit's headers or the library's do.
const std::string& compiler_identity();
// Throws unless NVRTC knows it: 90 for sm_90.
void require_architecture(int architecture);
compiler_output run_compiler(const compilation& job);

}  // namespace cuvarargs::lib
