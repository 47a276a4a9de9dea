// A column's part of a chunk, and where each of its elements lies.
#pragma once

#include <cuvarargs/batch/columns.hpp>
#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs::detail {

// A value, the same for all elements.
template <typename Column, cuvarargs_column_kind = column<Column>::kind>
struct part {
  // A large one stays in its item, which is not copied either.
  choose<(sizeof(stored_as<Column>) > tuning::largest_copied_item), const stored_as<Column>&,
         stored_as<Column>>
      value;

  __device__ u64 address() const { return 0; }
  __device__ u32 element_size() const { return 0; }
  __device__ void skip(u64 /*elements*/) {}
};

template <typename Column>
struct part<Column, CUVARARGS_INDEX_COLUMN> {
  size_t first = 0;

  __device__ u64 address() const { return 0; }
  __device__ u32 element_size() const { return 0; }
  __device__ void skip(u64 elements) { first += elements; }
};

template <typename Column>
struct part<Column, CUVARARGS_ARRAY_COLUMN> {
  using traits = column<Column>;
  using element = typename traits::element;

  u8* data;
  u32 kind = 0;

  template <typename T>
  __device__ explicit part(T* array) : data(reinterpret_cast<u8*>(const_cast<bare<T>*>(array))) {}
  template <typename... Ts>
  __device__ explicit part(mixed_pointer<Ts...> array)
      : data(to_pointer(array.address())), kind(array.kind()) {}

  __device__ bool is_present() const { return !traits::is_optional || data != nullptr; }
  __device__ u64 address() const { return reinterpret_cast<u64>(data); }

  // Calls use(tag<T>{}) for the type of this item's elements.
  template <typename Use>
  __device__ void with_type(const Use& use) const {
    choose_type(use, typename traits::elements{});
  }

  __device__ u32 element_size() const {
    u32 size = 0;
    with_type([&](auto type) { size = sizeof(typename decltype(type)::type); });
    return size;
  }

  __device__ void skip(u64 elements) { data += is_present() ? elements * element_size() : 0; }

 private:
  template <typename Use, typename T, typename... Others>
  __device__ void choose_type(const Use& use, types<T, Others...> /*types*/,
                              u32 own_kind = 0) const {
    if constexpr (sizeof...(Others) != 0) {
      if (kind != own_kind) return choose_type(use, types<Others...>{}, own_kind + 1);
    }
    use(tag<bare<T>>{});
  }
};

// A `place` says where an element lies. In a dense chunk it is the element's number, the same for
// all columns. In a strided one each column has its own: a distance in bytes, or an index.
struct distance {
  u64 bytes;
};

template <typename T>
__device__ T* at_place(u8* data, u32 number) {
  return reinterpret_cast<T*>(data) + number;
}
template <typename T>
__device__ T* at_place(u8* data, distance place) {
  return reinterpret_cast<T*>(data + place.bytes);
}
__device__ inline u64 index_at(u32 number) { return number; }
__device__ inline u64 index_at(distance place) { return place.bytes; }

struct dense_chunk {
  template <u32 Count>
  struct places {
    u32 first;
    u32 apart;

    __device__ u32 of(u32 slot, u32 /*column*/) const { return first + slot * apart; }
  };

  // Of `Count` elements or packets, so far apart.
  template <u32 Count>
  __device__ places<Count> locate(u32 first, u32 apart) const {
    return {first, apart};
  }
};

// It lies in shared memory. All that takes 64 bits is worked out once for the block, so that each
// dimension costs an element one multiplication, and one for each array.
template <u32 Columns>
struct strided_chunk {
  template <u32 Count>
  struct places {
    u64 each[Count][Columns];

    __device__ distance of(u32 slot, u32 column) const { return {each[slot][column]}; }
  };

  // Every thread of the block calls it.
  __device__ void set(shape_view shape, u64 offset) {
    CUVARARGS_UNROLL(1)
    for (u32 column = threadIdx.x; column < Columns; column += blockDim.x) {
      u64 start = 0;
      u64 quotient = offset;
      rank = shape.rank();
      CUVARARGS_UNROLL(1)
      for (u32 dimension = 0; dimension < shape.rank(); ++dimension) {
        const u64 step = dimensions[dimension].steps[column] = shape.step(dimension, column);
        start += quotient * step;
        const u64 extent = shape.extent(dimension);
        const u64 estimate = __umul64hi(quotient, shape.reciprocal(dimension));
        const u64 left = quotient - estimate * extent;
        const u64 position = left < extent ? left : left - extent;
        quotient = left < extent ? estimate : estimate + 1;
        if (column != 0) continue;
        // A chunk passes the end of a longer dimension at most once, so one of 8,192 stands in.
        const bool is_long = extent > chunk_length;
        dimensions[dimension].position = static_cast<u32>(
            is_long ? 2 * chunk_length - min(extent - position, u64{chunk_length}) : position);
        dimensions[dimension].reciprocal =
            is_long ? (1U << 31) / chunk_length
                    : static_cast<u32>(shape.reciprocal(dimension) >> 32) + 1;
      }
      starts[column] = start;
    }
    __syncthreads();
  }

  template <u32 Count>
  __device__ places<Count> locate(u32 first, u32 apart) const {
    places<Count> found;
    u32 quotients[Count];
    for (u32 slot = 0; slot < Count; ++slot) {
      quotients[slot] = first + slot * apart;
      for (u32 column = 0; column < Columns; ++column) found.each[slot][column] = starts[column];
    }
    CUVARARGS_UNROLL(1)
    for (u32 dimension = 0; dimension < rank; ++dimension) {
      const auto& own = dimensions[dimension];
      CUVARARGS_UNROLL()
      for (u32 slot = 0; slot < Count; ++slot) {
        CUVARARGS_UNROLL()
        for (u32 column = 0; column < Columns; ++column)
          found.each[slot][column] += quotients[slot] * own.steps[column];
        quotients[slot] = __umulhi(own.position + quotients[slot], own.reciprocal);
      }
    }
    return found;
  }

  struct {
    u32 position;  // of the chunk's first element
    u32 reciprocal;
    u64 steps[Columns];
  } dimensions[CUVARARGS_MAX_RANK];
  u64 starts[Columns];
  u32 rank;
};

}  // namespace cuvarargs::detail
