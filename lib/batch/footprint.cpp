#include "batch/footprint.hpp"

#include <numeric>

namespace cuvarargs::lib {
namespace {

// Calls use(axis) for each dimension of a column.
template <typename Use>
void for_each_axis(shape_view shape, u32 column, const Use& use) {
  u64 passed = 0;
  for (u32 dimension = 0; dimension < shape.rank(); ++dimension) {
    const u64 stride = shape.step(dimension, column) + passed;
    use(axis{static_cast<i64>(shape.extent(dimension)), static_cast<i64>(stride)});
    passed = stride * shape.extent(dimension);
  }
}

}  // namespace

footprint::footprint(const cuvarargs_items& batch)
    : batch_(batch), item_size_(batch.format->item_size), lengths_(batch.item_count) {
  for (u32 item = 0; item < lengths_.size(); ++item) lengths_[item] = first_length(ending(item));
  for (size_t each = 0; each < batch.long_item_count; ++each) {
    lengths_.at(batch.long_items[each].item) = batch.long_items[each].length;
  }
  const u64 elements = std::accumulate(lengths_.begin(), lengths_.end(), u64{0});
  for (u32 index = 0; index < batch.format->column_count; ++index) {
    const cuvarargs_column& each = batch.format->columns[index];
    if (each.kind == CUVARARGS_ARRAY_COLUMN) bytes_ += elements * each.sizes[0];
    if (each.kind == CUVARARGS_ARRAY_COLUMN || each.kind == CUVARARGS_PER_ITEM_COLUMN)
      columns_.push_back({each, index});
  }
}

shape_view footprint::shape(u32 item) const {
  return {batch_.shapes + shape_place(ending(item)), static_cast<u32>(batch_.format->column_count)};
}

byte_range footprint::strided_range(u32 item, const pointer_column& in) const {
  const u64 bits = field<u64>(item, in.offset);
  byte_range found{address_in(bits), address_in(bits) + element_size(bits, in)};
  for_each_axis(shape(item), in.index, [&](axis each) {
    (each.stride < 0 ? found.begin : found.end) +=
        static_cast<u64>((each.extent - 1) * each.stride);
  });
  return found;
}

strided_bytes footprint::elements(u32 item, const pointer_column& in) const {
  if (in.kind != CUVARARGS_ARRAY_COLUMN) return {range(item, in).begin, 1, {}};
  const u64 bits = field<u64>(item, in.offset);
  const u32 size = element_size(bits, in);
  std::vector<axis> axes;
  if (is_strided(item)) {
    for_each_axis(shape(item), in.index, [&](axis each) { axes.push_back(each); });
  } else {
    axes.push_back({static_cast<i64>(lengths_[item]), size});
  }
  return {address_in(bits), size, std::move(axes)};
}

bool footprint::are_same(u32 item, const pointer_column& left, const pointer_column& right) const {
  const byte_range own = range(item, left);
  const byte_range other = range(item, right);
  bool is_same = own.begin == other.begin && own.end == other.end;
  for (u32 dimension = 0; is_same && is_strided(item) && dimension < shape(item).rank();
       ++dimension)
    is_same = shape(item).step(dimension, left.index) == shape(item).step(dimension, right.index);
  return is_same;
}

}  // namespace cuvarargs::lib
