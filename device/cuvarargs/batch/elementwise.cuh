// What a block does with its chunk. Each body has
//   dense(range, chunk, parts...)             with parts that start at the chunk
//   strided(layout, length, parts...)         with parts that start at the item
#pragma once

#include <cuda/std/span>
#include <cuvarargs/batch/registers.cuh>
#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs::detail {

// 0 for a column that is not an array.
template <typename Column>
inline constexpr u32 item_bytes = column<Column>::widest;

template <typename Function, typename... Columns>
struct element_function {
  using columns = types<Columns...>;
  static constexpr bool takes_strides = true;
  static constexpr u32 arrays = (0 + ... + (column<Columns>::is_array ? 1 : 0));
  static_assert(arrays > 0, "cuvarargs: apply needs a column that is a pointer to an array");

  // One element at a time, from `first` on.
  template <typename Layout>
  __device__ void call_in_place(const Layout& layout, u32 first, u32 length,
                                const part<Columns>&... parts) {
    CUVARARGS_UNROLL(1)
    for (u32 number = first + threadIdx.x; number < length; number += blockDim.x)
      call_at(layout.template locate<1>(number, 0), indices_below<sizeof...(Columns)>{}, parts...);
  }

  template <typename Places, size_t... Indices>
  __device__ void call_at(const Places& places, indices<Indices...> /*indices*/,
                          const part<Columns>&... parts) {
    call_on(in_memory<Columns, decltype(places.of(0, 0))>{parts, places.of(0, Indices)}...);
  }

  template <typename... Elements>
  __device__ void call_on(Elements&&... elements) {
    static_assert(cuda::std::is_invocable_v<Function&, decltype(elements.argument())...>,
                  "cuvarargs: the functor takes, in the batch's order, a T& for each column T* or "
                  "mixed<T, ...>, a const T& if T is const, a T* for each optional_column and "
                  "per_item<T*>, a size_t for element_index, and the value of any other column");
    (elements.share(elements...), ...);
    function(elements.argument()...);
    (elements.store(), ...);
  }

  Function function;
};

// A store may change any later element, so the compiler issues no load ahead. Prefetching does
// that.
template <typename Function, typename... Columns>
struct in_place : element_function<Function, Columns...> {
  static_assert(!(column<Columns>::is_mixed || ...),
                "cuvarargs: a mixed column's elements are converted, so call apply_on_copies");
  static constexpr u32 most_threads = tuning::in_place_threads_in_small_grid;

  // The parts move on with the thread, since an index beside them would take twice the registers.
  __device__ void dense(const item_range& range, const chunk& at, part<Columns>... parts) {
    (parts.skip(threadIdx.x), ...);
    CUVARARGS_UNROLL(1)
    for (auto left = static_cast<int>(at.length - threadIdx.x); left > 0;) {
      const int window = static_cast<int>(tuning::prefetched_turns * blockDim.x);
      if (range.prefetches != 0) (prefetch(parts, min(left + threadIdx.x, window)), ...);
      CUVARARGS_UNROLL(1)
      for (const int later = max(left - window, 0); left > later;
           left -= static_cast<int>(blockDim.x)) {
        this->call_at(dense_chunk{}.locate<1>(0, 0), indices_below<sizeof...(Columns)>{}, parts...);
        (parts.skip(blockDim.x), ...);
      }
    }
  }

  template <typename Layout>
  __device__ void strided(const Layout& layout, u32 length, const part<Columns>&... parts) {
    this->call_in_place(layout, 0, length, parts...);
  }

  // Of `count` elements from the block's first thread's on, a line for each thread.
  // A sole written column of wide elements may well never be read, and gains little if it is.
  template <typename Column>
  __device__ static void prefetch([[maybe_unused]] const part<Column>& array,
                                  [[maybe_unused]] u32 count) {
    constexpr u32 size = item_bytes<Column>;
    constexpr u32 written = (0 + ... + (column<Columns>::is_written ? 1 : 0));
    if constexpr (size != 0 && size <= 16 &&
                  (!column<Column>::is_written || written > 1 || size < 4)) {
      if (128 * threadIdx.x < count * size && array.is_present()) {
        asm volatile("prefetch.L2 [%0];" : : "l"(array.address() + u64{128 - size} * threadIdx.x));
      }
    }
  }
};

template <typename Function, typename... Columns>
struct on_copies : element_function<Function, Columns...> {
  using element_function<Function, Columns...>::arrays;
  static constexpr u32 most_threads = chunk_threads;

