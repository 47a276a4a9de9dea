// Kernels from NVRTC, loaded with the driver API. The tests do not link the driver, so that they
// start, and skip, where there is none.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <cuvarargs/cuvarargs.hpp>

#include "support/jit.hpp"

#define DRIVER(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function))

inline int gpu_architecture() {
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, 0);
  return 10 * gpu.major + gpu.minor;
}

class loaded_library {
 public:
  explicit loaded_library(const std::string& cubin) {
    DRIVER(cuLibraryLoadData)(&library_, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  }
  loaded_library(const loaded_library&) = delete;
  loaded_library& operator=(const loaded_library&) = delete;
  ~loaded_library() { DRIVER(cuLibraryUnload)(library_); }

  CUkernel kernel(const char* name) const {
    CUkernel found = nullptr;
    DRIVER(cuLibraryGetKernel)(&found, library_, name);
    return found;
  }

  // One thread, through the C ABI.
  void launch(const char* name, const cuvarargs::list& parameters,
              const cuvarargs::list& values) const {
    const cuvarargs_kernel target = cuvarargs::driver_kernel{kernel(name)}.get();
    const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
    const cuvarargs_arguments arguments{sizeof arguments,
                                        cuvarargs::detail::bytes_of(parameters),
                                        cuvarargs::detail::bytes_of(values),
                                        nullptr,
                                        nullptr,
                                        nullptr};
    cuvarargs::detail::check(cuvarargs_launch(&target, &config, &arguments));
  }

 private:
  CUlibrary library_ = nullptr;
};
