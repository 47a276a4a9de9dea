// Any name of a kernel, or any mangled type, gives a signature or none.
#include <cstdlib>

#include "types/signature.hpp"

using namespace cuvarargs::lib;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using origin = signature::origin;
  const std::string name{data, size};
  display_name(name.c_str());
  for (const origin kind : {origin::name, origin::mangled_types, origin::function_type}) {
    const auto parsed = signature::parse({name}, kind);
    if (parsed->spelled_types.size() != parsed->parameters.size()) std::abort();
  }
  return 0;
}
