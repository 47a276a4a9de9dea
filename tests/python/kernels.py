"""What the tests on a GPU launch."""

import cuvarargs as cv
import torch

SOURCE = r"""
#include <cuvarargs/reader.cuh>
#include <cuda/std/complex>
using namespace cuvarargs;
using cuda::std::span;
struct point { float x, y; };

__global__ void blend(float* out, int n,
                      const __grid_constant__ varargs<float, const float*> terms) {
  float sum = 0;
  varargs_reader{terms}.for_each<float, const float*>([&](float a, const float* x) {
    sum += x ? a * x[threadIdx.x] : a;
  });
  if (threadIdx.x < n) out[threadIdx.x] = sum;
}
__global__ void copy(float* out, const __grid_constant__ varargs<> given) {
  const varargs_reader reader{given};
  out[threadIdx.x] = reader.at<flat<const float>>(0)[threadIdx.x] *
                     reader.get_or<double>("scale", 1);
}
using four = once<text, cuda::std::complex<float>, span<const short>, jagged<const float>>;
__global__ void kinds(double* out, point p, const __grid_constant__ varargs<four> given) {
  varargs_reader reader{given};
  out[0] = p.y;
  out[1] = reader.next<text>().size();
  out[2] = reader.next<cuda::std::complex<float>>().imag();
  out[3] = reader.next<span<const short>>()[1];
  out[4] = reader.next<jagged<const float>>()[1][0];
}
"""
blend, copy = cv.compile(SOURCE, "blend"), cv.compile(SOURCE, "copy")
axpy = cv.elementwise("float& x, const float& y, float a", "x += a * y;")
squares = cv.reduction("const float& x", map="x * x", reduce="a + b", identity="0.0f")


def ones(*shape, **options):
    return torch.ones(*shape, device="cuda", **options)
