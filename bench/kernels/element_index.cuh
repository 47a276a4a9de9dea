#pragma once

__device__ inline unsigned element_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
