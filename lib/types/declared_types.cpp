#include "types/declared_types.hpp"

#include <charconv>
#include <cuvarargs/format/type_bits.hpp>

#include "types/signature.hpp"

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
  const std::vector<std::string_view> arguments = arguments_of(parsed.class_name);
  if (name == "cuvarargs::record") {
    u64 type = 0;
    if (arguments.size() == 2) std::from_chars(arguments[1].begin(), arguments[1].end(), type);
    return type != 0 ? exactly(type)
                     : cuvarargs_accepted_type{CUVARARGS_FORM_LIST, CUVARARGS_FORM_MASK, nullptr};
  }
  if ((name == "cuda::std::span" || name == "cuvarargs::jagged") && !arguments.empty()) {
    const spelled_type element = parse_type(arguments[0]);
    if (element.type == 0 || !element.class_name.empty()) return {};
    if (name == "cuvarargs::jagged")
      return exactly(element.type | CUVARARGS_FORM_JAGGED | CUVARARGS_READ_ONLY |
                     CUVARARGS_ROW_MAJOR);
    return exactly(view_type(element.type, element.is_const, 1, CUVARARGS_ROW_MAJOR));
  }
  const bool is_view = name == "cuda::std::mdspan" || name == "cuvarargs::strided" ||
                       name == "cuvarargs::flat" || name == "cuvarargs::tensor";
  return is_view ? exactly(CUVARARGS_FORM_VIEW | void_type) : cuvarargs_accepted_type{};
}

// Null unless a read of it takes a class of that name, or a pointer to or a span of one.
std::shared_ptr<const parameter_type> class_in(std::string_view spelling) {
  auto named = std::make_shared<const parameter_type>(spelling, true);
  const std::string& name = named->class_name();
  const auto is_read_otherwise = [&](const char* start) { return name.rfind(start, 0) == 0; };
  const bool is_plain = !name.empty() && !is_read_otherwise("cuvarargs::") &&
                        !is_read_otherwise("cuda::std::") && !is_read_otherwise("CUtensorMap");
  return is_plain ? named : nullptr;
}

}  // namespace

bool declared_types::names(u32 member, u64 type) const {
  return classes[member] == nullptr || classes[member]->accepts(type);
}

void declared_types::require_names(u32 member, u64 type, u32 index) const {
  if (names(member, type)) return;
  fail(CUVARARGS_TYPE_MISMATCH, "argument {}: expected {}, found {}", index,
       classes[member]->spelling(), describe_type(type));
}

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
    if (spelling.empty()) continue;
    declared.members.push_back(accepted_by(spelling));
    declared.classes.push_back(class_in(spelling));
  }
  declared.once = std::min(declared.once, static_cast<u32>(declared.members.size()));
  return declared;
}

}  // namespace cuvarargs::lib
