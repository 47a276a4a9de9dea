// One __device__ function, compiled once, takes any number of numbers of any types.
#include "device_data.cuh"

__device__ __noinline__ double largest(cuvarargs::varargs_reader values) {
  double most = -1e308;
  values.visit_each([&](auto value) { most = fmax(most, static_cast<double>(value)); });
  return most;
}

__global__ void compare(double* out) {
  out[0] = largest(cuvarargs::make_list(1, 2.5F, threadIdx.x));
  out[1] = largest(cuvarargs::make_list(-3.0, short{-2}));
}

int main() {
  const auto out = to_device(std::vector<double>(2));
  compare<<<1, 1>>>(out.data());
  return to_host(out) == std::vector{2.5, -2.0} ? 0 : 1;
}
