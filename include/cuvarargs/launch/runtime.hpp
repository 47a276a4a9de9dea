// What only the caller's copy of the CUDA runtime knows: its kernels, and what stream 0 means.
//
// Every function that depends on those is static, here and in the headers above. An inline one
// could be replaced at link time by another file's or another library's, with other settings.
#pragma once

#include <cuda_runtime_api.h>

#include <cuvarargs/format/error.hpp>
#include <cuvarargs/launch/config.hpp>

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

static inline cuvarargs_status status_of(cudaError_t result) {
  if (result == cudaSuccess) return CUVARARGS_OK;
  static_cast<void>(cudaGetLastError());  // the status reports it
#ifdef __CUDA_ARCH_LIST__
  const char* architectures = CUVARARGS_QUOTE(__CUDA_ARCH_LIST__);
#else
  const char* architectures = nullptr;
#endif
  return cuvarargs_explain_runtime_error(result, cudaGetErrorString(result), architectures);
}

static inline void check_runtime(cudaError_t result) { check(status_of(result)); }

// Runs a call of the C ABI. Like a runtime call, it starts the device's context if there is none.
template <typename Call>
static inline void check_in_context(const Call& call) {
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
static inline cuvarargs_status find_function(const void* symbol, cudaFunction_t* function) {
  return status_of(cudaGetFuncBySymbol(function, symbol));
}

// The linker's mark for where this program or library starts.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

// Asking the runtime for a kernel costs a twentieth of a launch, so the answer is kept. Not for
// another library's kernel: that one could be unloaded, and its address given to a new kernel.
static inline cuvarargs_kernel_memo* memo_of(const void* symbol) {
  static thread_local cuvarargs_kernel_memo memos[16];
  static char after_all_code;
  const auto address = reinterpret_cast<u64>(symbol);
  const bool is_own = address >= reinterpret_cast<u64>(__ehdr_start) &&
                      address < reinterpret_cast<u64>(&after_all_code);
  return is_own ? &memos[mix(0, address) % 16] : nullptr;
}

template <typename... Parameters>
static cuvarargs_kernel resolve(void (*kernel)(Parameters...)) {
  cudaFunction_t function = nullptr;
  check(find_function(reinterpret_cast<const void*>(kernel), &function));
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
