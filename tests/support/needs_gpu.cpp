#include <cuda_runtime_api.h>

const char* reason_to_skip() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0 ? nullptr : "no GPU";
}
