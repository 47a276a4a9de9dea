// Puts the items of a batch into launches, so that together they do what a loop over them would.
#pragma once

#include "batch/footprint.hpp"

namespace cuvarargs::lib {

// For each item, the number of its launch: later than that of any earlier item that writes what it
// touches, or touches what it writes. Empty if one launch serves. Throws if a written column
// overlaps another of the same item, and is not the same array.
// Linear in the items, and n log n in those that overlap.
std::vector<u32> order_items(const footprint& batch);

// Throws if an item's array or per-item pointer meets `memory`, and either is written.
void require_apart(const footprint& batch, byte_range memory, bool is_written);

}  // namespace cuvarargs::lib
