// One launch over all the tensors of a batch.
#pragma once

#include <cuvarargs/detail/elementwise.cuh>
#include <cuvarargs/launch.hpp>

namespace cuvarargs {
namespace detail {

template <typename Column, typename Stored>
__device__ decltype(auto) chunk_argument(const Stored& value, [[maybe_unused]] u64 offset,
                                         [[maybe_unused]] size_t length) {
  if constexpr (column<Column>::is_array) {
    return cuda::std::span<std::remove_pointer_t<Stored>>(value + offset, length);
  } else {
    return value;
  }
}

template <typename... Columns, typename Function, typename... Fields>
__device__ void call_on_chunk(Function& function, chunk at, const batch_item<Fields...>& item) {
  function(
      size_t{at.item}, static_cast<size_t>(at.offset),
      chunk_argument<Columns>(static_cast<const Fields&>(item).value, at.offset, at.length)...);
}

// The declared group has launch check the table's types, which item_at does not.
template <size_t Bytes, typename Item>
using table_parameter =
    basic_varargs<Bytes, cuda::std::span<const Item>, cuda::std::span<const long_item>>;

// A small item is copied, through the constant cache if it can be. A large one stays where it is,
// as a copy would fill the registers.
template <size_t Bytes, typename Item, bool IsSmall = (sizeof(Item) <= 64)>
__device__ std::conditional_t<IsSmall, Item, const Item&> fetch_item(
    const table_parameter<Bytes, Item>& table, u32 index) {
  if (table.envelope.address != 0) return item_at<Item>(to_pointer(table.envelope.address), index);
  if constexpr (IsSmall) {
    Item item = item_at<Item>(&table.envelope.header, index);
    keep_address_space(item.first_length);
    return item;
  } else {
    return item_at<Item>(&table.envelope.header, index);
  }
}

template <typename Function, size_t TableBytes, typename... Columns>
static __global__ void __launch_bounds__(chunk_threads)
    run_chunks(Function function, u32 items,
               const __grid_constant__ table_parameter<TableBytes, item_of<Columns...>> table) {
  // Each branch has its own call, so that a small tensor's block jumps over no code: a short kernel
  // waits for every line of instructions that it fetches.
  if (placed_later(blockIdx.x >= items)) {
    const chunk at = further_chunk<item_of<Columns...>>(varargs_reader{table}, blockIdx.x - items);
    call_on_chunk<Columns...>(function, at, fetch_item(table, at.item));
  } else {
    const auto& item = fetch_item(table, blockIdx.x);
    call_on_chunk<Columns...>(function, {blockIdx.x, item.first_length, 0}, item);
  }
}

}  // namespace detail

// Every thread of a block calls function(item, offset, columns...) once, with a span of at most
// chunk_length elements for each array. An empty item gets one call, with empty spans.
// `Batch` is batch or resident_batch.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply_chunks(const Function& function, const Batch<Columns...>& tensors,
                         cudaStream_t stream = nullptr) {
  if (tensors.blocks() == 0) return;
  // Leaves room for the functor, however it is aligned, and the count.
  constexpr std::size_t table_bytes =
      max_parameter_bytes - detail::round_up(sizeof(Function) + alignof(Function) + 8, 256);
  void (*kernel)(Function, detail::u32,
                 detail::table_parameter<table_bytes, detail::item_of<Columns...>>) =
      detail::run_chunks<Function, table_bytes, Columns...>;
  cuvarargs::launch(kernel, {static_cast<unsigned>(tensors.blocks()), chunk_threads, 0, stream},
                    function, static_cast<detail::u32>(tensors.size()), tensors.table());
}

// Calls function(columns...) once for each element, with a reference for each array.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply(const Function& function, const Batch<Columns...>& tensors,
                  cudaStream_t stream = nullptr) {
  cuvarargs::apply_chunks(detail::elementwise<Function, Columns...>{function}, tensors, stream);
}

}  // namespace cuvarargs
