// A kernel's parameter types, from its C++ name or from what the caller states.
#pragma once

#include <atomic>
#include <deque>

#include "text/type_text.hpp"

namespace cuvarargs::lib {

class parameter_type {
 public:
  explicit parameter_type(std::string_view spelling);

  const std::string& spelling() const { return spelling_; }
  u64 type() const { return parsed_.type; }
  bool is_span() const { return is_span_; }
  bool is_varargs() const;
  // Whether the spelling alone gives the size.
  bool has_known_size() const;

  // True unless `found` is certainly wrong.
  bool accepts(u64 found) const;

 private:
  bool names_class(u64 found) const;

  std::string spelling_;
  spelled_type parsed_;
  bool is_span_ = false;
  mutable std::atomic<u64> last_class_{0};
};

struct signature {
  enum class origin : u8 { unknown, name, stated };

  std::string key;
  origin from = origin::unknown;
  std::deque<parameter_type> parameters;

  // Parses each text once, and keeps it for good. A name says the same whichever module it is in,
  // so no unload can make this stale.
  static const signature& of(const char* text, origin from);
};

// "scale(float*, int, float)"; for an extern "C" kernel, its name.
std::string display_name(const char* kernel_name);

}  // namespace cuvarargs::lib
