// Keeps PyTorch's headers away from nvcc, which is slow to read them.
#pragma once

#include <cuvarargs/batch/batch.hpp>

using add_batch = cuvarargs::batch<float*, const float*>;
using copy_batch = cuvarargs::batch<float*, const float*>;
// Weights, gradients, and the two moments.
using adam_batch = cuvarargs::batch<float*, const float*, float*, float*>;

struct adam_settings {
  float beta1, beta2, epsilon;
  float step_size;       // the learning rate, over the first bias correction
  float variance_scale;  // one over the root of the second
};

void launch_add(const add_batch& tensors, float alpha, cudaStream_t stream);
void launch_copy(const copy_batch& tensors, cudaStream_t stream);
void launch_adam(const adam_batch& tensors, adam_settings settings, cudaStream_t stream);
