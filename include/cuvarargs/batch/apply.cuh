// One launch over all the tensors of a batch.
#pragma once

#include <cuvarargs/batch/batch.hpp>
#include <cuvarargs/batch/elementwise.cuh>
#include <cuvarargs/launch/launch.hpp>

namespace cuvarargs {
namespace detail {

template <typename Column, size_t Index, typename Item>
__device__ decltype(auto) chunk_argument([[maybe_unused]] const Item& item,
                                         [[maybe_unused]] chunk at) {
  if constexpr (column<Column>::is_array) {
    return cuda::std::span<std::remove_pointer_t<Column>>(value_in<Index>(item) + at.offset,
                                                          at.length);
  } else if constexpr (std::is_same_v<Column, element_index>) {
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

template <u32 MostThreads, typename Function, size_t TableBytes, typename... Columns>
static __global__ void __launch_bounds__(MostThreads)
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

template <typename Batch>
inline constexpr bool is_kept =
    std::is_same_v<decltype(std::declval<Batch>().table()), const resident&>;

// `table` is a list or a resident.
template <u32 MostThreads, typename Batch, typename... Columns, typename Function, typename Table>
static void launch_chunks(const Function& function, item_range range, const Table& table,
                          u32 threads, cudaStream_t stream) {
  if (range.items == 0) return;
  // Leaves room for the functor, however it is aligned, and the range.
  constexpr size_t table_bytes =
      is_kept<Batch> ? 0
                     : max_parameter_bytes -
                           round_up(sizeof(Function) + alignof(Function) + 2 * sizeof range, 256);
  void (*kernel)(Function, item_range, table_parameter<table_bytes, item_of<Columns...>>) =
      run_chunks<MostThreads, Function, table_bytes, Columns...>;
  cuvarargs::launch(kernel, {range.items + range.further_chunks, threads, 0, stream}, function,
                    range, table);
}

// Calls launch_range(range, table) for each launch that the items' overlaps call for.
template <typename Batch, typename LaunchRange>
static void launch_in_order(const Batch& tensors, cudaStream_t stream,
                            const LaunchRange& launch_range) {
  const launch_plan& plan = tensors.plan();
  if (plan.refusal) throw error{*plan.refusal};
  if (plan.launches.empty()) return launch_range(tensors.all(), tensors.table());
  const auto launch_each = [&](const resident& table) {
    for (const item_range range : plan.launches) launch_range(range, table);
  };
  if constexpr (!is_kept<Batch>) {
    launch_each(cuvarargs::upload(tensors.reordered_table(), stream));
  } else {
    launch_each(tensors.reordered_table());
  }
}

}  // namespace detail

// In each of these three, `Batch` is batch or resident_batch.

// Does what a loop over the items and their elements would: calls function(columns...) with a
// reference into each array. An item that overlaps an earlier one goes to a later launch, if either
// writes there. Refuses an item in which a written column overlaps another and is not the same
// array.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply(const Function& function, const Batch<Columns...>& tensors,
                  cudaStream_t stream = nullptr) {
  using body = detail::in_place<Function, Columns...>;
  const body each{
      {function},
      tensors.plan().elements * body::bytes_per_element >= tuning::least_prefetched_bytes};
  detail::launch_in_order(tensors, stream, [&](detail::item_range range, const auto& table) {
    constexpr unsigned most = tuning::in_place_threads_in_small_grid;
    const bool is_small = range.items + range.further_chunks <= tuning::blocks_in_small_grid;
    detail::launch_chunks<most, Batch<Columns...>, Columns...>(
        each, range, table, is_small ? most : tuning::in_place_threads, stream);
  });
}

// The same, but the functor may get copies of the elements, and each written column is stored
// whole. That allows loads of 16 bytes, and is up to twice as fast on narrow elements.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply_on_copies(const Function& function, const Batch<Columns...>& tensors,
                            cudaStream_t stream = nullptr) {
  const detail::on_copies<Function, Columns...> each{{function}};
  detail::launch_in_order(tensors, stream, [&](detail::item_range range, const auto& table) {
    detail::launch_chunks<chunk_threads, Batch<Columns...>, Columns...>(each, range, table,
                                                                        chunk_threads, stream);
  });
}

// Every thread of a block calls function(item, offset, columns...) once, with a span of at most
// chunk_length elements for each array. An empty item gets one call, with empty spans. It is one
// launch, whatever overlaps.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply_chunks(const Function& function, const Batch<Columns...>& tensors,
                         cudaStream_t stream = nullptr) {
  detail::launch_chunks<chunk_threads, Batch<Columns...>, Columns...>(
      function, tensors.all(), tensors.table(), chunk_threads, stream);
}

}  // namespace cuvarargs
