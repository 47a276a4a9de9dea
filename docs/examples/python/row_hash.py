"""Hashes each row of a table of CuPy columns, whose types are known only at run time."""

import cupy
import cuvarargs as cv
import torch

source = """
#include <cuvarargs/reader.cuh>
using cuda::std::span;

__global__ void row_hash(long long* out, int rows,
                         const __grid_constant__ cuvarargs::varargs<> in) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  unsigned long long hash = 0;
  cuvarargs::varargs_reader{in}.visit_each<span<int>, span<short>, span<double>>([&](auto values) {
    hash = (hash ^ size_t(values[row])) * 0x100000001B3;
  });
  out[row] = hash;
}"""

rows = 1000
columns = [cupy.arange(rows, dtype=kind) * 3 for kind in ("int32", "float64", "int16", "int32")]
hashes = cupy.empty(rows, "int64")

row_hash = cv.compile(source, "row_hash")
row_hash[(rows + 255) // 256, 256](hashes, rows, *columns)

expected = torch.zeros(rows, dtype=torch.int64, device="cuda")
for column in columns:
    expected = (expected ^ torch.as_tensor(column, device="cuda").long()) * 0x100000001B3
assert torch.equal(torch.as_tensor(hashes, device="cuda"), expected)
