#include "types/type_text.hpp"

#include <cctype>
#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/type_rules.hpp>

#include "types/class_names.hpp"

namespace cuvarargs::lib {
namespace {

struct spelling {
  std::string_view name;
  u64 type;
};

// A type's first spelling is the one that messages use.
constexpr spelling spellings[] = {
    {"void", void_type},
    {"bool", type_of<bool>},
    {"int8_t", type_of<signed char>},
    {"uint8_t", type_of<unsigned char>},
    {"int16_t", type_of<short>},
    {"uint16_t", type_of<unsigned short>},
    {"int", type_of<int>},
    {"unsigned", type_of<unsigned>},
    {"int64_t", type_of<long>},
    {"uint64_t", type_of<unsigned long>},
    {"__int128", type_of<__int128_t>},
    {"unsigned __int128", type_of<__uint128_t>},
    {"float", type_of<float>},
    {"double", type_of<double>},
    {"__half", cuda_scalar_named("__half")},
    {"__half2", cuda_scalar_named("__half2")},
    {"__nv_bfloat16", cuda_scalar_named("__nv_bfloat16")},
    {"__nv_bfloat162", cuda_scalar_named("__nv_bfloat162")},
    {"__nv_fp8_e4m3", cuda_scalar_named("__nv_fp8_e4m3")},
    {"__nv_fp8_e5m2", cuda_scalar_named("__nv_fp8_e5m2")},
    {"cuda::std::complex<float>", CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 64, 1)},
    {"cuda::std::complex<double>", CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 128, 1)},
    {"char", type_of<char>},
    {"signed char", type_of<signed char>},
    {"unsigned char", type_of<unsigned char>},
    {"short", type_of<short>},
    {"unsigned short", type_of<unsigned short>},
    {"int32_t", type_of<int>},
    {"uint32_t", type_of<unsigned>},
    {"unsigned int", type_of<unsigned>},
    {"long", type_of<long>},
    {"long long", type_of<long>},
    {"ptrdiff_t", type_of<long>},
    {"unsigned long", type_of<unsigned long>},
    {"unsigned long long", type_of<unsigned long>},
    {"size_t", type_of<unsigned long>},
    {"wchar_t", type_of<wchar_t>},
    {"char8_t", type_of<unsigned char>},
    {"char16_t", type_of<char16_t>},
    {"char32_t", type_of<char32_t>},
};

std::string describe_number(u64 type) {
  for (const spelling& known : spellings) {
    if (known.type == type) return std::string{known.name};
  }
  const scalar_type scalar = scalar_of(type);
  if (scalar.code == CUVARARGS_OPAQUE) return fmt::format("{} opaque bytes", element_size(type));
  for (const char* stem : {"char", "uchar", "short", "ushort", "int", "uint", "longlong",
                           "ulonglong", "float", "double"}) {
    std::string vector = fmt::format("{}{}", stem, scalar.lanes);
    if (cuda_scalar_named(vector.c_str()) == type) return vector;
  }
  return fmt::format("dtype({}, {} bits, {} lanes)", scalar.code, scalar.bits, scalar.lanes);
}

std::string describe_element(u64 type, bool is_const, std::string_view struct_name) {
  if (is_pointer(type)) {
    return describe_element(pointee_of(type), (type & CUVARARGS_POINTEE_CONST) != 0, struct_name) +
           (is_const ? "* const" : "*");
  }
  std::string name = is_const ? "const " : "";
  if (!is_struct(type)) return name + describe_number(type);
  const std::vector<std::string> known = class_names(type);
  if (!known.empty()) return name + known.front();
  if (!struct_name.empty()) return name.append(struct_name);
  return name + fmt::format("struct {:08x} of {} bytes", type >> 32, element_size(type));
}

bool is_word_character(char character) {
  return std::isalnum(static_cast<u8>(character)) != 0 || character == '_';
}

bool take_last_word(std::string_view& characters, std::string_view word) {
  const size_t before = characters.size() - word.size() - 1;
  return characters.size() > word.size() && !is_word_character(characters[before]) &&
         take_suffix(characters, word);
}

// Takes the qualifiers off the end, and says whether const was among them.
bool take_qualifiers(std::string_view& characters) {
  bool is_const = false;
  while (true) {
    if (take_last_word(characters, "const")) {
      is_const = true;
    } else if (!take_last_word(characters, "volatile") && !take_last_word(characters, "restrict") &&
               !take_last_word(characters, "__restrict__")) {
      return is_const;
    }
  }
}

