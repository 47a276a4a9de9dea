// A class's qualified name, made the same in g++, clang, both nvcc passes and NVRTC.
#pragma once

#include <cuvarargs/format/base.hpp>
#include <cuvarargs/format/text.hpp>

// Ends in "T = <this compiler's spelling>]". It is global, since g++ leaves a function's own
// namespaces out of the spelling.
template <typename T>
CUVARARGS_HOST_DEVICE constexpr const char* cuvarargs_spelled() {
  return __PRETTY_FUNCTION__;
}

namespace cuvarargs::detail {

CUVARARGS_HOST_DEVICE constexpr text slice(text whole, size_t begin, size_t end) {
  return {whole.data() + begin, end - begin};
}

CUVARARGS_HOST_DEVICE constexpr bool starts_with(text whole, text prefix) {
  return whole.size() >= prefix.size() && slice(whole, 0, prefix.size()) == prefix;
}

// The position of `wanted`, or the size.
CUVARARGS_HOST_DEVICE constexpr size_t find(text whole, char wanted) {
  size_t at = 0;
  while (at < whole.size() && whole[at] != wanted) ++at;
  return at;
}

// The type in what cuvarargs_spelled() gave.
CUVARARGS_HOST_DEVICE constexpr text type_in(text function) {
  return slice(function, find(function, '=') + 2, function.size() - 1);
}

inline constexpr u64 empty_hash = 0xCBF29CE484222325ULL;

// FNV-1a.
CUVARARGS_HOST_DEVICE constexpr u64 hash_text(text characters, u64 hash = empty_hash) {
  for (const char character : characters) {
    hash = (hash ^ static_cast<u8>(character)) * 0x100000001B3ULL;
  }
  return hash;
}

// A namespace that compilers spell differently, or not at all. Thrust and CUB put the file's
// architectures in theirs.
CUVARARGS_HOST_DEVICE constexpr bool is_dropped_scope(text scope) {
  return scope.empty() || starts_with(scope, "__") || starts_with(scope, "THRUST_") ||
         starts_with(scope, "CUB_") || starts_with(scope, "_GLOBAL__N") || scope == "{anonymous}" ||
         scope == "(anonymous namespace)" || scope == "<unnamed>";
}

struct qualified_name {
  u64 hash = empty_hash;  // of the kept scopes and the last part, up to its template arguments
  text last;
  bool scoped = false;
  bool is_template = false;
  bool portable = true;  // false for a lambda, an unnamed type or a member of a template
};

CUVARARGS_HOST_DEVICE constexpr qualified_name parse_name(text spelling) {
  qualified_name name;
  size_t begin = 0;
  int depth = 0;
  for (size_t at = 0; at + 1 < spelling.size(); ++at) {
    const char character = spelling[at];
    if (character == '<' || character == '(') ++depth;
    if (character == '>' || character == ')') --depth;
    if (depth != 0 || character != ':' || spelling[at + 1] != ':') continue;
    const text scope = slice(spelling, begin, at);
    begin = at + 2;
    if (is_dropped_scope(scope)) continue;
    if (scope[scope.size() - 1] == ')' || starts_with(scope, "<lambda")) {
      name = {};  // clang omits the function round a local class
      continue;
    }
    name.hash = hash_text("::", hash_text(scope, name.hash));
    name.scoped = true;
    name.portable = name.portable && find(scope, '<') == scope.size();
  }
  const text whole = slice(spelling, begin, spelling.size());
  name.last = slice(whole, 0, find(whole, '<'));
  name.hash = hash_text(name.last, name.hash);
  name.is_template = name.last.size() != whole.size();
  name.portable = name.portable && !name.last.empty() && find(name.last, '(') == name.last.size();
  return name;
}

// Of a name that is given as text: from C, or by `identity`.
CUVARARGS_HOST_DEVICE constexpr u64 hash_given_name(text name) {
  return find(name, '<') == name.size() ? parse_name(name).hash : hash_text(name);
}

template <typename T>
CUVARARGS_HOST_DEVICE constexpr qualified_name name_of() {
  return parse_name(type_in(cuvarargs_spelled<T>()));
}

// A variable, so that the compiler parses each name once.
template <typename T>
inline constexpr u64 name_hash_of = name_of<T>().hash;

// Recognises a class, or any instance of a template, without including its header.
template <typename T>
CUVARARGS_HOST_DEVICE constexpr bool is_named([[maybe_unused]] text name) {
  if constexpr (__is_class(T)) {
    return name_hash_of<T> == hash_text(name);
  } else {
    return false;
  }
}

}  // namespace cuvarargs::detail
