// Any text is safe to search as a program's source, and as its PTX.
#include <cstdlib>

#include "compile/included_files.hpp"
#include "compile/ptx.hpp"

using namespace cuvarargs::lib;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text{data, size};
  const auto fault = certain_fault(text, "k");
  if (fault && fault->text[sizeof fault->text - 1] != 0) std::abort();
  uses_variables(text);
  // With no slash, it reads no file outside the current folder.
  if (text.find('/') == std::string_view::npos) describe_included_files(std::string{text}, {}, {});
  return 0;
}
