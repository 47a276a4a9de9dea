// Any text is refused, or parses into valid types. Signatures and columns share the parser.
#include "types/format_string.hpp"

#include <cstdlib>
#include <cuvarargs/format/type_rules.hpp>

#include "batch/column_text.hpp"
#include "types/signature.hpp"

using namespace cuvarargs::lib;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view format{data, size};
  for (const std::string_view item : split_items(format)) {
    parameter_type{without_name(item), true}.accepts(void_type);
  }
  signature::parse({std::string{format}}, signature::origin::stated);
  guarded([&] {
    const std::string spelled = spell_columns(parse_columns(format));
    if (spell_columns(parse_columns(spelled)) != spelled) std::abort();
  });
  const cuvarargs_status status = guarded([&] {
    for (const format_item& item : parse_format(format)) {
      const bool has_element =
          item.is != format_item::kind::text && item.is != format_item::kind::list;
      if (has_element && !is_valid_element(item.element)) std::abort();
    }
  });
  if (status != CUVARARGS_OK && status != CUVARARGS_INVALID_ARGUMENT) std::abort();
  return 0;
}
