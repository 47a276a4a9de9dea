#include "types/type_text.hpp"

#include <algorithm>
#include <cctype>
#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/type_rules.hpp>
#include <map>

#include "types/class_names.hpp"
#include "types/record_fields.hpp"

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
    {"std::complex<float>", CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 64, 1)},
    {"std::complex<double>", CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 128, 1)},
    {"thrust::complex<float>", CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 64, 1)},
    {"thrust::complex<double>", CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 128, 1)},
    {"cuComplex", cuda_scalar_named("float2")},
    {"cuFloatComplex", cuda_scalar_named("float2")},
    {"cuDoubleComplex", cuda_scalar_named("double2")},
    {"half", cuda_scalar_named("__half")},
    {"half2", cuda_scalar_named("__half2")},
    {"nv_bfloat16", cuda_scalar_named("__nv_bfloat16")},
    {"nv_bfloat162", cuda_scalar_named("__nv_bfloat162")},
    {"int32_t", type_of<int>},
    {"uint32_t", type_of<unsigned>},
    {"_Bool", type_of<bool>},
    {"ushort", type_of<unsigned short>},
    {"uint", type_of<unsigned>},
    {"ulong", type_of<unsigned long>},
    {"__int128_t", type_of<__int128_t>},
    {"__uint128_t", type_of<__uint128_t>},
    {"ptrdiff_t", type_of<long>},
    {"intptr_t", type_of<long>},
    {"ssize_t", type_of<long>},
    {"size_t", type_of<unsigned long>},
    {"uintptr_t", type_of<unsigned long>},
    {"CUdeviceptr", type_of<unsigned long>},
    {"cudaTextureObject_t", type_of<unsigned long>},
    {"cudaSurfaceObject_t", type_of<unsigned long>},
    {"wchar_t", type_of<wchar_t>},
    {"char8_t", type_of<unsigned char>},
    {"char16_t", type_of<char16_t>},
    {"char32_t", type_of<char32_t>},
};

