// What only the caller's copy of the CUDA runtime knows: its kernels, and its current device.
#pragma once

#include <cuvarargs/c/abi.h>

#include <cuvarargs/format/error.hpp>
#include <cuvarargs/launch/config.hpp>

namespace cuvarargs::detail {

CUVARARGS_LOCAL inline cuvarargs_status status_of(cudaError_t result,
                                                  const char* architectures = nullptr) {
  if (result == cudaSuccess) return CUVARARGS_OK;
  static_cast<void>(cudaGetLastError());  // the status reports it
  return cuvarargs_explain_runtime_error(result, cudaGetErrorString(result), architectures);
}

// Runs a call of the C ABI. Like a runtime call, it starts the device's context if there is none.
template <typename Call>
CUVARARGS_LOCAL cuvarargs_status in_context(const Call& call) {
  const cuvarargs_status status = call();
  if (status != CUVARARGS_NO_CONTEXT) return status;
  int device = 0;
  cudaError_t result = cudaGetDevice(&device);
  if (result == cudaSuccess) result = cudaSetDevice(device);
  return result == cudaSuccess ? call() : status_of(result);
}

template <typename Call>
CUVARARGS_LOCAL void check_in_context(const Call& call) {
  check(in_context(call));
}

// Starts the context too.
CUVARARGS_LOCAL inline cuvarargs_status find_function(const void* symbol, const char* architectures,
                                                      cudaFunction_t* function) {
  return status_of(cudaGetFuncBySymbol(function, symbol), architectures);
}

// The linker's mark for where this program or library starts.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" CUVARARGS_LOCAL const char __ehdr_start[];

struct kernel_cache {
  u64 words[16];
};

// Asking the runtime for a kernel costs a twentieth of a launch, so the answer is kept. Not for
// another library's kernel: that one could be unloaded, and its address given to a new kernel.
CUVARARGS_LOCAL inline u64* cache_for(const void* symbol) {
  static thread_local kernel_cache caches[16];
  static char after_all_code;
  const auto address = reinterpret_cast<u64>(symbol);
  const bool is_own = address >= reinterpret_cast<u64>(__ehdr_start) &&
                      address < reinterpret_cast<u64>(&after_all_code);
  return is_own ? caches[mix(0, address) % 16].words : nullptr;
}

template <typename... Parameters>
CUVARARGS_LOCAL cuvarargs_kernel c_kernel(void (*kernel)(Parameters...),
                                          const char* architectures = nullptr) {
  cudaFunction_t function = nullptr;
  check(find_function(reinterpret_cast<const void*>(kernel), architectures, &function));
  return {sizeof(cuvarargs_kernel), function, nullptr, nullptr, nullptr, nullptr};
}

inline cuvarargs_config c_config(const config& where) {
  const cudaLaunchConfig_t& launch = where.get();
  return {sizeof(cuvarargs_config),
          {launch.gridDim.x, launch.gridDim.y, launch.gridDim.z},
          {launch.blockDim.x, launch.blockDim.y, launch.blockDim.z},
          launch.dynamicSmemBytes,
          launch.stream,
          launch.attrs,
          launch.numAttrs};
}

}  // namespace cuvarargs::detail
