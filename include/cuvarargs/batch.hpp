// Any number of tensors, as a table for one launch. apply.cuh runs over it.
#pragma once

#include <cuvarargs/reader.cuh>
#include <cuvarargs/resident.hpp>

namespace cuvarargs {

// A column with one pointer for each item, such as a step count or a norm: per_item<float*>.
template <typename Pointer>
struct per_item;

#ifndef CV_CHUNK
#define CV_CHUNK 4096
#endif
// The most elements that one block is given.
inline constexpr unsigned chunk_length = CV_CHUNK;

namespace detail {

// What an item stores for a column. A plain pointer is an array.
template <typename Column>
struct column {
  using stored = Column;
  static constexpr bool is_array = std::is_pointer_v<Column>;
};
template <typename T>
struct column<per_item<T*>> {
  using stored = T*;
  static constexpr bool is_array = false;
};

template <size_t Index, typename T>
struct field {
  T value;
};

// Block i takes the first chunk of item i, so small tensors need no search. The further chunks of
// all items are numbered on from there.
template <typename... Fields>
struct batch_item : Fields... {
  u32 first_further_chunk;
  u64 length;
};

template <typename... Columns, size_t... Indices>
batch_item<field<Indices, typename column<Columns>::stored>...> item_for(
    types<Columns...> /*columns*/, indices<Indices...> /*indices*/);
template <typename... Columns>
using item_of = decltype(item_for(types<Columns...>{}, indices_below<sizeof...(Columns)>{}));

struct chunk {
  u32 item;
  u64 offset;
};

template <typename Item>
CUVARARGS_INLINE chunk chunk_of_block(const group_range<Item>& items, u32 block) {
  const auto count = static_cast<u32>(items.size());
  if (block < count) return {block, 0};
  const u32 further = block - count;
  u32 item = 0;  // becomes the last one whose further chunks start at or before this one
  for (u32 left = count; left > 1; left -= left / 2) {
    if (items[item + left / 2].first_further_chunk <= further) item += left / 2;
  }
  return {item, (u64{further} - items[item].first_further_chunk + 1) * chunk_length};
}

}  // namespace detail

// So that a column may be of a type with no portable name.
template <typename... Fields>
struct identity<detail::batch_item<Fields...>> {
  static constexpr const char* name = "cuvarargs::batch_item";
};

// Pointer columns are device arrays of the item's length; the others are one value for each item.
// Arrays may be the same array, but may not otherwise overlap if one is written.
template <typename... Columns>
class batch {
 public:
  // If it throws, the batch is as it was.
  void add(std::size_t length, typename detail::column<Columns>::stored... values) {
    (check<Columns>(length, values), ...);
    const detail::u64 further = length == 0 ? 0 : (length - 1) / chunk_length;
    if (blocks() + further >= max_blocks) {
      detail::throw_fault(CUVARARGS_LIMIT_EXCEEDED, index(), max_blocks, blocks() + further + 1,
                          "chunks");
    }
    const auto earlier = items_.empty() ? 0 : further_chunks_;
    items_.push(detail::item_of<Columns...>{{values}..., earlier, length});
    further_chunks_ = earlier + static_cast<detail::u32>(further);
  }

  // Keeps the memory.
  void clear() { items_.clear(); }

  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  // How many blocks a launch takes.
  std::size_t blocks() const { return empty() ? 0 : size() + further_chunks_; }
  const list& items() const { return items_; }

 private:
  static constexpr detail::u64 max_blocks = (1U << 31) - 1;

  detail::u32 index() const { return static_cast<detail::u32>(size()); }

  template <typename Column, typename Stored>
  void check([[maybe_unused]] std::size_t length, [[maybe_unused]] const Stored& value) const {
    if constexpr (detail::column<Column>::is_array) {
      detail::require_data(index(), value, length, alignof(decltype(*value)));
    } else if constexpr (!std::is_pointer_v<Stored>) {
      static_assert(!detail::holds_host_address<Stored>(),
                    "cuvarargs: this column's type holds a host address");
    }
  }

  list items_;
  detail::u32 further_chunks_ = 0;
};

// A batch on the device, to be applied many times.
template <typename... Columns>
class resident_batch {
 public:
  resident_batch(resident items, std::size_t blocks) : items_(std::move(items)), blocks_(blocks) {}

  std::size_t blocks() const { return blocks_; }
  const resident& items() const { return items_; }

 private:
  resident items_;
  std::size_t blocks_;
};

template <typename... Columns>
static resident_batch<Columns...> upload(const batch<Columns...>& tensors,
                                         cudaStream_t stream = nullptr) {
  return {cuvarargs::upload(tensors.items(), stream), tensors.blocks()};
}

}  // namespace cuvarargs
