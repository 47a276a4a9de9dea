// Puts the items of a batch into launches, so that together they do what a loop over them would.
#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// What a batch's items touch. It borrows the batch.
class footprint {
 public:
  explicit footprint(const cuvarargs_items& batch);

  u32 item_count() const { return static_cast<u32>(batch_.item_count); }
  u32 column_count() const { return static_cast<u32>(batch_.column_count); }
  const cuvarargs_column& column(u32 index) const { return batch_.columns[index]; }
  u64 elements() const { return elements_; }

  u64 address(u32 item, const cuvarargs_column& in) const { return field<u64>(item, in.offset); }
  // 0 for a null pointer.
  u64 bytes(u32 item, const cuvarargs_column& in) const {
    const u64 length = in.is_per_item != 0 ? std::min<u64>(lengths_[item], 1) : lengths_[item];
    return address(item, in) == 0 ? 0 : length * in.element_size;
  }

 private:
  template <typename T>
  T field(size_t item, size_t offset) const {
    return load<T>(static_cast<const u8*>(batch_.items) + item * batch_.item_size + offset);
  }

  cuvarargs_items batch_;
  std::vector<u64> lengths_;
  u64 elements_ = 0;
};

// For each item, the number of its launch: later than that of any earlier item that writes what it
// touches, or touches what it writes. Empty if one launch serves. Throws if a written column
// overlaps another of the same item, and is not the same array.
// Linear in the items, and n log n in those that overlap.
std::vector<u32> order_items(const footprint& batch);

}  // namespace cuvarargs::lib
