#include "types/signature.hpp"

#include <cctype>
#include <cstring>
#include <cuvarargs/format/type_bits.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "types/class_names.hpp"

namespace cuvarargs::lib {
namespace {

constexpr u64 no_type = ~u64{0};

// With -rdc, a static kernel's mangled name has a prefix.
std::string demangled_kernel(std::string_view name) {
  const size_t start = name.substr(0, 12) == "__nv_static_" ? name.find("__Z") + 1 : 0;
  return name.substr(start, 2) == "_Z" ? demangled(std::string{name.substr(start)}.c_str()) : "";
}

// What stands in the pair of brackets that `text` ends with.
std::string_view within_last(std::string_view text, char opening, char closing) {
  size_t open = text.size() - 1;
  for (int depth = 1; depth != 0 && open > 0;) {
    --open;
    if (text[open] == closing) ++depth;
    if (text[open] == opening) --depth;
  }
  return text.substr(open + 1, text.size() - open - 2);
}

std::string_view parameter_list(std::string_view function) {
  return within_last(function, '(', ')');
}

// The arguments of a function template; none for any other function.
std::vector<std::string_view> template_arguments(std::string_view function) {
  const std::string_view head =
      trimmed(function.substr(0, function.size() - parameter_list(function).size() - 2));
  if (head.empty() || head.back() != '>') return {};
  return split_items(within_last(head, '<', '>'));
}

// Whether `spelling` is `typename T::member` for one of them.
bool is_dependent(const std::vector<std::string_view>& arguments, std::string_view spelling) {
  return std::any_of(arguments.begin(), arguments.end(), [&](std::string_view argument) {
    std::string_view rest = spelling;
    return take_prefix(rest, argument) && take_prefix(rest, "::");
  });
}

void add_compiled(signature& types, std::string_view spelling, bool may_be_unresolved) {
  const parameter_type& added = types.parameters.emplace_back(spelling, may_be_unresolved);
  types.exact_types.push_back(added.has_known_size() && !added.is_span() ? added.type() : no_type);
}

void parse_kernel_name(signature& types, const std::string& name) {
  const std::string function = demangled_kernel(name);
  if (function.empty() || function.back() != ')') return;
  types.from = signature::origin::name;
  const std::vector<std::string_view> arguments = template_arguments(function);
  for (const std::string_view spelling : split_items(parameter_list(function))) {
    add_compiled(types, is_dependent(arguments, spelling) ? "" : spelling, !arguments.empty());
  }
}

std::string without_comments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view end = text.substr(0, 2) == "/*"   ? "*/"
                                 : text.substr(0, 2) == "//" ? "\n"
                                                             : "";
    kept += end.empty() ? text.front() : ' ';
    text.remove_prefix(
        end.empty() ? 1 : std::min(text.find(end, 2), text.size() - end.size()) + end.size());
  }
  return kept;
}

// The parameters of a prototype, or all of it.
void parse_stated(signature& types, std::string_view text) {
  types.from = signature::origin::stated;
  const std::string uncommented = without_comments(text);
  text = trimmed(uncommented);
  for (const char* ending : {";", "{", "noexcept"}) take_suffix(text, ending);
  if (!text.empty() && text.back() == ')') {
    const std::string_view inside = parameter_list(text);
    const std::string_view head = trimmed(text.substr(0, text.size() - inside.size() - 2));
    const bool is_last_parameter =
        !head.empty() && (head.back() == ')' || head.find('=') != std::string_view::npos);
    if (!is_last_parameter) text = trimmed(inside);
  }
  if (text == "void") return;
  for (const std::string_view declaration : split_items(text)) {
    types.parameters.emplace_back(without_name(declaration), false);
    types.exact_types.push_back(no_type);
  }
}

// So that "array<float,3>" equals the demangler's "array<float, 3ul>".
std::string comparable(std::string_view name) {
  std::string kept;
  bool in_number = false;
  bool in_word = false;
  for (const char character : name) {
    const bool is_word = std::isalnum(static_cast<u8>(character)) != 0 || character == '_';
    in_number = is_word && (in_word ? in_number : std::isdigit(static_cast<u8>(character)) != 0);
    in_word = is_word;
    const bool is_suffix =
        in_number && std::string_view{"ulUL"}.find(character) != std::string_view::npos;
    if (character != ' ' && !is_suffix) kept += character;
  }
  return kept;
}

}  // namespace

