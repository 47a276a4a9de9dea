#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// A list's count, types and names, and which of its views it holds itself. Of a list, this reads
// nothing that comes before the entries.
class layout {
 public:
  // Whether a kernel may be compiled for the list.
  static bool is_small(const cuvarargs_header& list);

  explicit layout(const list_view& list);

  bool is_of(const list_view& list) const;

  // What the kernel is compiled with: a known_layout and its tables.
  const std::vector<u64>& image() const { return image_; }
  const cuvarargs_header& known_header() const {
    return *reinterpret_cast<const cuvarargs_header*>(image_.data());
  }

 private:
  struct reference {
    u32 offset;  // from the entries
    u64 flags;
  };

  void make_image(const list_view& list, u32 values_start);

  cuvarargs_header header_;
  std::vector<u32> tables_;  // the entries, runs and names
  std::vector<u32> moving_;  // ones where that has an offset, which a longer payload moves
  std::vector<reference> references_;
  std::vector<u64> image_;
};

}  // namespace cuvarargs::lib
