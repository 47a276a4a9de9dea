// Turns a functor of elements into a functor of chunks.
#pragma once

#include <cuda/std/type_traits>
#include <cuvarargs/batch.hpp>

namespace cuvarargs {

// The threads of each block of apply and apply_chunks.
inline constexpr unsigned chunk_threads = 128;

namespace detail {

// One thread's share of a column: `Depth` packets of `Width` elements, if it is an array.
template <typename Column, u32 Width, u32 Depth>
struct registers {
  typename column<Column>::stored value;

  __device__ void load(u32 /*slot*/, u32 /*packet*/) {}
  __device__ const auto& element(u32 /*slot*/, u32 /*lane*/) const { return value; }
  __device__ void store(u32 /*slot*/, u32 /*packet*/) const {}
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

// 0 for a column that is not an array.
template <typename Column>
inline constexpr u32 item_bytes = 0;
template <typename T>
inline constexpr u32 item_bytes<T*> = sizeof(T);

template <typename Column>
inline constexpr bool is_written = false;
template <typename T>
inline constexpr bool is_written<T*> = !is_const<T>;

template <typename Function, typename... Columns>
struct elementwise {
  static constexpr u32 arrays = (0 + ... + (item_bytes<Columns> != 0 ? 1 : 0));
  static_assert(arrays > 0, "cuvarargs: apply needs a column that is a pointer to an array");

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
    run((length_of<Columns>(chunks) | ...), unwrap<Columns>(chunks)...);  // all lengths are equal
  }

  template <typename Column, typename Chunk>
  __device__ static u32 length_of([[maybe_unused]] const Chunk& chunk) {
    if constexpr (column<Column>::is_array) {
      return static_cast<u32>(chunk.size());
    } else {
      return 0;
    }
  }

  template <typename Column, typename Chunk>
  __device__ static auto unwrap(const Chunk& chunk) {
    if constexpr (column<Column>::is_array) {
      return chunk.data();
    } else {
      return chunk;
    }
  }

  template <typename Column, typename Stored>
  __device__ static u64 address_of([[maybe_unused]] const Stored& value) {
    if constexpr (column<Column>::is_array) {
      return reinterpret_cast<u64>(value);
    } else {
      return 0;
    }
  }

  template <typename Column, typename Stored>
  __device__ static auto& in_place(const Stored& value, [[maybe_unused]] u32 index) {
    if constexpr (column<Column>::is_array) {
      return value[index];
    } else {
      return value;
    }
  }

  __device__ static bool any_alias(const u64 (&addresses)[sizeof...(Columns)]) {
    constexpr bool written[] = {is_written<Columns>...};
    bool found = false;
    for (u32 left = 0; left < sizeof...(Columns); ++left) {
      for (u32 right = 0; right < sizeof...(Columns); ++right) {
        found |= written[left] && left != right && addresses[left] == addresses[right];
      }
    }
    return found;
  }

  __device__ void run(u32 length, typename column<Columns>::stored... values) {
    static_assert(cuda::std::is_invocable_v<Function&, decltype(in_place<Columns>(values, 0))...>,
                  "cuvarargs: the functor takes, in the batch's order, a T& for each column T*, a "
                  "const T& for each const T*, a T* for each per_item<T*>, and the value of any "
                  "other column");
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
      function(in_place<Columns>(values, index)...);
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
        for (u32 lane = 0; lane < Width; ++lane) function(columns.element(slot, lane)...);
        (columns.store(slot, packet), ...);
      }
    }
  }

  Function function;
};

}  // namespace detail
}  // namespace cuvarargs
