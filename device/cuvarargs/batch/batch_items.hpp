// How a batch's columns become items, and how blocks find their chunks of those.
#pragma once

#include <cuda/std/type_traits>
#include <cuvarargs/reader.cuh>

namespace cuvarargs {

// A column with one pointer for each item, such as a step count or a norm: per_item<float*>.
template <typename Pointer>
struct per_item;

// A column that takes no value in `add`, and gives the functor a std::size_t: the element's index
// in its item.
struct element_index;

// The most elements that one block is given.
inline constexpr unsigned chunk_length = 4096;

namespace detail {

// What an item stores for a column. A plain pointer is an array.
template <typename Column>
struct column {
  using stored = Column;
  static constexpr bool is_array = false;
  static constexpr bool is_written = false;
  static constexpr u32 element_size = 0;  // of what it points to
};
template <typename T>
struct column<T*> {
  using stored = T*;
  static constexpr bool is_array = true;
  static constexpr bool is_written = !is_const<T>;
  static constexpr u32 element_size = sizeof(T);
};
// It counts as read, since items may well share one for atomics.
template <typename T>
struct column<per_item<T*>> : column<size_t> {
  using stored = T*;
  static constexpr u32 element_size = 1;
};
template <>
struct column<element_index> : column<size_t> {};

template <size_t Index, typename T>
struct field {
  T value;
};

// `Index` counts all the batch's columns.
template <size_t Index, typename T>
CUVARARGS_INLINE const T& value_in(const field<Index, T>& item) {
  return item.value;
}

template <typename... Fields>
struct batch_item : Fields... {
  CUVARARGS_HOST_DEVICE batch_item(const decltype(Fields::value)&... values, u32 length)
      : Fields{values}..., first_length(length) {}

  u32 first_length;  // of its first chunk
};

using long_item = cuvarargs_long_item;

// Gives every column but element_index a field.
template <size_t Index, typename Fields, typename... Columns>
struct item_builder;
template <size_t Index, typename... Fields>
struct item_builder<Index, types<Fields...>> {
  using type = batch_item<Fields...>;
};
template <size_t Index, typename... Fields, typename Column, typename... Others>
struct item_builder<Index, types<Fields...>, Column, Others...>
    : item_builder<Index + 1,
                   choose<cuda::std::is_same_v<Column, element_index>, types<Fields...>,
                          types<Fields..., field<Index, typename column<Column>::stored>>>,
                   Others...> {};
template <typename... Columns>
using item_of = typename item_builder<0, types<>, Columns...>::type;

// The items of one launch, and their further chunks.
struct item_range {
  u32 first_item;
  u32 items;
  u32 first_further_chunk;
  u32 further_chunks;
  u32 long_items_offset;  // of all the table's, in bytes
  u32 long_items;
};

struct chunk {
  u32 item;
  u32 length;
  u64 offset;
};

// The items are the table's first array, so the format puts them right behind its header. A short
// kernel is all latency, and this spares it the loads that would find them.
template <typename Item>
inline constexpr u64 items_offset =
    round_up(sizeof(cuvarargs_header), struct_array_alignment(sizeof(Item)));

template <typename Item>
CUVARARGS_INLINE const Item& item_at(const void* table, u32 index) {
  return reinterpret_cast<const Item*>(static_cast<const u8*>(table) + items_offset<Item>)[index];
}

// The chunk of a block that comes after those of the range's first chunks.
CUVARARGS_INLINE chunk further_chunk(const void* table, const item_range& range, u32 block) {
  const u32 further = range.first_further_chunk + block - range.items;
  const auto* found = reinterpret_cast<const aligned<long_item>*>(static_cast<const u8*>(table) +
                                                                  range.long_items_offset);
  CUVARARGS_UNROLL(1)
  for (u32 left = range.long_items; left > 1; left -= left / 2) {
    if (found[left / 2].record.first_further_chunk <= further) found += left / 2;
  }
  const long_item own = found->record;
  const u64 offset = (u64{further} - own.first_further_chunk + 1) * chunk_length;
  const u64 left = own.length - offset;
  return {own.item, left < chunk_length ? static_cast<u32>(left) : chunk_length, offset};
}

}  // namespace detail

// So that a column may be of a type with no portable name.
template <typename... Fields>
struct identity<detail::batch_item<Fields...>> {
  static constexpr const char* name = "cuvarargs::batch_item";
};

}  // namespace cuvarargs
