// One launch over all the tensors of a batch.
#pragma once

#include <cuvarargs/batch/batch.hpp>
#include <cuvarargs/batch/run_chunks.cuh>
#include <cuvarargs/launch/gather.hpp>
#include <cuvarargs/launch/launch.hpp>

namespace cuvarargs {
namespace detail {

template <typename Batch>
inline constexpr bool is_kept =
    std::is_same_v<decltype(std::declval<Batch>().table()), const resident&>;

// `table` is a list or a resident.
template <typename Batch, typename Body, typename Table>
CUVARARGS_LOCAL void launch_chunks(const Body& body, item_range range, const Table& table,
                                   u32 threads, any_stream stream) {
  using item = typename item_for<typename Body::columns>::type;
  cuvarargs::launch(&run_chunks<Body, item, table_parameter<Body, is_kept<Batch>, item>>,
                    {range.blocks(), threads, 0, stream}, body, range, table);
}

template <typename Body, typename Batch>
CUVARARGS_LOCAL void launch_in_order(const Body& body, bool is_in_place, const Batch& tensors,
                                     any_stream stream) {
  const launch_plan& plan = tensors.plan();
  const auto launch_all = [&](const auto& table) {
    plan.for_each_launch(is_in_place, [&](item_range range, u32 threads) {
      launch_chunks<Batch>(body, range, table, threads, stream);
    });
  };
  if (plan.launches.empty()) return launch_all(tensors.table());
  if constexpr (is_kept<Batch>) {
    launch_all(tensors.reordered_table());
  } else {
    launch_all(cuvarargs::upload(tensors.reordered_table(), stream));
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
  detail::launch_in_order(detail::in_place<Function, Columns...>{{function}}, true, tensors,
                          stream);
}

// The same, but the functor may get copies of the elements, and each written column is stored
// whole. That allows loads of 16 bytes, and is up to twice as fast on narrow elements.
template <typename Function, template <typename...> class Batch, typename... Columns>
CUVARARGS_LOCAL void apply_on_copies(const Function& function, const Batch<Columns...>& tensors,
                                     any_stream stream = {}) {
  detail::launch_in_order(detail::on_copies<Function, Columns...>{{function}}, false, tensors,
                          stream);
}

// Every thread of a block calls function(item, offset, columns...) once, with a span of at most
// chunk_length elements for each array, in the order of memory. An empty item gets one call, with
// empty spans. It is one launch, whatever overlaps. Refuses an item whose arrays are not dense and
// alike.
template <typename Function, template <typename...> class Batch, typename... Columns>
CUVARARGS_LOCAL void apply_chunks(const Function& function, const Batch<Columns...>& tensors,
                                  any_stream stream = {}) {
  if (const auto item = tensors.on_host().items().first_strided()) {
    detail::throw_fault(
        CUVARARGS_INVALID_ARGUMENT, *item, 0, 0,
        "this item is strided, so its chunks are no spans: call apply or transform_reduce");
  }
  if (tensors.size() == 0) return;
  detail::launch_chunks<Batch<Columns...>>(detail::on_spans<Function, Columns...>{function},
                                           tensors.all(), tensors.table(), chunk_threads, stream);
}

}  // namespace cuvarargs
