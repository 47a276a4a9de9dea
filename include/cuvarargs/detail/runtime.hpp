// What only the caller's copy of the CUDA runtime knows: its kernels, and what stream 0 means.
//
// Every function that depends on those is static, here and in the headers above. An inline one
// could be replaced at link time by another file's or another library's, with other settings.
#pragma once

#include <cuda_runtime_api.h>

#include <cuvarargs/config.hpp>
#include <cuvarargs/error.hpp>

#define CUVARARGS_QUOTE_(...) #__VA_ARGS__
#define CUVARARGS_QUOTE(...) CUVARARGS_QUOTE_(__VA_ARGS__)

namespace cuvarargs::detail {

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static constexpr bool per_thread_default_stream = true;
#else
static constexpr bool per_thread_default_stream = false;
#endif

template <bool PerThread = per_thread_default_stream>
cudaStream_t explicit_stream(cudaStream_t stream) {
  if (stream != nullptr) return stream;
  return PerThread ? cudaStreamPerThread : cudaStreamLegacy;
}

static inline void check_runtime(cudaError_t result) {
  if (result == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // the exception reports it
#ifdef __CUDA_ARCH_LIST__
  const char* architectures = CUVARARGS_QUOTE(__CUDA_ARCH_LIST__);
#else
  const char* architectures = nullptr;
#endif
  raise(cuvarargs_explain_runtime_error(result, cudaGetErrorString(result), architectures));
}

// Runs a call of the C ABI. Like a runtime call, it starts the device's context if there is none.
template <typename Call>
static void check_in_context(const Call& call) {
  cuvarargs_status status = call();
  if (status == CUVARARGS_NO_CONTEXT) {
    int device = 0;
    check_runtime(cudaGetDevice(&device));
    check_runtime(cudaSetDevice(device));
    status = call();
  }
  check(status);
}

// Starts the context too.
template <typename... Parameters>
static cuvarargs_kernel resolve(void (*kernel)(Parameters...)) {
  cudaFunction_t function = nullptr;
  check_runtime(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel)));
  return {sizeof(cuvarargs_kernel), function, nullptr, nullptr};
}

static inline cuvarargs_config resolve(const config& where) {
  const cudaLaunchConfig_t& launch = where.get();
  return {sizeof(cuvarargs_config),
          {launch.gridDim.x, launch.gridDim.y, launch.gridDim.z},
          {launch.blockDim.x, launch.blockDim.y, launch.blockDim.z},
          launch.dynamicSmemBytes,
          explicit_stream(launch.stream),
          launch.attrs,
          launch.numAttrs};
}

}  // namespace cuvarargs::detail

#undef CUVARARGS_QUOTE
#undef CUVARARGS_QUOTE_
