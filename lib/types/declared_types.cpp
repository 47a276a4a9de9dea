#include "types/declared_types.hpp"

#include <cuvarargs/format/type_bits.hpp>

#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

std::string_view template_of(std::string_view name) {
  return trimmed(name.substr(0, name.find('<')));
}

std::vector<std::string_view> arguments_of(std::string_view name) {
  const size_t open = name.find('<');
  if (open == std::string_view::npos) return {};
  return split_items(name.substr(open + 1, name.size() - open - 2));
}

cuvarargs_accepted_type exactly(u64 type) { return {type, accepting_mask(type), nullptr}; }

cuvarargs_accepted_type accepted_by(std::string_view spelling) {
  const spelled_type parsed = parse_type(spelling);
  if (parsed.type == 0 || spelling.find('(') != std::string_view::npos) return {};
  if (parsed.class_name.empty()) return exactly(parsed.type);
  if (is_pointer(parsed.type)) return exactly(pointer_to(void_type, true));

  const std::string_view name = template_of(parsed.class_name);
  if (name == "cuvarargs::text") return exactly(CUVARARGS_FORM_TEXT);
  if (name == "cuvarargs::varargs_reader" || name == "cuvarargs::group_range")
    return exactly(CUVARARGS_FORM_LIST);
  if (name == "cuvarargs::record") return {CUVARARGS_FORM_LIST, CUVARARGS_FORM_MASK, nullptr};
  const std::vector<std::string_view> arguments = arguments_of(parsed.class_name);
  if (name == "cuda::std::span" && !arguments.empty()) {
    const spelled_type element = parse_type(arguments[0]);
    if (element.type == 0 || !element.class_name.empty()) return {};
    return exactly(view_type(element.type, element.is_const, 1, CUVARARGS_ROW_MAJOR));
  }
  const bool is_view =
      name == "cuda::std::mdspan" || name == "cuvarargs::strided" || name == "cuvarargs::tensor";
  return is_view ? exactly(CUVARARGS_FORM_VIEW | void_type) : cuvarargs_accepted_type{};
}

}  // namespace

declared_types parse_declaration(std::string_view varargs) {
  std::vector<std::string_view> spellings = arguments_of(varargs);
  if (template_of(varargs) != "cuvarargs::varargs" && !spellings.empty())
    spellings.erase(spellings.begin());
  declared_types declared;
  if (!spellings.empty() && template_of(spellings[0]) == "cuvarargs::once") {
    const std::vector<std::string_view> head = arguments_of(spellings[0]);
    declared.once = static_cast<u32>(head.size());
    spellings.insert(spellings.erase(spellings.begin()), head.begin(), head.end());
  }
  for (const std::string_view spelling : spellings) {
    if (!spelling.empty()) declared.members.push_back(accepted_by(spelling));
  }
  declared.once = std::min(declared.once, static_cast<u32>(declared.members.size()));
  return declared;
}

}  // namespace cuvarargs::lib
