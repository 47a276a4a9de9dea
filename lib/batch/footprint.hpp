#pragma once

#include <cuvarargs/batch/table.hpp>

#include "batch/strides.hpp"

namespace cuvarargs::lib {

struct byte_range {
  u64 begin;
  u64 end;  // as `begin`, if it has none
};

// What a batch's items touch. It borrows the batch. Its columns are the arrays and the per-item
// pointers. Those count as one byte that is read, since items may well share one for atomics.
class footprint {
 public:
  struct pointer_column : cuvarargs_column {
    u32 index;  // among all the batch's
  };

  explicit footprint(const cuvarargs_items& batch);

  u32 item_count() const { return static_cast<u32>(batch_.item_count); }
  u32 column_count() const { return static_cast<u32>(columns_.size()); }
  const pointer_column& column(u32 index) const { return columns_[index]; }
  // Of all the arrays, as if each had its first type.
  u64 bytes() const { return bytes_; }

  bool is_strided(u32 item) const {
    return batch_.shape_words != 0 && detail::is_strided(ending(item));
  }

  // From the lowest byte to the highest.
  [[gnu::always_inline]] byte_range range(u32 item, const pointer_column& in) const {
    const u64 bits = field<u64>(item, in.offset);
    if (bits == 0) return {0, 0};
    if (in.kind != CUVARARGS_ARRAY_COLUMN) return {bits, bits + std::min<u64>(lengths_[item], 1)};
    if (is_strided(item)) return strided_range(item, in);
    return {address_in(bits), address_in(bits) + lengths_[item] * element_size(bits, in)};
  }

  strided_bytes elements(u32 item, const pointer_column& in) const;

  // Whether each element of one is the same element of the other.
  bool are_same(u32 item, const pointer_column& left, const pointer_column& right) const;

 private:
  template <typename T>
  T field(size_t item, size_t offset) const {
    return load<T>(static_cast<const u8*>(batch_.items) + item * item_size_ + offset);
  }
  u32 ending(u32 item) const { return field<u32>(item, batch_.format->ending_offset); }
  static u32 element_size(u64 bits, const pointer_column& in) {
    return in.sizes[(bits >> kind_shift) % CUVARARGS_MAX_MIXED_TYPES];
  }

  shape_view shape(u32 item) const;
  byte_range strided_range(u32 item, const pointer_column& in) const;

  cuvarargs_items batch_;
  size_t item_size_;
  std::vector<pointer_column> columns_;
  std::vector<u64> lengths_;
  u64 bytes_ = 0;
};

}  // namespace cuvarargs::lib
