// The kernels that reduce a batch: one block for each chunk, and then one for each result that has
// several. The order is fixed, and so are the result's bits.
//
// A Reduction has operator()(columns...), which transforms one element; combine(a, b); and
// initial().
#pragma once

#include <cub/warp/warp_reduce.cuh>
#include <cuvarargs/batch/run_chunks.cuh>

namespace cuvarargs::detail {

// For the first of `Lanes` threads, in each of the block's first `Warps` warps.
template <u32 Lanes, u32 Warps, typename T, typename Combine>
__device__ T of_lanes(const T& own, const Combine& combine) {
  using warp_reduce = cub::WarpReduce<T, Lanes>;
  __shared__ typename warp_reduce::TempStorage storage[Warps];
  return warp_reduce{storage[threadIdx.x / 32]}.Reduce(own, combine);
}

template <typename T, typename Reduction>
struct accumulator {
  Reduction& reduction;
  partial<T> sum{};

  __device__ partial<T> joined(const partial<T>& left, const partial<T>& right) const {
    if (!left.is_present) return right;
    return right.is_present
               ? partial<T>{static_cast<T>(reduction.combine(left.value, right.value)), true}
               : left;
  }

  template <typename... Elements>
  __device__ auto operator()(Elements&&... elements) -> decltype(void(reduction(elements...))) {
    sum = joined(sum, {static_cast<T>(reduction(elements...)), true});
  }

  // For the first thread, of a block of whole warps. A warp that lacks no value carries no flags,
  // which would triple its instructions.
  template <u32 MostThreads>
  __device__ partial<T> of_block() const {
    constexpr u32 warps = MostThreads / 32;
    const auto combine = [&](const T& left, const T& right) {
      return static_cast<T>(reduction.combine(left, right));
    };
    const auto join = [&](const partial<T>& left, const partial<T>& right) {
      return joined(left, right);
    };
    const partial<T> of_warp = __all_sync(~0U, sum.is_present)
                                   ? partial<T>{of_lanes<32, warps>(sum.value, combine), true}
                                   : of_lanes<32, warps>(sum, join);
    if (blockDim.x == 32) return of_warp;
    __shared__ cub::Uninitialized<partial<T>[warps]> of_warps;
    if (threadIdx.x % 32 == 0) of_warps.Alias()[threadIdx.x / 32] = of_warp;
    __syncthreads();
    if (threadIdx.x >= warps) return {};
    return of_lanes<warps, 1>(
        threadIdx.x < blockDim.x / 32 ? of_warps.Alias()[threadIdx.x] : partial<T>{}, join);
  }

  __device__ T result(const partial<T>& all) const {
    return joined({static_cast<T>(reduction.initial()), true}, all).value;
  }
};

template <typename T>
__device__ partial<T>* partials_in(void* scratch, const item_range& range) {
  return reinterpret_cast<partial<T>*>(static_cast<u8*>(scratch) +
                                       partials_offset(range.long_items));
}

#ifndef __CUDACC_RTC__
#pragma GCC visibility push(hidden)
#endif

// `each` has a result for each item, or is null if there is one for all.
template <typename T, typename Reduction, typename Table, typename... Columns>
__global__ void __launch_bounds__(chunk_threads)
    reduce_chunks(Reduction reduction, T* each, void* scratch, item_range range,
                  const __grid_constant__ Table table) {
  using body = on_copies<accumulator<T, Reduction>, typename column<Columns>::read_only...>;
  body elements{{{reduction}}};
  chunk own{};
  run_chunk<item_of<Columns...>>(
      elements, range, table, [&](const chunk& at) { own = at; }, typename body::columns{});
  const partial<T> sum = elements.function.template of_block<chunk_threads>();
  if (threadIdx.x != 0) return;
  if (scratch != nullptr) partials_in<T>(scratch, range)[blockIdx.x] = sum;
  if (each == nullptr) return;
  // For a long item, finish_reduction writes over this.
  if (own.offset == 0) each[own.item] = elements.function.result(sum);
  if (own.offset == chunk_length)
    static_cast<long_item*>(scratch)[own.long_item] =
        long_items_of(bytes_of_table(table), range)[own.long_item].record;
}

// With `IsEach` there is a block for each long item, and else one for all.
template <typename T, typename Reduction, bool IsEach>
__global__ void __launch_bounds__(finishing_threads(IsEach))
    finish_reduction(Reduction reduction, T* out, void* scratch, item_range range) {
  accumulator<T, Reduction> total{reduction};
  const partial<T>* partials = partials_in<T>(scratch, range);
  u32 count = range.blocks();
  if constexpr (IsEach) {
    const long_item own = static_cast<const long_item*>(scratch)[blockIdx.x];
    if (threadIdx.x == 0) total.sum = partials[own.item];
    partials += range.items + own.first_further_chunk;
    count = static_cast<u32>((own.length - 1) / chunk_length);
    out += own.item;
  }
  // The block may have more, for a longer item, and that must not change this one's bits.
  const u32 threads = finishing_threads(IsEach, count);
  // In eights, so that their loads are in flight together.
  for (u32 first = threadIdx.x < threads ? threadIdx.x : count; first < count;
       first += 8 * threads) {
    partial<T> loaded[8];
    bool are_present = first + 7 * threads < count;
    CUVARARGS_UNROLL()
    for (u32 slot = 0; slot < 8; ++slot) {
      loaded[slot] = partials[min(first + slot * threads, count - 1)];
      are_present &= loaded[slot].is_present != 0;
    }
    const auto add_up = [&](const auto& is_present) {
      partial<T> some{};
      CUVARARGS_UNROLL()
      for (u32 slot = 0; slot < 8; ++slot)
        some = total.joined(some, {loaded[slot].value, is_present(slot)});
      return some;
    };
    // A branch for each would hold its load back.
    total.sum = total.joined(
        total.sum, are_present ? add_up([](u32 /*slot*/) { return true; }) : add_up([&](u32 slot) {
          return loaded[slot].is_present && first + slot * threads < count;
        }));
  }
  const partial<T> sum = total.template of_block<finishing_threads(IsEach)>();
  if (threadIdx.x == 0) *out = total.result(sum);
}

#ifndef __CUDACC_RTC__
#pragma GCC visibility pop
#endif

}  // namespace cuvarargs::detail
