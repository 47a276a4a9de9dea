// Where the elements of strided arrays lie.
#pragma once

#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

struct axis {
  i64 extent;
  i64 stride;  // in bytes
};

// With positive strides, the longest first.
struct strided_bytes {
  u64 begin;
  u32 element_size;
  std::vector<axis> axes;

  // From an array's first element, with strides of any sign.
  strided_bytes(u64 first, u32 size, std::vector<axis> given);

  u64 end() const;
};

// Each is true also if that is too hard to rule out.
bool overlaps_itself(const strided_bytes& array);
bool overlap(const strided_bytes& left, const strided_bytes& right);

}  // namespace cuvarargs::lib
