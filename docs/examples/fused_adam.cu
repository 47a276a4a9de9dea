// Adam with clipping by the global norm, over tensors of two types and layouts, as one graph.
#include <cuda_bf16.h>

#include <cmath>
#include <cuda/std/functional>

#include "device_data.cuh"

using cuvarargs::mixed;
using cuvarargs::named;

struct square {
  __device__ float operator()(const float& gradient) const { return gradient * gradient; }
};

struct factors {
  float clip, rate, correction;
};

__host__ __device__ factors factors_for(float squared_norm, float rate, float step) {
  return {1 / fmaxf(1, sqrtf(squared_norm)), rate / (1 - powf(0.9F, step)),
          1 / (1 - powf(0.999F, step))};
}

__global__ void prepare(factors* out, const float* squared_norm,
                        const __grid_constant__ cuvarargs::varargs<> schedule) {
  const cuvarargs::varargs_reader reader{schedule};
  *out = factors_for(*squared_norm, reader.get<float>("rate"), reader.get<float>("step"));
}

struct adam {
  const factors* now;

  __host__ __device__ void operator()(float& weight, const float& gradient, float& mean,
                                      float& variance) const {
    const float clipped = gradient * now->clip;
    mean = 0.9F * mean + 0.1F * clipped;
    variance = 0.999F * variance + 0.001F * clipped * clipped;
    weight -= now->rate * mean / (sqrtf(variance * now->correction) + 1e-8F);
  }
};

using any_weight = mixed<float, __nv_bfloat16>;
using any_gradient = mixed<const float, const __nv_bfloat16>;

// A square matrix of weights, whose gradient may be transposed.
template <typename T>
struct layer {
  long long side;
  bool is_transposed;
  std::vector<T> slopes{};
  cuda::std::span<T> weights{};

  template <typename U>
  cuvarargs::strided<U, 2> matrix(cuda::std::span<U> values, bool transposed = false) const {
    const long long size = sizeof(U);
    return {values.data(),
            {side, side},
            {transposed ? size : side * size, transposed ? side * size : size}};
  }

  void add_to(cuvarargs::batch<any_gradient>& gradients,
              cuvarargs::batch<any_weight, any_gradient, float*, float*>& parameters) {
    for (long long at = 0; at < side * side; ++at) slopes.push_back(sinf(static_cast<float>(at)));
    weights = to_device(std::vector<T>(slopes.size(), 1.0F));
    const std::vector<float> zeros(slopes.size());
    const auto weight = matrix(weights);
    const auto gradient = matrix(to_device(slopes), is_transposed);
    const auto mean = matrix(to_device(zeros));
    const auto variance = matrix(to_device(zeros));
    gradients.add(gradient);
    parameters.add(weight, gradient, mean, variance);
  }

  bool matches_cpu(float squared_norm, float tolerance) const {
    const std::vector<T> found = to_host(weights);
    bool right = true;
    for (long long at = 0; at < side * side; ++at) {
      float weight = 1;
      float moments[2] = {};
      for (const float step : {1.0F, 2.0F, 3.0F}) {
        const factors now = factors_for(squared_norm, 0.1F / step, step);
        adam{&now}(weight, slopes[is_transposed ? at % side * side + at / side : at], moments[0],
                   moments[1]);
        weight = static_cast<T>(weight);
      }
      right = right && std::abs(static_cast<float>(found[at]) - weight) <= tolerance;
    }
    return right;
  }
};

int main() {
  cuvarargs::batch<any_gradient> gradients;
  cuvarargs::batch<any_weight, any_gradient, float*, float*> parameters;
  layer<float> first{96, true};
  layer<__nv_bfloat16> second{301, false};
  first.add_to(gradients, parameters);
  second.add_to(gradients, parameters);
  const auto norm = to_device<float>({0});
  float* squared_norm = norm.data();
  factors* now = to_device<factors>({{}}).data();

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  cuvarargs::list values;
  values.push(named("rate", 0.0F), named("step", 0.0F));
  cuvarargs::live_list schedule{values, stream};

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cuvarargs::transform_reduce(square{}, cuda::std::plus{}, 0.0F, gradients, squared_norm, stream);
  cuvarargs::launch(prepare, {1, 1, 0, stream}, now, squared_norm, schedule);
  cuvarargs::apply_on_copies(adam{now}, parameters, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (const float step : {1.0F, 2.0F, 3.0F}) {
    schedule.assign(values.set("rate", 0.1F / step).set("step", step), stream);
    cudaGraphLaunch(executable, stream);
  }

  double expected = 0;
  for (const float slope : first.slopes) expected += slope * slope;
  for (const float slope : second.slopes) expected += slope * slope;
  const float found = to_host(norm)[0];
  return std::abs(found - expected) < 1e-5 * expected && first.matches_cpu(found, 1e-5F) &&
                 second.matches_cpu(found, 0.008F)
             ? 0
             : 1;
}
