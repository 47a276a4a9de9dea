// One launch over all the tensors of a batch.
#pragma once

#include <cuvarargs/batch/batch.hpp>
#include <cuvarargs/batch/elementwise.cuh>
#include <cuvarargs/batch/run_chunks.cuh>
#include <cuvarargs/launch/gather.hpp>
#include <cuvarargs/launch/launch.hpp>

namespace cuvarargs {
namespace detail {

template <typename Batch>
inline constexpr bool is_kept =
    std::is_same_v<decltype(std::declval<Batch>().table()), const resident&>;

// `table` is a list or a resident.
template <u32 MostThreads, typename Batch, typename... Columns, typename Function, typename Table>
CUVARARGS_LOCAL void launch_chunks(const Function& function, item_range range, const Table& table,
                                   u32 threads, any_stream stream) {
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
CUVARARGS_LOCAL void launch_in_order(const Batch& tensors, any_stream stream,
                                     const LaunchRange& launch_range) {
  const launch_plan& plan = tensors.plan();
  if (plan.refusal) raise(plan.refusal->status(), plan.refusal->what());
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
CUVARARGS_LOCAL void apply(const Function& function, const Batch<Columns...>& tensors,
                           any_stream stream = {}) {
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
CUVARARGS_LOCAL void apply_on_copies(const Function& function, const Batch<Columns...>& tensors,
                                     any_stream stream = {}) {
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
CUVARARGS_LOCAL void apply_chunks(const Function& function, const Batch<Columns...>& tensors,
                                  any_stream stream = {}) {
  detail::launch_chunks<chunk_threads, Batch<Columns...>, Columns...>(
      function, tensors.all(), tensors.table(), chunk_threads, stream);
}

}  // namespace cuvarargs