  // As many elements as give the widest column 16 bytes.
  CUVARARGS_HOST_DEVICE static constexpr u32 widest_packet() {
    const u32 sizes[] = {column<Columns>::widest...};
    u32 width = 16;
    for (const u32 size : sizes) {
      if ((size & (size - 1)) != 0 || size > 16) return 1;
      if (size * width > 16) width = 16 / size;
    }
    return width;
  }
  static constexpr u32 width = widest_packet();
  // Loads in flight for each column. More would cost resident blocks. A mixed one's may be
  // narrower.
  static constexpr u32 depth =
      (arrays < 4 ? 4 / arrays : 1) * ((column<Columns>::is_mixed || ...) ? 2 : 1);
  // A sole array's sixteen would cost its aligned chunks resident blocks.
  static constexpr u32 unaligned_depth = arrays == 1 ? 8 : 4 * depth;
  static constexpr u32 strided_depth = arrays <= 2 ? 4 : 2;

  // Copies in registers would not see each other's writes, so aliases are worked in place.
  __device__ static bool any_alias(const part<Columns>&... parts) {
    constexpr bool written[] = {column<Columns>::is_written...};
    constexpr bool optional[] = {column<Columns>::is_optional...};
    constexpr bool is_array[] = {column<Columns>::is_array...};
    const u64 addresses[] = {parts.address()...};
    bool found = false;
    for (u32 left = 0; left < sizeof...(Columns); ++left) {
      for (u32 right = 0; right < sizeof...(Columns); ++right) {
        found |= written[left] && is_array[right] && left != right &&
                 addresses[left] == addresses[right] && (!optional[left] || addresses[left] != 0);
      }
    }
    return found;
  }

  __device__ void dense(const item_range& /*range*/, const chunk& at,
                        const part<Columns>&... parts) {
    const bool aliased = any_alias(parts...);
    const u64 misalignment =
        ((parts.address() & (min(width * parts.element_size(), 16U) - 1)) | ...);
    u32 done = 0;
    if (placed_later(aliased | (width > 1 && misalignment != 0))) {
      if constexpr (width > 1) {
        if (!aliased) return sweep<1, unaligned_depth>(dense_chunk{}, at.length, parts...);
      }
    } else {
      done = at.length / width * width;
      sweep<width, depth>(dense_chunk{}, at.length / width, parts...);
      if (done == at.length) return;
    }
    this->call_in_place(dense_chunk{}, done, at.length, parts...);
  }

  template <typename Layout>
  __device__ void strided(const Layout& layout, u32 length, const part<Columns>&... parts) {
    if (any_alias(parts...)) return this->call_in_place(layout, 0, length, parts...);
    sweep<1, width == 1 && depth == 1 ? 1 : strided_depth>(layout, length, parts...);
  }

  template <u32 Width, u32 Depth, typename Layout>
  __device__ void sweep(const Layout& layout, u32 packets, const part<Columns>&... parts) {
    sweep_through<Width, Depth>(layout, packets, indices_below<sizeof...(Columns)>{},
                                registers<Columns, Width, Depth>{parts}...);
  }

  // Issues all its loads before the first call, so that they are in flight together.
  template <u32 Width, u32 Depth, typename Layout, size_t... Indices, typename... Registers>
  __device__ void sweep_through(const Layout& layout, u32 packets, indices<Indices...> /*indices*/,
                                Registers&&... columns) {
    CUVARARGS_UNROLL(1)
    for (u32 first = threadIdx.x; first < packets; first += Depth * chunk_threads) {
      const auto places = layout.template locate<Depth>(first, chunk_threads);
      CUVARARGS_UNROLL(Depth)
      for (u32 slot = 0; slot < Depth; ++slot) {
        if (first + slot * chunk_threads < packets)
          (columns.load(slot, places.of(slot, Indices)), ...);
      }
      CUVARARGS_UNROLL(Depth)
      for (u32 slot = 0; slot < Depth; ++slot) {
        if (first + slot * chunk_threads >= packets) break;
        (columns.open(slot), ...);
        CUVARARGS_UNROLL(Width)
        for (u32 lane = 0; lane < Width; ++lane)
          call_on_copies<sizeof...(Columns)>::call(this->function, columns.argument(slot, lane)...);
        (columns.store(slot, places.of(slot, Indices)), ...);
      }
    }
  }
};

// For apply_chunks. The host has refused strided items.
template <typename Function, typename... Columns>
struct on_spans {
  static_assert(
      !(column<Columns>::is_mixed || ...),
      "cuvarargs: a mixed column has no span, so call apply_on_copies or transform_reduce");
  using columns = types<Columns...>;
  static constexpr bool takes_strides = false;
  static constexpr u32 most_threads = chunk_threads;

  __device__ void dense(const item_range& /*range*/, const chunk& at,
                        const part<Columns>&... parts) {
    function(size_t{at.item}, static_cast<size_t>(at.offset), argument(parts, at.length)...);
  }

  template <typename Column>
  __device__ static decltype(auto) argument(const part<Column>& own, [[maybe_unused]] u32 length) {
    if constexpr (column<Column>::is_array) {
      using element = typename column<Column>::element;
      return cuda::std::span<element>(reinterpret_cast<element*>(own.data),
                                      own.is_present() ? length : 0);
    } else {
      return in_memory<Column, u32>{own, 0}.argument();
    }
  }

  Function function;
};

}  // namespace cuvarargs::detail
