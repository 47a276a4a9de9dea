// Turns a functor of elements into a functor of chunks: on the elements themselves, or on copies.
#pragma once

#include <cuda/std/type_traits>
#include <cuvarargs/batch/batch_items.hpp>

namespace cuvarargs {

// The threads of each block of apply_on_copies and apply_chunks.
inline constexpr unsigned chunk_threads = 128;

namespace detail {

// A column's part of a chunk: an array's first element, that element's index, or the item's value.
template <typename Column>
using part = typename column<Column>::stored;

template <typename Column, typename Chunk>
__device__ part<Column> part_of(const Chunk& chunk) {
  if constexpr (column<Column>::is_array) {
    return chunk.data();
  } else {
    return chunk;
  }
}

template <typename Column, typename Chunk>
__device__ u32 length_of([[maybe_unused]] const Chunk& chunk) {
  if constexpr (column<Column>::is_array) {
    return static_cast<u32>(chunk.size());
  } else {
    return 0;
  }
}

template <typename Column>
__device__ u64 address_of([[maybe_unused]] const part<Column>& value) {
  if constexpr (column<Column>::is_array) {
    return reinterpret_cast<u64>(value);
  } else {
    return 0;
  }
}

// What the functor gets for the chunk's element `index`.
template <typename Column>
__device__ decltype(auto) element_at(const part<Column>& value, [[maybe_unused]] u32 index) {
  if constexpr (column<Column>::is_array) {
    return value[index];
  } else if constexpr (cuda::std::is_same_v<Column, element_index>) {
    return value + index;
  } else {
    return value;
  }
}

// 0 for a column that is not an array.
template <typename Column>
inline constexpr u32 item_bytes = column<Column>::is_array ? column<Column>::element_size : 0;

template <typename Function, typename... Columns>
struct element_function {
  static constexpr u32 arrays = (0 + ... + (column<Columns>::is_array ? 1 : 0));
  static_assert(arrays > 0, "cuvarargs: apply needs a column that is a pointer to an array");

  __device__ void call_in_place(u32 index, const part<Columns>&... values) {
    static_assert(cuda::std::is_invocable_v<Function&, decltype(element_at<Columns>(values, 0))...>,
                  "cuvarargs: the functor takes, in the batch's order, a T& for each column T*, a "
                  "const T& for each const T*, a T* for each per_item<T*>, a size_t for "
                  "element_index, and the value of any other column");
    function(element_at<Columns>(values, index)...);
  }

  Function function;
};

// A store may change any later element, so the compiler issues no load ahead. Prefetching does
// that.
template <typename Function, typename... Columns>
struct in_place : element_function<Function, Columns...> {
  static constexpr u32 bytes_per_element = (0 + ... + item_bytes<Columns>);

  template <typename... Chunks>
  __device__ void operator()(size_t /*item*/, size_t /*offset*/, const Chunks&... chunks) {
    run((length_of<Columns>(chunks) | ...), part_of<Columns>(chunks)...);  // all lengths are equal
  }

  __device__ void run(u32 length, part<Columns>... values) {
    CUVARARGS_UNROLL(1)
    for (u32 first = 0; first + threadIdx.x < length; first += blockDim.x) {
      const u32 window = tuning::prefetched_turns * blockDim.x;  // a power of two
      if (prefetches && (first & (window - 1)) == 0) {
        (prefetch<Columns>(values, first, min(length, first + window)), ...);
      }
      this->call_in_place(first + threadIdx.x, values...);
    }
  }

  // A sole written column of wide elements may well never be read, and gains little if it is.
  template <typename Column>
  __device__ static void prefetch([[maybe_unused]] const part<Column>& value,
                                  [[maybe_unused]] u32 first, [[maybe_unused]] u32 end) {
    constexpr u32 size = item_bytes<Column>;
    constexpr u32 written = (0 + ... + (column<Columns>::is_written ? 1 : 0));
    if constexpr (size != 0 && size <= 16 &&
                  (!column<Column>::is_written || written > 1 || size < 4)) {
      const u32 offset = first * size + 128 * threadIdx.x;
      if (offset < end * size) {
        asm volatile("prefetch.L2 [%0];" : : "l"(address_of<Column>(value) + offset));
      }
    }
  }

  bool prefetches;
};

// One thread's share of a column: `Depth` packets of `Width` elements, if it is an array.
template <typename Column, u32 Width, u32 Depth>
struct registers {
  typename column<Column>::stored value;

  __device__ void load(u32 /*slot*/, u32 /*packet*/) {}
  __device__ const auto& element(u32 /*slot*/, u32 /*lane*/) const { return value; }
  __device__ void store(u32 /*slot*/, u32 /*packet*/) const {}
};

template <u32 Width, u32 Depth>
struct registers<element_index, Width, Depth> {
  __device__ explicit registers(size_t of_chunk) : first(of_chunk) {}

