// Turns CUDA's error codes into messages that say what to do.
#pragma once

#include "driver/driver.hpp"

namespace cuvarargs::lib {

// Of the current context's GPU. The second gives 90 for sm_90.
int gpu_attribute(CUdevice_attribute which);
int gpu_architecture();

// For when the driver cannot be asked about the error.
[[noreturn]] void fail_to_start(CUresult result, const char* detail);

// If a failed read in `context`, or else the current one, is behind the error, that fault is what
// is thrown.
[[noreturn]] void fail_in_driver(CUresult result, const char* doing, CUcontext context = nullptr);

// For an error of the caller's runtime. `architectures` is its __CUDA_ARCH_LIST__, or null.
[[noreturn]] void fail_in_runtime(int error, const char* description, const char* architectures);

inline void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) fail_in_driver(result, doing);
}

}  // namespace cuvarargs::lib
