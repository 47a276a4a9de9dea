// Keeps compiled code between processes. Any number may use it at once, and no failure of the disk
// is an error.
#pragma once

#include <vector>

#include "compile/files.hpp"

namespace cuvarargs::lib {

class disk_cache {
 public:
  using fields = std::vector<std::string>;

  // The user's own, as the environment says. Unless `is_wanted`, it holds nothing.
  explicit disk_cache(bool is_wanted);

  // Nothing unless an entry with that very key is there, whole.
  std::optional<fields> find(const std::string& key) const;
  // Then it removes the entries that were used longest ago, until it is within its limit.
  void store(const std::string& key, const fields& value) const;

 private:
  fs::path path_of(const std::string& key) const;
  void prune() const;

  fs::path folder_;  // empty if it is off
  std::uintmax_t limit_ = 0;
};

}  // namespace cuvarargs::lib
