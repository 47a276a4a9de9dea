// One function serves a local array, a shared array and a matrix whose size comes at run time.
#include <numeric>

#include "device_data.cuh"

using matrix = cuda::std::mdspan<const float, cuda::std::dextents<int, 2>>;

__host__ __device__ float trace(matrix values) {
  float sum = 0;
  for (int i = 0; i < values.extent(0) && i < values.extent(1); ++i) sum += values(i, i);
  return sum;
}

__global__ void traces(float* out, const __grid_constant__ cuvarargs::varargs<> args) {
  float local[4][5];
  __shared__ float shared[4][5];
  for (int at = 0; at < 20; ++at)
    local[at / 5][at % 5] = shared[at / 5][at % 5] = static_cast<float>(at);
  out[0] = trace(matrix{local[0], 4, 5});
  out[1] = trace(matrix{shared[0], 4, 5});

  cuvarargs::varargs_reader reader{args};
  out[2] = trace(reader.next<matrix>());
  const auto a = reader.next<cuda::std::span<const float* const>>();
  out[3] = a[1][2];
}

int main(int argc, char** /*argv*/) {
  const int height = 30 + argc;
  const int width = 20 + argc;
  std::vector<float> numbers(static_cast<std::size_t>(height) * width);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const matrix on_host{numbers.data(), height, width};
  const std::vector<float*> rows{to_device<float>({1, 2}).data(),
                                 to_device<float>({3, 4, 5}).data()};

  const auto out = to_device(std::vector<float>(4));
  cuvarargs::launch(traces, {1, 1}, out.data(), cuvarargs::copy(on_host), rows);

  const float small = trace(matrix{numbers.data(), 4, 5});
  return to_host(out) == std::vector<float>{small, small, trace(on_host), 5} ? 0 : 1;
}
