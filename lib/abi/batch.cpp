// What the C++ headers ask about a batch.
#include <algorithm>
#include <array>
#include <cstring>
#include <cuvarargs/format/tuning.hpp>

#include "batch/item_maker.hpp"
#include "batch/overlap.hpp"
#include "launch/finished_list.hpp"
#include "types/per_thread.hpp"

using namespace cuvarargs::lib;

namespace {

// A batch whose overlaps were worked out. Each step of a loop tends to build the last step's
// batches again, with other values in the columns that are not pointers.
class known_order {
 public:
  std::vector<u32> launches;
  u64 bytes = 0;

  bool is_of(const cuvarargs_items& batch) const {
    if (items_.size() != words_of(batch) || item_size_ != batch.format->item_size ||
        !are_equal(shapes_, batch.shapes, batch.shape_words) ||
        !are_equal(columns_, batch.format->columns, batch.format->column_count) ||
        !are_equal(long_items_, batch.long_items, batch.long_item_count)) {
      return false;
    }
    const auto* given = static_cast<const u8*>(batch.items);
    for (size_t first = 0; first < items_.size(); first += mask_.size()) {
      const size_t count = std::min(mask_.size(), items_.size() - first);
      const u8* stretch = given + 8 * first;
      if (std::memcmp(stretch, &items_[first], 8 * count) == 0) continue;
      u64 differing = 0;
      for (size_t word = 0; word < count; ++word) {
        differing |= (load<u64>(stretch + 8 * word) ^ items_[first + word]) & mask_[word];
      }
      if (differing != 0) return false;
    }
    return true;
  }

  // If it throws, this is of no batch.
  void work_out(const cuvarargs_items& batch) {
    item_size_ = 0;
    const footprint touched{batch};
    launches = order_items(touched);
    bytes = touched.bytes();
    const cuvarargs_item_format& format = *batch.format;
    shapes_.assign(batch.shapes, batch.shapes + batch.shape_words);
    columns_.assign(format.columns, format.columns + format.column_count);
    long_items_.assign(batch.long_items, batch.long_items + batch.long_item_count);
    items_.resize(words_of(batch));
    std::memcpy(items_.data(), batch.items, 8 * items_.size());
    mask_.assign(std::min<size_t>(batch.item_count, 64) * format.item_size / 8, 0);
    for (size_t start = 0; start < 8 * mask_.size(); start += format.item_size) {
      u8* item = reinterpret_cast<u8*>(mask_.data()) + start;
      std::memset(item + format.ending_offset, 0xFF, sizeof(u32));
      for (u32 column = 0; column < touched.column_count(); ++column)
        std::memset(item + touched.column(column).offset, 0xFF, sizeof(u64));
    }
    item_size_ = format.item_size;
  }

 private:
  // An item with a pointer in it is whole words.
  static size_t words_of(const cuvarargs_items& batch) {
    return batch.item_count * batch.format->item_size / 8;
  }

  template <typename Record>
  static bool are_equal(const std::vector<Record>& known, const Record* given, size_t count) {
    return known.size() == count &&
           (count == 0 || std::memcmp(known.data(), given, count * sizeof(Record)) == 0);
  }

  std::vector<cuvarargs_column> columns_;
  std::vector<cuvarargs_long_item> long_items_;
  std::vector<u64> shapes_;
  std::vector<u64> items_;
  size_t item_size_ = 0;
  std::vector<u64> mask_;  // of the addresses and lengths in a stretch of items
};

// The newest comes first.
const known_order& remembered_order(const cuvarargs_items& batch) {
  auto& known = per_thread<std::array<known_order, cuvarargs::tuning::remembered_batches>>();
  auto* found = std::find_if(std::begin(known), std::end(known),
                             [&](const known_order& each) { return each.is_of(batch); });
  if (found == std::end(known)) (--found)->work_out(batch);
  std::rotate(known.begin(), found, found + 1);
  return known[0];
}

}  // namespace

cuvarargs_status cuvarargs_order_items(const cuvarargs_items* batch, const cuvarargs_u32** launches,
                                       cuvarargs_u64* bytes) {
  return guarded([&] {
    const cuvarargs_items given = read_options(batch, "batch");
    *non_null(launches, "launches") = nullptr;
    *non_null(bytes, "bytes") = 0;
    if (non_null(given.format, "batch.format")->item_alignment < alignof(void*) ||
        given.item_count == 0)
      return;
    const known_order& order = remembered_order(given);
    *bytes = order.bytes;
    if (!order.launches.empty()) *launches = order.launches.data();
  });
}

cuvarargs_status cuvarargs_require_apart(const cuvarargs_items* batch, cuvarargs_bytes memory,
                                         int is_written) {
  return guarded([&] {
    const cuvarargs_items given = read_options(batch, "batch");
    non_null(given.format, "batch.format");
    const auto begin = reinterpret_cast<u64>(memory.data);
    require_apart(footprint{given}, {begin, begin + memory.size}, is_written != 0);
  });
}

cuvarargs_status cuvarargs_make_item(const cuvarargs_item_format* format, size_t index,
                                     cuvarargs_bytes views, cuvarargs_item* item) {
  return guarded([&] {
    *non_null(item, "item") = per_thread<item_maker>().make(*non_null(format, "format"), index,
                                                            finished_list{views, "item"});
  });
}
