// A kernel's parameter types, from its C++ name or from what the caller states.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <cuvarargs/format/type_bits.hpp>
#include <deque>
#include <memory>

#include "types/declared_types.hpp"
#include "types/type_text.hpp"

namespace cuvarargs::lib {

class parameter_type {
 public:
  // `may_be_unresolved` says that its template arguments may be expressions, as in tile<(2)*(4)>.
  parameter_type(std::string_view spelling, bool may_be_unresolved);

  const std::string& spelling() const { return spelling_; }
  const std::string& class_name() const { return parsed_.class_name; }
  u64 type() const { return parsed_.type; }
  bool is_span() const { return is_span_; }
  bool is_varargs() const { return is_varargs_ || never_spills_; }
  bool never_spills() const { return never_spills_; }
  // Of a varargs.
  const declared_types& declared() const { return declared_; }
  // Whether the spelling alone gives the size.
  bool has_known_size() const {
    return parsed_.type != 0 &&
           (is_span_ || is_pointer(parsed_.type) || parsed_.class_name.empty());
  }

  // True unless `found` is certainly wrong.
  bool accepts(u64 found) const { return found == parsed_.type || accepts_other(found); }

 private:
  bool accepts_other(u64 found) const;
  bool names_class(u64 found) const;

  std::string spelling_;
  spelled_type parsed_;
  bool is_span_ = false;
  bool is_varargs_;
  bool never_spills_;
  bool is_unresolved_;
  declared_types declared_;
  mutable std::atomic<u64> last_class_{0};
};

struct signature {
  enum class origin : u8 { unknown, name, stated, mangled_types, function_type };

  // What it was parsed from.
  origin source = origin::unknown;
  std::vector<std::string> texts;
  // How far it can be trusted: mangled types and a function's type count as a name.
  origin from = origin::unknown;
  std::deque<parameter_type> parameters;
  // Each one's type, or 0 where its spelling does not give that.
  std::vector<u64> spelled_types;
  // For each parameter of a C++ name, the value type that needs no further check, or none.
  std::vector<u64> exact_types;

  bool ends_in_list() const { return !parameters.empty() && parameters.back().is_varargs(); }

  // A T* counts as a const T*.
  bool is_exactly(size_t index, u64 found) const {
    return index < exact_types.size() &&
           (exact_types[index] == found || exact_types[index] == (found | CUVARARGS_POINTEE_CONST));
  }

  // Whether every kernel of this name has the same offsets and sizes, on every GPU.
  bool fixes_layout() const {
    return from == origin::name &&
           std::all_of(parameters.begin(), parameters.end(), [](const parameter_type& each) {
             return each.is_varargs() || (each.has_known_size() && value_size(each.type()) <= 16);
           });
  }

  bool was_parsed_from(const char* const* given, origin kind) const {
    for (const std::string& text : texts) {
      if (*given == nullptr || std::strcmp(text.c_str(), *given) != 0) return false;
      ++given;
    }
    return kind == source && *given == nullptr;
  }

  static std::unique_ptr<signature> parse(std::vector<std::string> texts, origin kind);
  static const signature& unknown();
  // `given` ends in a null; only mangled types are more than one text.
  // Parses each once, and keeps it for good. A name says the same whichever module it is in,
  // so no unload can make this stale.
  static const signature& of(const char* const* given, origin kind);
};

// "scale(float*, int, float)"; for an extern "C" kernel, its name.
std::string display_name(const char* kernel_name);

}  // namespace cuvarargs::lib