parameter_type::parameter_type(std::string_view spelling, bool may_be_unresolved)
    : spelling_(plain_class_name(spelling)),
      parsed_(parse_type(spelling)),
      is_varargs_(parsed_.class_name.rfind("cuvarargs::basic_varargs<", 0) == 0 ||
                  parsed_.class_name.rfind("cuvarargs::varargs<", 0) == 0),
      never_spills_(parsed_.class_name.rfind("cuvarargs::inline_varargs<", 0) == 0),
      is_unresolved_(may_be_unresolved && parsed_.class_name.find('(') != std::string::npos) {
  if (is_varargs()) declared_ = parse_declaration(parsed_.class_name);
  std::string_view element = parsed_.class_name;
  if (!is_pointer(parsed_.type) && take_prefix(element, "cuda::std::span<") &&
      (take_suffix(element, ", 18446744073709551615ul>") ||
       (split_items(element.substr(0, element.size() - 1)).size() == 1 &&
        take_suffix(element, ">")))) {
    is_span_ = true;
    parsed_ = parse_type(std::string{element});
    if (parsed_.type != 0) {
      parsed_.type = view_type(parsed_.type, parsed_.is_const, 1, CUVARARGS_ROW_MAJOR);
    }
  }
}

bool parameter_type::accepts_other(u64 found) const {
  const u64 wanted = parsed_.type;
  if (wanted == 0 || found == CUVARARGS_BYTES(element_size(found))) return true;
  if (spelling_.find("CUdeviceptr") != std::string::npos && !is_pointer(wanted) &&
      form_of(found) == CUVARARGS_FORM_VALUE && is_pointer(found)) {
    return true;
  }
  // As in C, a void* makes no claim.
  if (form_of(wanted) == CUVARARGS_FORM_VALUE && is_pointer(wanted) &&
      (found == pointer_to(void_type, false) ||
       found == pointer_to(void_type, (wanted & CUVARARGS_POINTEE_CONST) != 0))) {
    return true;
  }
  if (parsed_.class_name.empty()) return matches(found, wanted, accepting_mask(wanted));
  constexpr u64 all_but_class = (1U << CUVARARGS_SIZE_SHIFT) - 1;
  return matches(found, wanted, accepting_mask(wanted) & all_but_class) &&
         names_class(innermost(found));
}

bool parameter_type::names_class(u64 found) const {
  if (last_class_.load(std::memory_order_relaxed) == found) return true;
  const std::vector<std::string> names = class_names(found);
  const auto compared = [&](std::string_view name) {
    return comparable(is_unresolved_ ? name.substr(0, name.find('<')) : name);
  };
  const std::string wanted = compared(parsed_.class_name);
  if (std::any_of(names.begin(), names.end(),
                  [&](const std::string& name) { return compared(name) == wanted; })) {
    last_class_.store(found, std::memory_order_relaxed);
    return true;
  }
  // A struct with no name here, or a C caller's own name for a template, cannot be ruled out.
  return is_struct(found) && (names.empty() || (parsed_.class_name.find('<') != std::string::npos &&
                                                class_alignment(found) != 0));
}

std::unique_ptr<signature> signature::parse(std::vector<std::string> texts, origin kind) {
  auto types = std::make_unique<signature>();
  types->source = kind;
  types->texts = std::move(texts);
  if (kind == origin::name) parse_kernel_name(*types, types->texts.front());
  if (kind == origin::stated) parse_stated(*types, types->texts.front());
  if (kind == origin::mangled_types) {
    types->from = origin::name;
    for (const std::string& each : types->texts)
      add_compiled(*types, demangled(each.c_str()), false);
  }
  if (const std::string name =
          kind == origin::function_type ? demangled(types->texts.front().c_str()) : "";
      name.find(')') != std::string::npos) {
    types->from = origin::name;
    for (const std::string_view each :
         split_items(parameter_list({name.data(), name.rfind(')') + 1})))
      add_compiled(*types, each, false);
  }
  for (const parameter_type& each : types->parameters)
    types->spelled_types.push_back(each.class_name().empty() ? each.type() : 0);
  return types;
}

const signature& signature::unknown() {
  static const auto* none = new signature;
  return *none;
}

const signature& signature::of(const char* const* given, origin kind) {
  static std::mutex mutex;
  static auto* parsed =
      new std::map<std::pair<origin, std::vector<std::string>>, std::unique_ptr<signature>>;
  std::vector<std::string> texts;
  while (*given != nullptr) texts.emplace_back(*given++);
  const std::lock_guard lock{mutex};
  std::unique_ptr<signature>& found = (*parsed)[{kind, texts}];
  if (!found) found = parse(std::move(texts), kind);
  return *found;
}

std::string display_name(const char* kernel_name) {
  const std::string function = plain_class_name(demangled_kernel(kernel_name));
  std::string_view name = function;
  take_prefix(name, "void ");
  return name.empty() ? kernel_name : std::string{name};
}

}  // namespace cuvarargs::lib
