#include "types/signature.hpp"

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

// What stands in the last pair of brackets.
std::string_view parameter_list(std::string_view function) {
  size_t open = function.size() - 1;
  for (int depth = 1; depth != 0 && open > 0;) {
    --open;
    if (function[open] == ')') ++depth;
    if (function[open] == '(') --depth;
  }
  return function.substr(open + 1, function.size() - open - 2);
}

// Whether `spelling` is `typename T::member` for one of the kernel's template arguments.
bool is_dependent(std::string_view function, std::string_view spelling) {
  std::string_view head = function.substr(0, function.size() - parameter_list(function).size() - 2);
  if (!take_suffix(head, ">")) return false;
  const std::vector<std::string_view> arguments = split_items(head.substr(head.find('<') + 1));
  return std::any_of(arguments.begin(), arguments.end(), [&](std::string_view argument) {
    std::string_view rest = spelling;
    return take_prefix(rest, argument) && take_prefix(rest, "::");
  });
}

std::unique_ptr<signature> parse(const char* text, signature::origin from) {
  auto parsed = std::make_unique<signature>();
  parsed->key = text;
  const std::string function = from == signature::origin::name ? demangled_kernel(text) : "";
  if (from == signature::origin::name && (function.empty() || function.back() != ')'))
    return parsed;
  parsed->from = from;
  for (const std::string_view spelling :
       split_items(function.empty() ? std::string_view{text} : parameter_list(function))) {
    const parameter_type& added = parsed->parameters.emplace_back(
        !function.empty() && is_dependent(function, spelling) ? "" : spelling);
    const bool is_exact = !function.empty() && added.has_known_size() && !added.is_span();
    parsed->exact_types.push_back(is_exact ? added.type() : no_type);
  }
  return parsed;
}

}  // namespace

parameter_type::parameter_type(std::string_view spelling)
    : spelling_(plain_class_name(spelling)),
      parsed_(parse_type(spelling)),
      is_varargs_(parsed_.class_name.rfind("cuvarargs::basic_varargs<", 0) == 0) {
  std::string_view element = spelling_;
  if (take_prefix(element, "cuda::std::span<") &&
      (take_suffix(element, ", 18446744073709551615ul>") ||
       (split_items(element.substr(0, element.size() - 1)).size() == 1 &&
        take_suffix(element, ">")))) {
    is_span_ = true;
    parsed_ = parse_type(element);
    if (parsed_.type != 0) {
      parsed_.type = view_type(parsed_.type, parsed_.is_const, 1, CUVARARGS_ROW_MAJOR);
    }
  }
}

bool parameter_type::accepts_other(u64 found) const {
  const u64 wanted = parsed_.type;
  if (wanted == 0 || found == CUVARARGS_BYTES(element_size(found))) return true;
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
  if (std::find(names.begin(), names.end(), parsed_.class_name) != names.end()) {
    last_class_.store(found, std::memory_order_relaxed);
    return true;
  }
  // A struct with no name here, or a C caller's own name for a template, cannot be ruled out.
  return is_struct(found) && (names.empty() || (parsed_.class_name.find('<') != std::string::npos &&
                                                class_alignment(found) != 0));
}

const signature& signature::of(const char* text, origin from) {
  static std::mutex mutex;
  static auto* parsed =
      new std::map<std::pair<origin, std::string_view>, std::unique_ptr<signature>>;
  const std::lock_guard lock{mutex};
  if (const auto found = parsed->find({from, text}); found != parsed->end()) return *found->second;
  std::unique_ptr<signature> made = parse(text, from);
  const std::string_view key = made->key;
  return *parsed->try_emplace({from, key}, std::move(made)).first->second;
}

std::string display_name(const char* kernel_name) {
  const std::string function = plain_class_name(demangled_kernel(kernel_name));
  std::string_view name = function;
  take_prefix(name, "void ");
  return name.empty() ? kernel_name : std::string{name};
}

}  // namespace cuvarargs::lib
