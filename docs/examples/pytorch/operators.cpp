// Three operators over lists of float tensors, each one launch on PyTorch's current stream.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

#include <cmath>

#include "kernels.hpp"

namespace {

using tensors = at::TensorList;

// The data of list[index], which must be as long as like[index], and on the current device.
float* data_of(tensors list, tensors like, size_t index) {
  TORCH_CHECK(list.size() == like.size(), "the lists differ in length");
  const at::Tensor& tensor = list[index];
  TORCH_CHECK(tensor.is_cuda() && tensor.device() == like[0].device() && tensor.is_contiguous() &&
                  tensor.numel() == like[index].numel(),
              "tensor ", index, " must be contiguous, of its partners' size and on their GPU");
  return tensor.data_ptr<float>();
}

c10::cuda::CUDAGuard on_device_of(tensors list) {
  TORCH_CHECK(!list.empty(), "the list is empty");
  return c10::cuda::CUDAGuard{list[0].device()};
}

void add(tensors x, tensors y, double alpha) {
  const auto guard = on_device_of(x);
  add_batch batch;
  for (size_t i = 0; i < x.size(); ++i) batch.add(x[i].numel(), data_of(x, x, i), data_of(y, x, i));
  launch_add(batch, static_cast<float>(alpha), c10::cuda::getCurrentCUDAStream());
}

// Flattens its inputs.
at::Tensor cat(tensors inputs) {
  const auto guard = on_device_of(inputs);
  int64_t length = 0;
  for (const at::Tensor& input : inputs) length += input.numel();
  at::Tensor out = at::empty({length}, inputs[0].options());
  copy_batch batch;
  auto* next = out.data_ptr<float>();
  for (size_t i = 0; i < inputs.size(); next += inputs[i++].numel()) {
    batch.add(inputs[i].numel(), next, data_of(inputs, inputs, i));
  }
  launch_copy(batch, c10::cuda::getCurrentCUDAStream());
  return out;
}

void adam(tensors weights, tensors gradients, tensors means, tensors variances, int64_t step,
          double rate) {
  const auto guard = on_device_of(weights);
  adam_batch batch;
  for (size_t i = 0; i < weights.size(); ++i) {
    batch.add(weights[i].numel(), data_of(weights, weights, i), data_of(gradients, weights, i),
              data_of(means, weights, i), data_of(variances, weights, i));
  }
  const adam_settings settings{0.9F, 0.999F, 1e-8F,
                               static_cast<float>(rate / (1 - std::pow(0.9, step))),
                               static_cast<float>(1 / std::sqrt(1 - std::pow(0.999, step)))};
  launch_adam(batch, settings, c10::cuda::getCurrentCUDAStream());
}

}  // namespace

TORCH_LIBRARY(many, library) {
  library.def("add_(Tensor(a!)[] x, Tensor[] y, float alpha) -> ()", add);
  library.def("cat(Tensor[] inputs) -> Tensor", cat);
  library.def(
      "adam_(Tensor(a!)[] weights, Tensor[] gradients, Tensor(b!)[] means, Tensor(c!)[] variances, "
      "int step, float rate) -> ()",
      adam);
}
