#include <cuvarargs/cuvarargs.cuh>

#include "kernels.hpp"

struct add_scaled {
  float alpha;
  __device__ void operator()(float& x, const float& y) const { x += alpha * y; }
};

struct assign {
  __device__ void operator()(float& target, const float& source) const { target = source; }
};

struct adam : adam_settings {
  __device__ void operator()(float& weight, const float& gradient, float& mean,
                             float& variance) const {
    mean = beta1 * mean + (1 - beta1) * gradient;
    variance = beta2 * variance + (1 - beta2) * gradient * gradient;
    weight -= step_size * mean / (sqrtf(variance) * variance_scale + epsilon);
  }
};

void launch_add(const add_batch& tensors, float alpha, cudaStream_t stream) {
  cuvarargs::apply_on_copies(add_scaled{alpha}, tensors, stream);
}

void launch_copy(const copy_batch& tensors, cudaStream_t stream) {
  cuvarargs::apply_on_copies(assign{}, tensors, stream);
}

void launch_adam(const adam_batch& tensors, adam_settings settings, cudaStream_t stream) {
  cuvarargs::apply_on_copies(adam{settings}, tensors, stream);
}