std::string describe_number(u64 type) {
  const scalar_type scalar = scalar_of(type);
  for (const char* stem : {"char", "uchar", "short", "ushort", "int", "uint", "longlong",
                           "ulonglong", "float", "double"}) {
    std::string vector = fmt::format("{}{}", stem, scalar.lanes);
    if (scalar.lanes > 1 && cuda_scalar_named(vector.c_str()) == type) return vector;
  }
  for (const spelling& known : spellings) {
    if (known.type == type) return std::string{known.name};
  }
  if (scalar.code == CUVARARGS_OPAQUE) return fmt::format("{} opaque bytes", element_size(type));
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

std::string describe_record(u64 type, std::string_view struct_name) {
  const std::optional<known_record> known = find_record(type);
  if (!struct_name.empty()) return fmt::format("record<{}>", struct_name);
  if (!known) return fmt::format("record {:08x}", type >> 32);
  std::string_view names = known->field_names;
  take_suffix(names, ",");
  return fmt::format("record<{}> of {}", known->name, names);
}

bool is_word_character(char character) {
  return std::isalnum(static_cast<u8>(character)) != 0 || character == '_';
}

std::string_view last_word(std::string_view characters) {
  const auto before = std::find_if_not(characters.rbegin(), characters.rend(), is_word_character);
  return characters.substr(static_cast<size_t>(characters.rend() - before));
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// A word of a declaration that is no part of the type's name.
bool is_qualifier(std::string_view word) {
  return is_among(word, {"const", "volatile", "restrict", "__restrict", "__restrict__",
                         "__grid_constant__", "struct", "class", "enum", "union"});
}

bool is_integer_word(std::string_view word) {
  return is_among(word, {"signed", "unsigned", "char", "short", "int", "long", "__int128"});
}

// Takes the qualifiers off the end, and says whether const was among them.
bool take_qualifiers(std::string_view& characters) {
  bool is_const = false;
  for (std::string_view word; is_qualifier(word = last_word(characters));) {
    is_const = is_const || word == "const";
    take_suffix(characters, word);
  }
  return is_const;
}

bool take_leading_qualifiers(std::string_view& characters) {
  bool is_const = false;
  for (std::string_view word;
       is_qualifier(word = characters.substr(0, characters.find_first_of(" \t\r\n")));) {
    is_const = is_const || word == "const";
    take_prefix(characters, word);
  }
  return is_const;
}

// C's words for an integer come in any order: "long unsigned int". 0 for anything else.
u64 parse_integer(std::string_view characters, bool& is_const) {
  std::map<std::string_view, u32> times;
  while (!characters.empty()) {
    const std::string_view word = last_word(characters);
    if (!is_integer_word(word) || ++times[word] > (word == "long" ? 2U : 1U)) return 0;
    take_suffix(characters, word);
    is_const = take_qualifiers(characters) || is_const;
  }
  const u32 without_int = times["char"] + times["__int128"];
  if (times["signed"] + times["unsigned"] > 1 || without_int + times["int"] > 1 ||
      without_int + times["short"] + std::min(times["long"], 1U) > 1) {
    return 0;
  }
  if (times["char"] != 0 && times["signed"] + times["unsigned"] == 0) return type_of<char>;
  const u32 bits = times["char"] != 0       ? 8
                   : times["short"] != 0    ? 16
                   : times["long"] != 0     ? 64
                   : times["__int128"] != 0 ? 128
                                            : 32;
  return CUVARARGS_SCALAR(times["unsigned"] != 0 ? CUVARARGS_UINT : CUVARARGS_INT, bits, 1);
}

spelled_type parse_innermost(std::string_view characters, bool is_const) {
  is_const = take_leading_qualifiers(characters) || is_const;
  if (characters.empty()) return {};
  if (const u64 integer = parse_integer(characters, is_const)) return {integer, {}, is_const};
  std::string name = plain_class_name(characters);
  if (name == "CUtensorMap") name = "CUtensorMap_st";
  std::string_view unscoped = name;
  if (!take_prefix(unscoped, "std::")) take_prefix(unscoped, "cuda::std::");
  for (const spelling& known : spellings) {
    if (known.name == name || known.name == unscoped) return {known.type, {}, is_const};
  }
  if (const u64 number = cuda_scalar_named({name.data(), name.size()})) {
    if (is_struct(number)) register_class(number, name, element_size(number));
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
    case CUVARARGS_FORM_LIST:
      return is_record(type) ? describe_record(type, struct_name) : "nested list";
    case CUVARARGS_FORM_JAGGED:
      if (!row_major) return fmt::format("rows of span<{}>", element);
      return fmt::format("jagged<{}>", describe_element(element_of(type), false, struct_name));
    default:
      if (element_of(type) == void_type) return "tensor";
      if ((type & any_shape) == any_shape) return fmt::format("flat<{}>", element);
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
         "{:?} is not a known type. Spell it as C does, as in \"unsigned\" or \"const float*\". "
         "A struct has no spelling here",
         spelling);
  }
  return parsed;
}

std::string without_name(std::string_view declaration) {
  std::string_view type = trimmed(declaration.substr(0, declaration.find('=')));
  const bool is_array =
      !type.empty() && type.back() == ']' && type.find('(') == std::string_view::npos;
  if (is_array) type = trimmed(type.substr(0, type.rfind('[')));
  const std::string_view word = last_word(type);
  std::string_view before = trimmed(type.substr(0, type.size() - word.size()));
  std::string_view named = before;
  take_qualifiers(named);
  if (!named.empty() && named.back() != ':' && !is_qualifier(word) && !is_integer_word(word) &&
      word != "double") {
    type = before;
  }
  return std::string{type} + (is_array ? "*" : "");
}

std::vector<std::string_view> split_items(std::string_view items) {
  std::vector<std::string_view> result;
  if (trimmed(items).empty()) return result;
  size_t begin = 0;
  i64 brackets = 0;
  i64 angles = 0;
  for (size_t at = 0; at < items.size(); ++at) {
    if (std::string_view{"([{"}.find(items[at]) != std::string_view::npos) ++brackets;
    if (std::string_view{")]}"}.find(items[at]) != std::string_view::npos) --brackets;
    if (brackets != 0) continue;
    // The demangler puts brackets round the operands of <, << and >>, and round all of a >.
    const bool follows_operand =
        at > 0 && (items[at - 1] == ')' || items[at - 1] == '<' || items.substr(at, 2) == "<<");
    const bool shifts =
        at > 0 && (items.substr(at - 1, 4) == ")>>(" || items.substr(at - 1, 3) == ">>(" ||
                   items.substr(at - 1, 3) == ")>=");
    if (items[at] == '<' && !follows_operand) ++angles;
    if (items[at] == '>' && !shifts && angles > 0) --angles;
    if (items[at] != ',' || angles != 0) continue;
    result.push_back(trimmed(items.substr(begin, at - begin)));
    begin = at + 1;
  }
  result.push_back(trimmed(items.substr(begin)));
  return result;
}

std::string_view trimmed(std::string_view characters) {
  characters.remove_prefix(std::min(characters.find_first_not_of(" \t\r\n"), characters.size()));
  return characters.substr(0, characters.find_last_not_of(" \t\r\n") + 1);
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