spelled_type parse_innermost(std::string_view characters, bool is_const) {
  is_const = take_prefix(characters, "const ") || is_const;
  const std::string name = plain_class_name(characters);
  for (const spelling& known : spellings) {
    if (known.name == name) return {known.type, {}, is_const};
  }
  if (const u64 number = cuda_scalar_named({name.data(), name.size()})) {
    return {number, {}, is_const};
  }
  if (name.find("(*") < name.find('<')) return {pointer_to(void_type, true), {}, false};
  // References, lambdas and local classes have no spelling to compare, and a template's member may
  // be a typedef of anything.
  const size_t scope = name.rfind(">::");
  if (scope != std::string::npos && name.find('>', scope + 1) == std::string::npos) return {};
  if (name.empty() || name.find_first_of("&({[") < name.find('<') || name.back() == '&') return {};
  return {CUVARARGS_STRUCT, name, is_const};
}

}  // namespace

std::string describe_type(u64 type, std::string_view struct_name) {
  const bool read_only = (type & CUVARARGS_READ_ONLY) != 0;
  std::string element = describe_element(element_of(type), read_only, struct_name);
  const bool row_major = (type & CUVARARGS_ROW_MAJOR) != 0;
  switch (form_of(type)) {
    case CUVARARGS_FORM_VALUE: return element;
    case CUVARARGS_FORM_TEXT: return "text";
    case CUVARARGS_FORM_LIST: return "nested list";
    case CUVARARGS_FORM_JAGGED:
      if (!row_major) return fmt::format("rows of span<{}>", element);
      return fmt::format("jagged<{}>", describe_element(element_of(type), false, struct_name));
    default:
      if (element_of(type) == void_type) return "tensor";
      if (rank_of(type) == 1 && (type & layout_mask) != 0) return fmt::format("span<{}>", element);
      const char* other = (type & CUVARARGS_COLUMN_MAJOR) != 0 ? "column-major" : "strided";
      return fmt::format("{} {}-D view of {}", row_major ? "row-major" : other, rank_of(type),
                         element);
  }
}

spelled_type parse_type(std::string_view spelling) {
  spelling = trimmed(spelling);
  bool is_const[4] = {take_qualifiers(spelling)};
  size_t depth = 0;
  while (take_suffix(spelling, "*")) {
    if (++depth == 4) return {};
    is_const[depth] = take_qualifiers(spelling);
  }
  spelled_type parsed = parse_innermost(spelling, is_const[depth]);
  while (parsed.type != 0 && depth-- > 0) {
    parsed.type = pointer_to(parsed.type, parsed.is_const);
    parsed.is_const = is_const[depth];
  }
  return parsed;
}

spelled_type parse_plain_type(std::string_view spelling) {
  spelled_type parsed = parse_type(spelling);
  if (parsed.type == 0 || !parsed.class_name.empty() ||
      spelling.find('(') != std::string_view::npos) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "{:?} is not a known type. Spell it as C does, as in \"unsigned\" or \"const float*\"; "
         "for a struct, use cuvarargs_struct_type",
         spelling);
  }
  return parsed;
}

std::vector<std::string_view> split_items(std::string_view items) {
  std::vector<std::string_view> result;
  if (trimmed(items).empty()) return result;
  size_t begin = 0;
  i64 depth = 0;
  for (size_t at = 0; at < items.size(); ++at) {
    if (std::string_view{"<({"}.find(items[at]) != std::string_view::npos) ++depth;
    if (std::string_view{">)}"}.find(items[at]) != std::string_view::npos) --depth;
    if (items[at] != ',' || depth != 0) continue;
    result.push_back(trimmed(items.substr(begin, at - begin)));
    begin = at + 1;
  }
  result.push_back(trimmed(items.substr(begin)));
  return result;
}

std::string_view trimmed(std::string_view characters) {
  characters.remove_prefix(std::min(characters.find_first_not_of(" \t\n"), characters.size()));
  return characters.substr(0, characters.find_last_not_of(" \t\n") + 1);
}

bool take_prefix(std::string_view& characters, std::string_view prefix) {
  if (characters.substr(0, prefix.size()) != prefix) return false;
  characters = trimmed(characters.substr(prefix.size()));
  return true;
}

bool take_suffix(std::string_view& characters, std::string_view suffix) {
  const size_t rest = characters.size() - suffix.size();
  if (characters.size() < suffix.size() || characters.substr(rest) != suffix) return false;
  characters = trimmed(characters.substr(0, rest));
  return true;
}

}  // namespace cuvarargs::lib
