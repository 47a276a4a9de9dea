// A type of one's own goes into a list, and the list into a launch with <<<>>>.
#include <cstdio>
#include <cuvarargs/cuvarargs.cuh>
#include <optional>

#include "device_data.cuh"

struct image {
  float* pixels;
  size_t width, height, pitch;
};

template <>
struct cuvarargs::push_as<image> {
  static auto convert(const image& given) {
    return cuvarargs::pitched(given.pixels, given.width, given.height, given.pitch);
  }
};

__global__ void total(float* out, const __grid_constant__ cuvarargs::varargs<> args) {
  cuvarargs::varargs_reader reader{args};
  const auto pixels = reader.next<cuvarargs::strided<const float, 2>>();
  const float gain = reader.next<cuda::std::optional<float>>().value_or(1);
  for (int y = 0; y < pixels.extent(0); ++y) {
    for (int x = 0; x < pixels.extent(1); ++x) *out += gain * pixels(y, x);
  }
}

int main() {
  const auto padded_rows = to_device(std::vector<float>{1, 2, -9, 3, 4, -9});
  const auto result = to_device(std::vector<float>{0});
  cudaStream_t stream = cudaStreamPerThread;

  cuvarargs::list values;
  values.push(image{padded_rows.data(), 2, 2, 3 * sizeof(float)}, std::optional{10.0F});
  total<<<1, 1, 0, stream>>>(result.data(), cuvarargs::as_parameter(values, stream));
  cuvarargs::synchronize(stream);

  const float found = to_host(result)[0];
  std::printf("total: %g\n", found);
  return found == 100 ? 0 : 1;
}
