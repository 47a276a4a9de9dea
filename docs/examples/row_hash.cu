// Hashes each row of a table whose columns' types are known only at run time.
#include "device_data.cuh"

const char* source = R"(
#include <cuvarargs/reader.cuh>
using cuda::std::span;

__global__ void row_hash(size_t* hashes, const __grid_constant__ cuvarargs::varargs<> columns) {
  size_t hash = 0;
  cuvarargs::varargs_reader reader{columns};
  reader.visit_each<span<int>, span<short>, span<double>>([&](auto values) {
    hash = (hash ^ size_t(values[threadIdx.x])) * 0x100000001B3;
  });
  hashes[threadIdx.x] = hash;
})";

// Each letter of the argument is a column: i for int, s for short, d for double.
int main(int argc, char** argv) {
  constexpr unsigned rows = 64;
  cuvarargs::list columns;
  std::vector<size_t> expected(rows);
  for (const char letter : std::string{argc > 1 ? argv[1] : "isddissid"}) {
    const auto add = [&](auto first) {
      std::vector<decltype(first)> values(rows);
      for (unsigned row = 0; row < rows; ++row) {
        values[row] = first++;
        expected[row] = (expected[row] ^ static_cast<size_t>(values[row])) * 0x100000001B3;
      }
      columns.push(to_device(values));
    };
    letter == 'i' ? add(100000) : letter == 's' ? add(short{7}) : add(2.5);
  }
  size_t* hashes = to_device(std::vector<size_t>(rows)).data();

  cuvarargs::program hash{source, "row_hash"};
  cuvarargs::launch(hash, {1, rows}, hashes, columns);  // compiled for these columns' types

  const bool is_right = to_host(cuda::std::span{hashes, rows}) == expected;
  return is_right && hash.specialisations() == 1 ? 0 : 1;
}
