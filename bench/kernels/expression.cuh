// Each gives a weighted sum of columns of mixed types, in which a null counts as 0.
#pragma once

#include "row_hash.cuh"

// The list has each column's weight, its mask if it has one, and its values.
struct weighted_sum {
  float sum = 0;
  float weight = 0;
  bool is_null = false;

  __device__ void operator()(float next_weight) { weight = next_weight; }
  __device__ void operator()(column<bool> nulls) { is_null = nulls[element_index()]; }
  template <typename T>
  __device__ void operator()(column<T> values) {
    const auto value = static_cast<float>(values[element_index()]);
    sum = fmaf(weight, is_null ? 0 : value, sum);
    is_null = false;
  }
};

template <typename Varargs>
__global__ void sum_by_visit(float* out, const __grid_constant__ Varargs terms) {
  weighted_sum row;
  cuvarargs::varargs_reader{terms}.visit_each<float, column<bool>, COLUMN_TYPES>(row);
  out[element_index()] = row.sum;
}

struct term_table {
  column_table columns;
  float weights[128];
  const bool* nulls[128];  // or null
};

template <typename T>
__device__ float float_at(const void* data) {
  return static_cast<float>(static_cast<const T*>(data)[element_index()]);
}

template <typename Table>
__global__ void sum_by_switch(float* out, const __grid_constant__ Table terms) {
  float sum = 0;
  for (int each = 0; each < terms.columns.count; ++each) {
    const bool is_null = terms.nulls[each] != nullptr && terms.nulls[each][element_index()];
    const void* data = terms.columns.data[each];
    float value = 0;
    switch (terms.columns.kinds[each]) {
      case int8s: value = float_at<signed char>(data); break;
      case int16s: value = float_at<short>(data); break;
      case int32s: value = float_at<int>(data); break;
      case int64s: value = float_at<long long>(data); break;
      case floats: value = float_at<float>(data); break;
      default: value = float_at<double>(data);
    }
    sum = fmaf(terms.weights[each], is_null ? 0 : value, sum);
  }
  out[element_index()] = sum;
}

// It loads eight columns before it looks at any one's type.
template <typename Table>
__global__ void sum_loading_ahead(float* out, const __grid_constant__ Table terms) {
  float sum = 0;
  for (int first = 0; first < terms.columns.count; first += 8) {
    hash bits[8];
    bool is_null[8];
#pragma unroll
    for (int slot = 0; slot < 8; ++slot) {
      const int each = min(first + slot, terms.columns.count - 1);
      bits[slot] = bits_at(terms.columns.data[each], terms.columns.size_shifts[each]);
      is_null[slot] = terms.nulls[each] != nullptr && terms.nulls[each][element_index()];
    }
#pragma unroll
    for (int slot = 0; slot < 8; ++slot) {
      if (first + slot >= terms.columns.count) break;
      const column_kind kind = terms.columns.kinds[first + slot];
      const int unused = 64 - (8 << terms.columns.size_shifts[first + slot]);
      const float value =
          kind == floats ? __uint_as_float(static_cast<unsigned>(bits[slot]))
          : kind == doubles
              ? static_cast<float>(__builtin_bit_cast(double, bits[slot]))
              : static_cast<float>(static_cast<long long>(bits[slot] << unused) >> unused);
      sum = fmaf(terms.weights[first + slot], is_null[slot] ? 0 : value, sum);
    }
  }
  out[element_index()] = sum;
}
