#pragma once

#include <cuvarargs/c/abi.h>

#include <cuvarargs/format/list_view.hpp>
#include <vector>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// Turns a list of views into a batch's item. It merges dimensions, so that only an item whose
// arrays differ in their layout, or have gaps, has a shape.
class item_maker {
 public:
  // Valid until the next call.
  cuvarargs_item make(const cuvarargs_item_format& format, size_t index, const list_view& views);

  // Writes the columns of an item whose arrays have `length` elements, end to end.
  void write_dense(const cuvarargs_item_format& format, size_t index, size_t length,
                   const cuvarargs_typed_data* given, size_t count, u8* item);

 private:
  void begin(const cuvarargs_item_format& format, size_t index, size_t arguments);
  void require_optional(u32 column) const;

  // An array, or an element_index, which has no view.
  struct indexed {
    u32 column;
    elements view;
    u32 rank;
    u32 element_size;
    u64 address;  // with its kind
    i64 strides[CUVARARGS_MAX_RANK];
  };

  void take_array(u32 column, const list_view& views, located given);
  void take_value(u32 column, u64 type, const void* value, u8* item) const;
  void require_one_shape() const;
  void merge_dimensions();
  void require_no_self_overlap() const;
  void make_tiles();
  void write_shape();

  // Moves the dimension `from` to an earlier place.
  void move_dimension(u32 from, u32 to);
  // The faster part gets `extent`.
  void split_dimension(u32 dimension, i64 extent);

  template <typename... Arguments>
  [[noreturn]] void refuse(cuvarargs_status status, u32 column,
                           fmt::format_string<Arguments...> why, Arguments&&... arguments) const;

  const cuvarargs_item_format* format_ = nullptr;
  size_t index_ = 0;
  u8 device_ = 0;
  std::vector<u8> bytes_;
  std::vector<indexed> arrays_;  // the one that sets the order comes first
  u32 rank_ = 0;
  i64 extents_[CUVARARGS_MAX_RANK] = {};  // the fastest first
  std::vector<u64> shape_;
};

}  // namespace cuvarargs::lib