  __device__ void load(u32 slot, u32 packet) { packets[slot] = packet; }
  __device__ size_t element(u32 slot, u32 lane) const {
    return first + packets[slot] * Width + lane;
  }
  __device__ void store(u32 /*slot*/, u32 /*packet*/) const {}

  size_t first;
  u32 packets[Depth];
};

template <typename T, u32 Width, u32 Depth>
struct registers<T*, Width, Depth> {
  struct alignas(Width == 1 ? alignof(T) : Width * sizeof(T)) packet {
    bare<T> lanes[Width];
  };

  __device__ explicit registers(T* first) : array(first) {}

  __device__ void load(u32 slot, u32 index) {
    slots[slot] = reinterpret_cast<const packet*>(array)[index];
  }
  __device__ T& element(u32 slot, u32 lane) { return slots[slot].lanes[lane]; }
  __device__ void store([[maybe_unused]] u32 slot, [[maybe_unused]] u32 index) const {
    if constexpr (!is_const<T>) reinterpret_cast<packet*>(array)[index] = slots[slot];
  }

  T* array;
  packet slots[Depth];
};

template <typename Function, typename... Columns>
struct on_copies : element_function<Function, Columns...> {
  using element_function<Function, Columns...>::arrays;

  // As many elements as give the widest column 16 bytes.
  CUVARARGS_HOST_DEVICE static constexpr u32 widest_packet() {
    const u32 sizes[] = {item_bytes<Columns>...};
    u32 width = 16;
    for (const u32 size : sizes) {
      if ((size & (size - 1)) != 0 || size > 16) return 1;
      if (size * width > 16) width = 16 / size;
    }
    return width;
  }
  static constexpr u32 width = widest_packet();
  // Loads in flight for each column. More would cost resident blocks.
  static constexpr u32 depth = arrays < 4 ? 4 / arrays : 1;

  template <typename... Chunks>
  __device__ void operator()(size_t /*item*/, size_t /*offset*/, const Chunks&... chunks) {
    run((length_of<Columns>(chunks) | ...), part_of<Columns>(chunks)...);
  }

  __device__ static bool any_alias(const u64 (&addresses)[sizeof...(Columns)]) {
    constexpr bool written[] = {column<Columns>::is_written...};
    bool found = false;
    for (u32 left = 0; left < sizeof...(Columns); ++left) {
      for (u32 right = 0; right < sizeof...(Columns); ++right) {
        found |= written[left] && left != right && addresses[left] == addresses[right];
      }
    }
    return found;
  }

  __device__ void run(u32 length, part<Columns>... values) {
    // Copies in registers would not see each other's writes, so aliases are worked in place.
    const bool aliased = any_alias({address_of<Columns>(values)...});
    const u64 misalignment =
        ((address_of<Columns>(values) & (width * item_bytes<Columns> - 1)) | ...);
    u32 done = 0;
    if (placed_later(aliased | (width > 1 && misalignment != 0))) {
      if constexpr (width > 1) {
        if (!aliased) {
          sweep<1, 4 * depth>(length, registers<Columns, 1, 4 * depth>{values}...);
          return;
        }
      }
    } else {
      done = length / width * width;
      sweep<width, depth>(length / width, registers<Columns, width, depth>{values}...);
      if (done == length) return;
    }
    CUVARARGS_UNROLL(1)
    for (u32 index = done + threadIdx.x; index < length; index += chunk_threads) {
      this->call_in_place(index, values...);
    }
  }

  // Issues all its loads before the first call, so that they are in flight together.
  template <u32 Width, u32 Depth, typename... Registers>
  __device__ void sweep(u32 packets, Registers&&... columns) {
    CUVARARGS_UNROLL(1)
    for (u32 first = threadIdx.x; first < packets; first += Depth * chunk_threads) {
      CUVARARGS_UNROLL(Depth)
      for (u32 slot = 0; slot < Depth; ++slot) {
        const u32 packet = first + slot * chunk_threads;
        if (packet < packets) (columns.load(slot, packet), ...);
      }
      CUVARARGS_UNROLL(Depth)
      for (u32 slot = 0; slot < Depth; ++slot) {
        const u32 packet = first + slot * chunk_threads;
        if (packet >= packets) break;
        CUVARARGS_UNROLL(Width)
        for (u32 lane = 0; lane < Width; ++lane) this->function(columns.element(slot, lane)...);
        (columns.store(slot, packet), ...);
      }
    }
  }
};

}  // namespace detail
}  // namespace cuvarargs
