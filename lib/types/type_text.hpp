// Types as people spell them, both ways.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// `struct_name` is for a struct that the program never pushed, and so never registered.
std::string describe_type(u64 type, std::string_view struct_name = {});

// A type as C or the demangler spells it.
struct spelled_type {
  u64 type = 0;  // 0 if it cannot be worked out; for a class, only its pointers are right
  std::string class_name;
  bool is_const = false;
};
spelled_type parse_type(std::string_view spelling);

// As parse_type, but it must be a number, or a pointer to a number or to void.
spelled_type parse_plain_type(std::string_view spelling);

// "const float* __restrict__ x" without its name or default value. An array becomes a pointer.
std::string without_name(std::string_view declaration);

// Splits at the commas outside brackets, and trims. Blank text has no items.
std::vector<std::string_view> split_items(std::string_view items);

std::string_view trimmed(std::string_view characters);
// Each removes the affix, and spaces beside it, if it is there.
bool take_prefix(std::string_view& characters, std::string_view prefix);
bool take_suffix(std::string_view& characters, std::string_view suffix);

}  // namespace cuvarargs::lib
