// A weighted sum of columns of any types. A column may come after a mask of its null rows.
#include "device_data.cuh"

const char* source = R"(
#include <cuvarargs/reader.cuh>

struct weighted_sum {
  double sum = 0;
  double weight = 1;
  bool is_null = false;

  __device__ void operator()(double next_weight) { weight = next_weight; }
  __device__ void operator()(const bool* nulls) { is_null = nulls[threadIdx.x]; }
  template <typename T>
  __device__ void operator()(const T* column) {
    sum += is_null ? 0 : weight * column[threadIdx.x];
    is_null = false;
  }
};

__global__ void evaluate(double* out, const __grid_constant__ cuvarargs::varargs<> terms) {
  weighted_sum row;
  cuvarargs::varargs_reader{terms}.visit_each<double, const bool*, const int*, const float*>(row);
  out[threadIdx.x] = row.sum;
})";

int main() {
  const cuvarargs::program evaluate{source, "evaluate"};
  const int* counts = to_device(std::vector{1, 2, 3}).data();
  const float* prices = to_device(std::vector{0.5F, 1.5F, 2.5F}).data();
  const auto* nulls = reinterpret_cast<const bool*>(to_device(std::vector<char>{0, 1, 0}).data());
  const auto out = to_device(std::vector<double>(3));

  bool is_right = true;
  for (const bool has_nulls : {false, true}) {
    for (const double weight : {2.0, 4.0}) {
      cuvarargs::list terms;
      terms.push(10.0, counts, weight);
      if (has_nulls) terms.push(nulls);
      cuvarargs::launch(evaluate, {1, 3}, out.data(), terms.push(prices));
      const double middle = has_nulls ? 20 : 20 + 1.5 * weight;
      is_right =
          is_right && to_host(out) == std::vector{10 + 0.5 * weight, middle, 30 + 2.5 * weight};
    }
  }
  return is_right && evaluate.specialisations() == 2 ? 0 : 1;  // a new weight is no new layout
}
