// The kernel over a batch: each block gives a body one chunk of one item.
#pragma once

#include <cuvarargs/batch/elementwise.cuh>
#include <cuvarargs/reader.cuh>

namespace cuvarargs::detail {

template <typename Columns>
struct item_for;
template <typename... Columns>
struct item_for<types<Columns...>> {
  using type = item_of<Columns...>;
};

// It leaves room for the kernel's other parameters, however `Functor` is aligned. What it declares
// has launch check the table's types, which item_at does not. A tensor stands for the batch's
// device.
template <typename Functor, bool IsKept, typename Item>
using table_parameter = basic_varargs<
    IsKept ? 0
           : max_parameter_bytes -
                 round_up(sizeof(Functor) + alignof(Functor) + 3 * sizeof(item_range), 256),
    once<cuda::std::span<const Item>, cuda::std::span<const long_item>, cuda::std::span<const u64>>,
    tensor>;

template <typename Table>
__device__ const u8* bytes_of_table(const Table& table) {
  return table.envelope.address != 0 ? to_pointer(table.envelope.address)
                                     : reinterpret_cast<const u8*>(&table.envelope.header);
}

// A small item is copied, through the constant cache if it can be. A large one stays where it is,
// as a copy would fill the registers.
template <typename Item, typename Table,
          bool IsSmall = (sizeof(Item) <= tuning::largest_copied_item)>
__device__ choose<IsSmall, Item, const Item&> fetch_item(const Table& table, u32 index) {
  if (table.envelope.address != 0) return item_at<Item>(to_pointer(table.envelope.address), index);
  if constexpr (IsSmall) {
    Item item = item_at<Item>(&table.envelope.header, index);
    keep_address_space(item.ending);
    return item;
  } else {
    return item_at<Item>(&table.envelope.header, index);
  }
}

template <typename Column, size_t Index, typename Item>
__device__ part<Column> part_of([[maybe_unused]] const Item& item, u64 skipped) {
  auto made = [&] {
    if constexpr (column<Column>::kind == CUVARARGS_INDEX_COLUMN) {
      return part<Column>{};
    } else {
      return part<Column>{value_in<Index>(item)};
    }
  }();
  made.skip(skipped);
  return made;
}

// Calls body.dense or body.strided, and then done(chunk). `Seen` are the columns as the body has
// them.
template <typename Item, typename Body, typename Table, typename Done, typename... Seen,
          size_t... Indices>
__device__ void run_chunk(Body& body, const item_range& range, const Table& table, const Done& done,
                          types<Seen...> /*columns*/, indices<Indices...> /*indices*/) {
  // A small dense tensor's block has its own call, and so jumps over no code: a short kernel waits
  // for every line of instructions that it fetches.
  chunk at{range.first_item + blockIdx.x, 0, 0, 0};
  if (!placed_later(blockIdx.x >= range.items)) {
    const auto& item = fetch_item<Item>(table, at.item);
    at.length = first_length(item.ending);
    if (!placed_later(is_strided(item.ending))) {
      body.dense(range, at, part_of<Seen, Indices>(item, 0)...);
      return done(at);
    }
  } else {
    at = further_chunk(bytes_of_table(table), range, blockIdx.x);
  }
  const auto& item = fetch_item<Item>(table, at.item);
  if constexpr (Body::takes_strides) {
    if (placed_later(is_strided(item.ending))) {
      __shared__ strided_chunk<sizeof...(Seen)> layout;
      const auto* shapes =
          reinterpret_cast<const u64*>(bytes_of_table(table) + range.shapes_offset);
      layout.set({shapes + shape_place(item.ending), sizeof...(Seen)}, at.offset);
      // Keeping the item meanwhile would take registers from every block.
      const auto& again = fetch_item<Item>(table, at.item);
      body.strided(layout, at.length, part_of<Seen, Indices>(again, 0)...);
      return done(at);
    }
  }
  body.dense(range, at, part_of<Seen, Indices>(item, at.offset)...);
  done(at);
}

template <typename Item, typename Body, typename Table, typename Done, typename... Seen>
__device__ void run_chunk(Body& body, const item_range& range, const Table& table, const Done& done,
                          types<Seen...> columns) {
  run_chunk<Item>(body, range, table, done, columns, indices_below<sizeof...(Seen)>{});
}

// As CUVARARGS_LOCAL, which CUDA 12 does not take on a kernel.
#ifndef __CUDACC_RTC__
#pragma GCC visibility push(hidden)
#endif
template <typename Body, typename Item, typename Table>
__global__ void __launch_bounds__(Body::most_threads)
    run_chunks(Body body, item_range range, const __grid_constant__ Table table) {
  run_chunk<Item>(body, range, table, [](const chunk& /*at*/) {}, typename Body::columns{});
}
#ifndef __CUDACC_RTC__
#pragma GCC visibility pop
#endif

}  // namespace cuvarargs::detail
