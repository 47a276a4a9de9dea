// N inputs of different lengths, in one launch.
#include "device_data.cuh"

using input = cuda::std::span<const float>;

// The kernel declares its group, so launch refuses any other list.
__global__ void concatenate(float* out,
                            const __grid_constant__ cuvarargs::varargs<size_t, input> args) {
  const auto [offset, values] = cuvarargs::varargs_reader{args}.rest<size_t, input>()[blockIdx.x];
  for (size_t i = threadIdx.x; i < values.size(); i += blockDim.x) out[offset + i] = values[i];
}

int main() {
  constexpr unsigned count = 3000;
  std::vector<float> expected;
  cuvarargs::list inputs;
  for (unsigned index = 0; index < count; ++index) {
    const std::vector<float> values(index % 300, static_cast<float>(index));
    inputs.push(expected.size(), to_device(values));
    expected.insert(expected.end(), values.begin(), values.end());
  }
  const auto out = to_device(std::vector<float>(expected.size()));
  cuvarargs::launch(concatenate, {count, 128}, out.data(), inputs);
  return to_host(out) == expected ? 0 : 1;
}
