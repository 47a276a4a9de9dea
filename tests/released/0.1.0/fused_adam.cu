// Adam with gradient clipping over 300 tensors: two launches a step, replayed from a graph.
#include <cuda_bf16.h>

#include <cmath>

#include "device_data.cuh"

using cuvarargs::per_item;

struct tensor_state {
  float squared_norm;
  float step;
};

struct add_squares {
  template <typename T>
  __device__ void operator()(size_t /*item*/, size_t offset, cuda::std::span<const T> gradient,
                             tensor_state* state) const {
    float sum = 0;
    for (size_t i = threadIdx.x; i < gradient.size(); i += cuvarargs::chunk_threads) {
      const auto value = static_cast<float>(gradient[i]);
      sum += value * value;
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(&state->squared_norm, sum);
    if (threadIdx.x == 0 && offset == 0) ++state->step;
  }
};

struct adam {
  template <typename T>
  __host__ __device__ void operator()(T& weight, const T& gradient, float& mean, float& variance,
                                      const tensor_state* state) const {
    const float clipped = static_cast<float>(gradient) / fmaxf(1, sqrtf(state->squared_norm));
    mean = 0.9F * mean + 0.1F * clipped;
    variance = 0.999F * variance + 0.001F * clipped * clipped;
    const float change = mean / (1 - powf(0.9F, state->step)) /
                         (sqrtf(variance / (1 - powf(0.999F, state->step))) + 1e-3F);
    weight = static_cast<T>(static_cast<float>(weight) - 0.1F * change);
  }
};

template <typename T>
bool matches_cpu(float tolerance) {
  constexpr size_t count = 300;
  constexpr int steps = 3;
  const auto states = to_device(std::vector<tensor_state>(count));
  std::vector<cuda::std::span<T>> weights;
  std::vector<std::vector<T>> gradients;

  cuvarargs::batch<const T*, per_item<tensor_state*>> norms;
  cuvarargs::batch<T*, const T*, float*, float*, per_item<const tensor_state*>> parameters;
  for (size_t item = 0; item < count; ++item) {
    const size_t length = item * item / 8;
    std::vector<T>& values = gradients.emplace_back(length);
    for (size_t i = 0; i < length; ++i)
      values[i] = static_cast<T>(0.1F * sinf(static_cast<float>(i + item)));
    const T* gradient = to_device(values).data();
    const std::vector<float> zeros(length);
    weights.push_back(to_device(std::vector<T>(length, static_cast<T>(1.0F))));
    norms.add(length, gradient, &states[item]);
    parameters.add(length, weights[item].data(), gradient, to_device(zeros).data(),
                   to_device(zeros).data(), &states[item]);
  }

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t step = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemset2DAsync(states.data(), sizeof(tensor_state), 0, sizeof(float), count,
                    stream);  // the norms
  cuvarargs::apply_chunks(add_squares{}, norms, stream);
  cuvarargs::apply(adam{}, parameters, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&step, graph);
  for (int turn = 0; turn < steps; ++turn) cudaGraphLaunch(step, stream);

  bool right = true;
  for (size_t item = 0; item < count; ++item) {
    tensor_state state{};
    for (const T value : gradients[item]) state.squared_norm += powf(static_cast<float>(value), 2);
    const std::vector<T> found = to_host(weights[item]);
    for (size_t i = 0; i < found.size(); ++i) {
      auto weight = static_cast<T>(1.0F);
      float moments[2] = {};
      for (int turn = 1; turn <= steps; ++turn) {
        state.step = static_cast<float>(turn);
        adam{}(weight, gradients[item][i], moments[0], moments[1], &state);
      }
      right =
          right && std::abs(static_cast<float>(found[i]) - static_cast<float>(weight)) <= tolerance;
    }
  }
  return right;
}

int main() { return matches_cpu<float>(1e-4F) && matches_cpu<__nv_bfloat16>(0.025F) ? 0 : 1; }
