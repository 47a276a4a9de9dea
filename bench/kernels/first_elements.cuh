// Kernels that do next to nothing, for the cost of a launch.
#include <cuvarargs/reader_core.cuh>

__global__ void blend(float* out,
                      const __grid_constant__ cuvarargs::varargs<float, const float*> terms) {
  float sum = 0;
  cuvarargs::varargs_reader{terms}.for_each<float, const float*>(
      [&](float weight, const float* x) { sum += weight * *x; });
  *out = sum;
}

__global__ void total(float* out, const __grid_constant__ cuvarargs::varargs<const float*> arrays) {
  float sum = 0;
  cuvarargs::varargs_reader{arrays}.for_each<const float*>([&](const float* x) { sum += *x; });
  *out = sum;
}

__global__ void by_name(float* out, const __grid_constant__ cuvarargs::varargs<> given) {
  const cuvarargs::varargs_reader reader{given};
  *out = reader.get<float>("a") + reader.get<float>("b");
}
