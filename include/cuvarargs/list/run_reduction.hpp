// The steps of a reduction over a batch, for C++ and C alike.
#pragma once

#include <cuvarargs/list/batch_table.hpp>

namespace cuvarargs::detail {

struct reduction_results {
  void* data;
  size_t size;  // of one
  size_t partial_size;
  bool is_each;
};

// As far as they are needed, it calls first(results, scratch) to launch reduce_chunks;
// finish(results, scratch, blocks, threads) for finish_reduction; and copy(from, bytes) to bring
// the results to their place.
template <typename First, typename Finish, typename Copy>
CUVARARGS_LOCAL cuvarargs_status run_reduction(const batch_table& tensors,
                                               const reduction_results& results,
                                               CUstream_st* stream, const First& first,
                                               const Finish& finish, const Copy& copy) {
  const item_range all = tensors.items().all();
  const bool is_each = results.is_each;
  // One result for all is written after the last read. One for each may be written over what
  // another block has yet to read, and then they all wait in scratch memory.
  const size_t bytes = all.items * results.size;
  const size_t waiting_bytes =
      is_each && tensors.check_apart({results.data, bytes}, true) != CUVARARGS_OK ? bytes : 0;
  const size_t waiting_offset =
      round_up(partials_offset(all.long_items) + all.blocks() * results.partial_size,
               CUVARARGS_MAX_ALIGNMENT);
  const u32 blocks = is_each ? all.long_items : 1;
  auto queue_all = [&](void* scratch) {
    return catching([&] {
      void* out = waiting_bytes == 0 ? results.data : static_cast<u8*>(scratch) + waiting_offset;
      if (all.items != 0) first(is_each ? out : nullptr, scratch);
      if (blocks != 0)
        finish(out, scratch, blocks,
               finishing_threads(is_each, is_each ? all.most_chunks : all.blocks()));
      if (waiting_bytes != 0) copy(out, waiting_bytes);
      return CUVARARGS_OK;
    });
  };
  if (all.items == 0 || (blocks == 0 && waiting_bytes == 0)) return queue_all(nullptr);
  const auto call = [](void* scratch, void* work) {
    return (*static_cast<decltype(queue_all)*>(work))(scratch);
  };
  return cuvarargs_with_scratch(waiting_offset + waiting_bytes, stream, call, &queue_all);
}

}  // namespace cuvarargs::detail
