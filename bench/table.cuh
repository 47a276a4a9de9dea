#pragma once

#include "kernels/row_hash.cuh"
#include "race.cuh"

// Columns of seeded random types, as a list and as a struct.
struct mixed_table {
  device_array<float> data;
  column_table by_value{};
  cuvarargs::list list;
  std::size_t bytes = 0;

  mixed_table(int count, std::size_t rows) : data(2 * rows * count) {
    fill<<<static_cast<unsigned>(2 * rows * count / 256), 256>>>(data.data());
    for (int& each = by_value.count; each < count; ++each) {
      by_value.kinds[each] =
          static_cast<column_kind>(cuvarargs::detail::mix(7, each) % column_kinds);
      push<COLUMN_TYPES>(each, rows);
    }
    cuda_ok(cudaDeviceSynchronize());
  }

  template <typename... Columns>
  void push(int index, std::size_t rows) {
    int kind = 0;
    const auto push_if_own = [&](auto values) {
      if (kind++ != by_value.kinds[index]) return;
      by_value.data[index] = data.data() + bytes / sizeof(float);
      by_value.size_shifts[index] = static_cast<unsigned char>(__builtin_ctz(sizeof values[0]));
      list.push(values = {static_cast<decltype(values.data())>(by_value.data[index]), rows});
      bytes += values.size_bytes();
    };
    (push_if_own(Columns{}), ...);
  }
};
