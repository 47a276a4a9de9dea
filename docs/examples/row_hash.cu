// Hashes each row of a table whose columns' types are known only at run time.
#include "device_data.cuh"

using cuda::std::span;
using null_mask = span<const unsigned>;  // a set bit is a null; empty if there are none

__host__ __device__ size_t hash_row(cuvarargs::varargs_reader columns, size_t row) {
  size_t hash = 0;
  while (columns.remaining() > 0) {
    const auto nulls = columns.next<null_mask>();
    const bool is_null = !nulls.empty() && (nulls[row / 32] >> row % 32 & 1U) != 0;
    columns.visit<span<const int>, span<const short>, span<const double>>([&](auto values) {
      size_t bits = 0;
      if (!is_null) memcpy(&bits, &values[row], sizeof values[row]);
      hash = (hash ^ bits) * 0x100000001B3 + (is_null ? 1 : 0);
    });
  }
  return hash;
}

__global__ void hash_rows(size_t* hashes, const __grid_constant__ cuvarargs::varargs<> columns) {
  hashes[threadIdx.x] = hash_row(cuvarargs::varargs_reader{columns}, threadIdx.x);
}

int main() {
  constexpr unsigned rows = 64;
  cuvarargs::list on_device;
  cuvarargs::list on_host;
  for (unsigned column = 0; column < 100; ++column) {
    const auto add = [&](auto first) {
      const std::vector<unsigned> nulls(column % 2 * rows / 32, column * 0x9E3779B9);
      std::vector<decltype(first)> values(rows);
      for (auto& value : values) value = first++;
      on_device.push(to_device(nulls), to_device(values));
      on_host.push(nulls, values);
    };
    if (column % 3 == 0) add(static_cast<int>(column));
    if (column % 3 == 1) add(static_cast<short>(column));
    if (column % 3 == 2) add(0.5 * column);
  }
  const auto hashes = to_device(std::vector<size_t>(rows));
  cuvarargs::launch(hash_rows, {1, rows}, hashes.data(), on_device);

  std::vector<size_t> expected(rows);
  for (size_t row = 0; row < rows; ++row)
    expected[row] = hash_row(cuvarargs::varargs_reader{on_host}, row);
  return to_host(hashes) == expected ? 0 : 1;
}
