#pragma once

#include "batch/footprint.hpp"

namespace cuvarargs::lib {

// One column of one item, and a stretch that it lies within.
struct contested_array {
  u32 item;
  u32 column;
  byte_range stretch;
};

// Takes arrays whose ranges overlap, and parts those that only interleave, such as the columns of a
// matrix. It appends each to `parted`, with a stretch of made-up addresses from `next` on: arrays
// that share a byte have stretches that overlap.
void part_interleaved(const footprint& batch, const std::vector<contested_array>& cluster,
                      u64& next, std::vector<contested_array>& parted);

}  // namespace cuvarargs::lib
