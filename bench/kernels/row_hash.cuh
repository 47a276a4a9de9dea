// Each hashes the rows of a table whose columns have six types, in any order.
#pragma once

#include <cuvarargs/reader.cuh>

#include "element_index.cuh"

template <typename T>
using column = cuda::std::span<const T>;
#define COLUMN_TYPES \
  column<signed char>, column<short>, column<int>, column<long long>, column<float>, column<double>
enum column_kind : unsigned char { int8s, int16s, int32s, int64s, floats, doubles, column_kinds };

using hash = unsigned long long;

template <typename T>
__device__ hash hashed(hash so_far, T value) {
  hash bits = 0;
  memcpy(&bits, &value, sizeof value);
  return (so_far ^ bits) * 0x100000001B3;
}

template <typename Varargs>
__global__ void hash_by_visit(hash* out, const __grid_constant__ Varargs columns) {
  hash sum = 0;
  cuvarargs::varargs_reader{columns}.visit_each<COLUMN_TYPES>(
      [&](auto values) { sum = hashed(sum, values[element_index()]); });
  out[element_index()] = sum;
}

template <typename T>
__device__ hash hashed_at(hash so_far, const void* data) {
  return hashed(so_far, static_cast<const T*>(data)[element_index()]);
}

template <typename Varargs>
__global__ void hash_by_tensor(hash* out, const __grid_constant__ Varargs columns) {
  using cuvarargs::type_of;
  hash sum = 0;
  cuvarargs::varargs_reader{columns}.for_each<cuvarargs::tensor>([&](cuvarargs::tensor values) {
    switch (values.element_type()) {
      case type_of<signed char>: sum = hashed_at<signed char>(sum, values.data()); break;
      case type_of<short>: sum = hashed_at<short>(sum, values.data()); break;
      case type_of<int>: sum = hashed_at<int>(sum, values.data()); break;
      case type_of<long long>: sum = hashed_at<long long>(sum, values.data()); break;
      case type_of<float>: sum = hashed_at<float>(sum, values.data()); break;
      default: sum = hashed_at<double>(sum, values.data());
    }
  });
  out[element_index()] = sum;
}

struct column_table {
  int count;
  column_kind kinds[128];
  unsigned char size_shifts[128];
  const void* data[128];
};

template <typename Table>
__global__ void hash_by_switch(hash* out, const __grid_constant__ Table columns) {
  hash sum = 0;
  for (int each = 0; each < columns.count; ++each) {
    const void* data = columns.data[each];
    switch (columns.kinds[each]) {
      case int8s: sum = hashed_at<signed char>(sum, data); break;
      case int16s: sum = hashed_at<short>(sum, data); break;
      case int32s: sum = hashed_at<int>(sum, data); break;
      case int64s: sum = hashed_at<long long>(sum, data); break;
      case floats: sum = hashed_at<float>(sum, data); break;
      default: sum = hashed_at<double>(sum, data);
    }
  }
  out[element_index()] = sum;
}

// The element's bits, cut from the aligned word round them.
__device__ inline hash bits_at(const void* data, unsigned size_shift) {
  const unsigned offset = element_index() << size_shift;
  const hash word = static_cast<const hash*>(data)[offset / 8];
  return word >> 8 * (offset % 8) & ~hash{0} >> (64 - (8 << size_shift));
}

// With no branch, many loads are in flight. It needs columns that are padded to 8 bytes.
template <typename Table>
__global__ void hash_without_branches(hash* out, const __grid_constant__ Table columns) {
  hash sum = 0;
#pragma unroll 8
  for (int each = 0; each < columns.count; ++each)
    sum = hashed(sum, bits_at(columns.data[each], columns.size_shifts[each]));
  out[element_index()] = sum;
}
