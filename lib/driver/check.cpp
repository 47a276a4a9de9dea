#include "driver/check.hpp"

#include "driver/mailbox.hpp"
#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

// The runtime's cudaErrorInsufficientDriver and cudaErrorInvalidDeviceFunction. The other codes in
// this file have the same numbers in the runtime and the driver.
constexpr int insufficient_driver = 35;
constexpr int invalid_device_function = 98;

void throw_if_cannot_start(int code, const char* detail) {
  // The parent may have started CUDA without this library.
  if (is_forked_child() || (was_forked() && code == CUDA_ERROR_NOT_INITIALIZED)) {
    fail(CUVARARGS_FORKED,
         "this process was forked after CUDA had started, so it cannot use CUDA: fork before the "
         "first CUDA call, or exec");
  }
  if (code == CUDA_ERROR_STUB_LIBRARY || code == insufficient_driver) {
    fail(CUVARARGS_NO_DRIVER,
         "no usable NVIDIA driver ({}): install one that supports this program's CUDA version, and "
         "12.4 at least; in a container, pass the GPU through",
         detail);
  }
  if (code == CUDA_ERROR_NO_DEVICE) {
    fail(CUVARARGS_NO_GPU, "the driver sees no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
}

// `context` is null for the current one.
void throw_if_trapped(int code, CUcontext context = nullptr) {
  if (code != CUDA_ERROR_LAUNCH_FAILED && code != CUDA_ERROR_ILLEGAL_INSTRUCTION) return;
  if (context == nullptr) cuda().cuCtxGetCurrent(&context);
  mailbox* newest = mailbox::newest_of(context);
  if (newest != nullptr && newest->has_fault()) newest->throw_fault();
}

[[noreturn]] void fail_for_architecture(const char* architectures) {
  std::string built;
  for (const std::string_view each : split_items(architectures == nullptr ? "" : architectures)) {
    built += fmt::format("{}sm_{}", built.empty() ? "" : ", ", each.substr(0, each.size() - 1));
  }
  fail(CUVARARGS_WRONG_ARCHITECTURE,
       "the kernel has no code for this GPU, which is sm_{0}; it was launched from a file built "
       "for {1}: compile the kernel with -arch=sm_{0}",
       gpu_architecture(), built.empty() ? "another architecture" : built);
}

}  // namespace

int gpu_attribute(CUdevice_attribute which) {
  CUdevice device = 0;
  int value = 0;
  check(cuda().cuCtxGetDevice(&device), "finding the GPU");
  check(cuda().cuDeviceGetAttribute(&value, which, device), "asking about the GPU");
  return value;
}

int gpu_architecture() {
  return 10 * gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void fail_to_start(CUresult result, const char* detail) {
  throw_if_cannot_start(result, detail);
  fail(CUVARARGS_CUDA_ERROR, "{} with CUDA error {}", detail, static_cast<int>(result));
}

void fail_in_driver(CUresult result, const char* doing, CUcontext context) {
  throw_if_trapped(result, context);
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) fail_for_architecture(nullptr);
  CUcontext current = nullptr;
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
      (cuda().cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == nullptr)) {
    fail(CUVARARGS_NO_CONTEXT,
         "{}: this thread has no live CUDA context; call cudaSetDevice or cuCtxSetCurrent first",
         doing);
  }
  const char* name = "an unknown error";
  const char* description = "";
  if (cuda().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      cuda().cuGetErrorString(result, &description) != CUDA_SUCCESS) {
    fail(CUVARARGS_CUDA_ERROR, "{}: CUDA error {}", doing, static_cast<int>(result));
  }
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? CUVARARGS_OUT_OF_MEMORY : CUVARARGS_CUDA_ERROR,
       "{}: {} ({})", doing, description, name);
}

void fail_in_runtime(int error, const char* description, const char* architectures) {
  throw_if_cannot_start(error, description);
  throw_if_trapped(error);
  if (error == CUDA_ERROR_NO_BINARY_FOR_GPU) fail_for_architecture(architectures);
  fail(error == CUDA_ERROR_OUT_OF_MEMORY ? CUVARARGS_OUT_OF_MEMORY : CUVARARGS_CUDA_ERROR,
       "the CUDA runtime failed: {} (error {}){}", description, error,
       error == invalid_device_function
           ? ": launch a __global__ function, from the program or library that defines it"
           : "");
}

}  // namespace cuvarargs::lib
