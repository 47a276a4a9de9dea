// A batch as its kernels get it, whatever its columns, and how blocks find their chunks in that.
// It is a list of three arrays: the items, the long items and the shapes.
#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/format/type_rules.hpp>

namespace cuvarargs {

// The most elements that one block is given.
inline constexpr unsigned chunk_length = 4096;
// The threads of each block of apply_on_copies, apply_chunks and the reductions.
inline constexpr unsigned chunk_threads = 128;

namespace detail {

using long_item = cuvarargs_long_item;

// An item ends in a u32: the length of its first chunk, and above that 0, or 1 + the place of its
// shape, in pairs of words.
inline constexpr u32 length_bits = 13;
inline constexpr u32 most_shape_words = 2 * ((1U << (32 - length_bits)) - 1);
CUVARARGS_INLINE constexpr u32 ending_for(u64 length, u64 shape = 0) {
  return static_cast<u32>((length < chunk_length ? length : chunk_length) | shape << length_bits);
}
CUVARARGS_INLINE constexpr u32 first_length(u32 ending) { return ending % (1U << length_bits); }
CUVARARGS_INLINE constexpr bool is_strided(u32 ending) { return ending >> length_bits != 0; }
CUVARARGS_INLINE constexpr u32 shape_place(u32 ending) { return 2 * ((ending >> length_bits) - 1); }

// A mixed array's address has the number of its type in its top byte.
inline constexpr u32 kind_shift = 56;
CUVARARGS_INLINE constexpr u64 address_in(u64 bits) { return bits % (1ULL << kind_shift); }

// The shape of an item whose elements do not lie end to end in every array: its rank, and then for
// each dimension, the fastest first, its extent, (2^64 - 1) / extent, and a step for each column.
// With q(0) an element's number and q(d + 1) = q(d) / extent(d), the element lies at the sum of
// q(d) * step(d), in bytes; or has that index, for an element_index.
struct shape_view {
  const u64* words;
  u32 columns;

  CUVARARGS_INLINE u32 rank() const { return static_cast<u32>(words[0]); }
  CUVARARGS_INLINE u64 extent(u32 dimension) const { return of(dimension)[0]; }
  CUVARARGS_INLINE u64 reciprocal(u32 dimension) const { return of(dimension)[1]; }
  CUVARARGS_INLINE u64 step(u32 dimension, u32 column) const { return of(dimension)[2 + column]; }
  CUVARARGS_INLINE const u64* of(u32 dimension) const {
    return words + 1 + size_t{dimension} * (2 + columns);
  }
};

// The items of one launch, and their further chunks.
struct item_range {
  u32 first_item;
  u32 items;
  u32 first_further_chunk;
  u32 further_chunks;
  u32 long_items_offset;  // of all the table's, in bytes
  u32 long_items;
  u32 shapes_offset;
  u32 prefetches;
  float long_items_per_chunk;  // of all the table's further chunks
  u32 most_chunks;             // of any of the table's items

  CUVARARGS_INLINE u32 blocks() const { return items + further_chunks; }
};

struct chunk {
  u32 item;
  u32 length;
  u64 offset;
  u32 long_item;  // its item's place among those, unless it is the first chunk
};

// The items are the table's first array, so the format puts them right behind its header. A short
// kernel is all latency, and this spares it the loads that would find them.
CUVARARGS_INLINE constexpr u32 items_offset(u32 item_size) {
  return static_cast<u32>(round_up(sizeof(cuvarargs_header), struct_array_alignment(item_size)));
}

template <typename Item>
CUVARARGS_INLINE const Item& item_at(const void* table, u32 index) {
  constexpr u32 offset = items_offset(sizeof(Item));
  return reinterpret_cast<const Item*>(static_cast<const u8*>(table) + offset)[index];
}

CUVARARGS_INLINE const aligned<long_item>* long_items_of(const void* table,
                                                         const item_range& range) {
  return reinterpret_cast<const aligned<long_item>*>(static_cast<const u8*>(table) +
                                                     range.long_items_offset);
}

// The chunk of a block that comes after those of the range's first chunks.
CUVARARGS_INLINE chunk further_chunk(const void* table, const item_range& range, u32 block) {
  const u32 further = range.first_further_chunk + block - range.items;
  const aligned<long_item>* all = long_items_of(table, range);
  // Where the items are of one length, this guess spares the search's loads.
  auto found = static_cast<u32>((static_cast<float>(further) + 0.5F) * range.long_items_per_chunk);
  found = found < range.long_items ? found : 0;
  long_item own = all[found].record;
  if (further - own.first_further_chunk >= (own.length - 1) / chunk_length) {
    found = 0;
    CUVARARGS_UNROLL(1)
    for (u32 left = range.long_items; left > 1; left -= left / 2) {
      if (all[found + left / 2].record.first_further_chunk <= further) found += left / 2;
    }
    own = all[found].record;
  }
  const u64 offset = (u64{further} - own.first_further_chunk + 1) * chunk_length;
  const u64 left = own.length - offset;
  return {own.item, left < chunk_length ? static_cast<u32>(left) : chunk_length, offset, found};
}

// What a reduction has of some elements, of which there may be none. A small one takes one load.
template <typename T>
struct alignas(sizeof(T) == 4 || sizeof(T) == 8 ? 2 * sizeof(T) : alignof(T)) partial {
  T value;
  // Padding would take a register for each byte.
  choose<sizeof(T) == 4, u32, choose<sizeof(T) == 8, u64, bool>> is_present;
};

// How many add up a result of so many chunks. It fixes their order, and so the result's bits.
CUVARARGS_INLINE constexpr u32 finishing_threads(bool is_each, u32 chunks = ~0U) {
  const u32 most = is_each ? tuning::finishing_threads_for_each : tuning::finishing_threads;
  const u64 wanted = round_up(chunks / tuning::chunks_for_each_finishing_thread + 1, 32);
  return wanted < most ? static_cast<u32>(wanted) : most;
}

// A reduction's scratch memory has the long items, and then a partial for each block.
CUVARARGS_INLINE constexpr size_t partials_offset(u32 long_items) {
  return round_up(sizeof(long_item) * long_items, CUVARARGS_MAX_ALIGNMENT);
}

}  // namespace detail
}  // namespace cuvarargs
