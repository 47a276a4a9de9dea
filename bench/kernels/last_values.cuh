// As first_elements.cuh, for the types that need libcu++.
#include <cuvarargs/reader.cuh>

struct pair {
  double a, b;
};
CUVARARGS_FIELDS(pair, a, b);

__global__ void of_record(
    float* out, const __grid_constant__ cuvarargs::varargs<cuvarargs::record<pair>> given) {
  const auto both = cuvarargs::varargs_reader{given}.next<cuvarargs::record<pair>>();
  *out = static_cast<float>(both.a + both.b);
}

__global__ void of_array(float* out, const __grid_constant__ cuvarargs::varargs<> given) {
  *out = cuvarargs::varargs_reader{given}.next<cuda::std::span<const float>>().back();
}

using floats = cuda::std::span<const float>;

__global__ void of_floats(float* out, const __grid_constant__ cuvarargs::varargs<floats> given) {
  *out = cuvarargs::varargs_reader{given}.next<floats>().back();
}
