// Reductions over all the tensors of a batch.
#pragma once

#include <cuvarargs/batch/apply.cuh>
#include <cuvarargs/batch/reduce.cuh>
#include <cuvarargs/list/run_reduction.hpp>

namespace cuvarargs {
namespace detail {

template <typename Transform, typename Combine, typename T>
struct reduction {
  Transform transform;
  Combine combiner;
  T start;

  template <typename... Elements>
  __device__ auto operator()(Elements&&... elements) -> decltype(transform(elements...)) {
    return transform(elements...);
  }
  __device__ T combine(const T& left, const T& right) {
    return static_cast<T>(combiner(left, right));
  }
  __device__ T initial() const { return start; }
};

template <bool IsEach, typename T, typename Reduction, template <typename...> class Batch,
          typename... Columns>
CUVARARGS_LOCAL void reduce(const Reduction& how, const Batch<Columns...>& tensors, T* out,
                            any_stream stream) {
  using table = table_parameter<Reduction, is_kept<Batch<Columns...>>, item_of<Columns...>>;
  const item_range all = tensors.all();
  require_data(4, out, IsEach ? all.items : 1, alignof(T));
  const auto first = [&](void* each, void* scratch) {
    cuvarargs::launch(&reduce_chunks<T, Reduction, table, Columns...>,
                      {all.blocks(), chunk_threads, 0, stream}, how, static_cast<T*>(each), scratch,
                      all, tensors.table());
  };
  const auto finish = [&](void* results, void* scratch, u32 blocks, u32 threads) {
    cudaLaunchConfig_t where = config{blocks, threads, 0, stream}.get();
    check(status_of(cudaLaunchKernelEx(&where, finish_reduction<T, Reduction, IsEach>, how,
                                       static_cast<T*>(results), scratch, all),
                    stream.architectures()));
  };
  const auto copy = [&](const void* from, size_t bytes) {
    check(status_of(cudaMemcpyAsync(out, from, bytes, cudaMemcpyDefault, stream.get()),
                    stream.architectures()));
  };
  check_in_context([&] {
    return run_reduction(tensors.on_host(), {out, sizeof(T), sizeof(partial<T>), IsEach},
                         stream.get(), first, finish, copy);
  });
}

}  // namespace detail

// In both of these, transform(columns...) gets each element as apply_on_copies gives it, but
// read-only. combine(a, b) must be associative and commutative, and works in the type of `initial`,
// which it meets once for each result. The results go to device memory, in the order of `stream`,
// and have the same bits on every run. `Batch` is batch or resident_batch.

// One result for all the items.
template <typename Transform, typename Combine, typename T, template <typename...> class Batch,
          typename... Columns>
CUVARARGS_LOCAL void transform_reduce(const Transform& transform, const Combine& combine, T initial,
                                      const Batch<Columns...>& tensors,
                                      detail::choose<true, T, T>* result, any_stream stream = {}) {
  detail::reduce<false>(detail::reduction<Transform, Combine, T>{transform, combine, initial},
                        tensors, result, stream);
}

// One for each item. They may lie within the batch's arrays, which are read as they were.
template <typename Transform, typename Combine, typename T, template <typename...> class Batch,
          typename... Columns>
CUVARARGS_LOCAL void transform_reduce_each(const Transform& transform, const Combine& combine,
                                           T initial, const Batch<Columns...>& tensors,
                                           detail::choose<true, T, T>* results,
                                           any_stream stream = {}) {
  detail::reduce<true>(detail::reduction<Transform, Combine, T>{transform, combine, initial},
                       tensors, results, stream);
}

}  // namespace cuvarargs
