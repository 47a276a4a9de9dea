// One launch over all the tensors of a batch.
#pragma once

#include <cuvarargs/detail/elementwise.cuh>
#include <cuvarargs/launch.hpp>

namespace cuvarargs {
namespace detail {

template <typename Column, typename Stored>
__device__ auto chunk_argument(const Stored& value, [[maybe_unused]] u64 offset,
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

template <typename Function, size_t TableBytes, typename... Columns>
static __global__ void __launch_bounds__(chunk_threads)
    run_chunks(Function function, const __grid_constant__ basic_varargs<TableBytes> arguments) {
  const batch_table<item_of<Columns...>> table{varargs_reader{arguments}};
  const chunk at = table.chunk_of(blockIdx.x);
  call_on_chunk<Columns...>(function, at, table.item(at.item));
}

}  // namespace detail

// Every thread of a block calls function(item, offset, columns...) once, with a span of at most
// chunk_length elements for each array. An empty item gets one call, with empty spans.
// `Batch` is batch or resident_batch.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply_chunks(const Function& function, const Batch<Columns...>& tensors,
                         cudaStream_t stream = nullptr) {
  if (tensors.blocks() == 0) return;
  // Leaves the functor room, however it is aligned.
  constexpr std::size_t table_bytes =
      max_parameter_bytes - detail::round_up(sizeof(Function) + alignof(Function), 256);
  void (*kernel)(Function, basic_varargs<table_bytes>) =
      detail::run_chunks<Function, table_bytes, Columns...>;
  cuvarargs::launch(kernel, {static_cast<unsigned>(tensors.blocks()), chunk_threads, 0, stream},
                    function, tensors.table());
}

// Calls function(columns...) once for each element, with a reference for each array.
template <typename Function, template <typename...> class Batch, typename... Columns>
static void apply(const Function& function, const Batch<Columns...>& tensors,
                  cudaStream_t stream = nullptr) {
  cuvarargs::apply_chunks(detail::elementwise<Function, Columns...>{function}, tensors, stream);
}

}  // namespace cuvarargs
