// The kernel over a batch: each block calls a functor on one chunk of one item.
#pragma once

#include <cuvarargs/batch/batch_items.hpp>

namespace cuvarargs::detail {

template <typename Column, size_t Index, typename Item>
__device__ decltype(auto) chunk_argument([[maybe_unused]] const Item& item,
                                         [[maybe_unused]] chunk at) {
  if constexpr (column<Column>::is_array) {
    return cuda::std::span<cuda::std::remove_pointer_t<Column>>(value_in<Index>(item) + at.offset,
                                                                at.length);
  } else if constexpr (cuda::std::is_same_v<Column, element_index>) {
    return static_cast<size_t>(at.offset);
  } else {
    return value_in<Index>(item);
  }
}

template <typename... Columns, typename Function, typename Item, size_t... Indices>
__device__ void call_on_chunk(Function& function, chunk at, const Item& item,
                              indices<Indices...> /*indices*/) {
  function(size_t{at.item}, static_cast<size_t>(at.offset),
           chunk_argument<Columns, Indices>(item, at)...);
}

// The declared group has launch check the table's types, which item_at does not.
template <size_t Bytes, typename Item>
using table_parameter =
    basic_varargs<Bytes, cuda::std::span<const Item>, cuda::std::span<const long_item>>;

// A small item is copied, through the constant cache if it can be. A large one stays where it is,
// as a copy would fill the registers.
template <size_t Bytes, typename Item, bool IsSmall = (sizeof(Item) <= 64)>
__device__ choose<IsSmall, Item, const Item&> fetch_item(const table_parameter<Bytes, Item>& table,
                                                         u32 index) {
  if (table.envelope.address != 0) return item_at<Item>(to_pointer(table.envelope.address), index);
  if constexpr (IsSmall) {
    Item item = item_at<Item>(&table.envelope.header, index);
    keep_address_space(item.first_length);
    return item;
  } else {
    return item_at<Item>(&table.envelope.header, index);
  }
}

// As CUVARARGS_LOCAL, which CUDA 12 does not take on a kernel.
#ifndef __CUDACC_RTC__
#pragma GCC visibility push(hidden)
#endif
template <u32 MostThreads, typename Function, size_t TableBytes, typename... Columns>
__global__ void __launch_bounds__(MostThreads)
    run_chunks(Function function, item_range range,
               const __grid_constant__ table_parameter<TableBytes, item_of<Columns...>> table) {
  constexpr indices_below<sizeof...(Columns)> columns{};
  // Each branch has its own call, so that a small tensor's block jumps over no code: a short kernel
  // waits for every line of instructions that it fetches.
  if (placed_later(blockIdx.x >= range.items)) {
    const u64 address = table.envelope.address;
    const chunk at = further_chunk(
        address != 0 ? static_cast<const void*>(to_pointer(address)) : &table.envelope.header,
        range, blockIdx.x);
    call_on_chunk<Columns...>(function, at, fetch_item(table, at.item), columns);
  } else {
    const u32 index = range.first_item + blockIdx.x;
    const auto& item = fetch_item(table, index);
    call_on_chunk<Columns...>(function, {index, item.first_length, 0}, item, columns);
  }
}
#ifndef __CUDACC_RTC__
#pragma GCC visibility pop
#endif

}  // namespace cuvarargs::detail
