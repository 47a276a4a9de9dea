// The seam: every call that the library makes to CUDA. They are looked up in libcuda.so.1 at first
// use, so the library loads without a driver, and the tests can put a simulated one in its place.
#pragma once

#include <cuda.h>

#include <atomic>

#include "types/failure.hpp"

// cuda.h maps some of these names to later versions; the look-up follows it.
#define CUVARARGS_DRIVER_CALLS(X)      \
  X(cuInit)                            \
  X(cuGetErrorName)                    \
  X(cuGetErrorString)                  \
  X(cuCtxGetCurrent)                   \
  X(cuCtxGetId)                        \
  X(cuCtxGetDevice)                    \
  X(cuDeviceGetAttribute)              \
  X(cuThreadExchangeStreamCaptureMode) \
  X(cuMemAlloc)                        \
  X(cuMemPoolCreate)                   \
  X(cuMemPoolDestroy)                  \
  X(cuMemPoolGetAttribute)             \
  X(cuMemPoolSetAttribute)             \
  X(cuMemPoolTrimTo)                   \
  X(cuMemAllocFromPoolAsync)           \
  X(cuMemFreeAsync)                    \
  X(cuMemHostAlloc)                    \
  X(cuMemFreeHost)                     \
  X(cuMemHostRegister)                 \
  X(cuMemHostGetDevicePointer)         \
  X(cuMemcpyHtoDAsync)                 \
  X(cuMemcpyDtoDAsync)                 \
  X(cuPointerGetAttributes)            \
  X(cuStreamCreate)                    \
  X(cuStreamGetId)                     \
  X(cuStreamGetCtx)                    \
  X(cuStreamGetGreenCtx)               \
  X(cuStreamIsCapturing)               \
  X(cuStreamGetCaptureInfo_v3)         \
  X(cuStreamWaitEvent)                 \
  X(cuStreamQuery)                     \
  X(cuStreamSynchronize)               \
  X(cuEventCreate)                     \
  X(cuEventDestroy)                    \
  X(cuEventRecord)                     \
  X(cuEventQuery)                      \
  X(cuEventSynchronize)                \
  X(cuModuleLoadData)                  \
  X(cuModuleGetFunction)               \
  X(cuModuleUnload)                    \
  X(cuKernelGetFunction)               \
  X(cuFuncLoad)                        \
  X(cuFuncGetName)                     \
  X(cuFuncGetParamInfo)                \
  X(cuFuncGetAttribute)                \
  X(cuFuncSetAttribute)                \
  X(cuLaunchKernelEx)                  \
  X(cuUserObjectCreate)                \
  X(cuUserObjectRelease)               \
  X(cuGraphRetainUserObject)           \
  X(cuGraphAddKernelNode)              \
  X(cuGraphDestroyNode)                \
  X(cuGraphKernelNodeSetAttribute)     \
  X(cuGraphExecKernelNodeSetParams)

namespace cuvarargs::lib {

struct driver {
#define CUVARARGS_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  CUVARARGS_DRIVER_CALLS(CUVARARGS_MEMBER)
#undef CUVARARGS_MEMBER
};

// Null until the driver has started, and again in a forked child.
inline std::atomic<const driver*> started_driver{nullptr};
const driver& start_driver();

// Throws if there is no driver, or in a child of a process that used it.
inline const driver& cuda() {
  const driver* started = started_driver.load(std::memory_order_acquire);
  return started != nullptr ? *started : start_driver();
}

// Whether this process was forked from one in which the library had started the driver.
bool is_forked_child();
// Whether it was forked at all since the library was loaded.
bool was_forked();

// Lifts, for this thread, the ban that any thread's capture puts on allocating and on querying
// events. Without it our pool work would invalidate that capture.
class relaxed_capture {
 public:
  relaxed_capture();
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { exchange_(&mode_); }

 private:
  decltype(&::cuThreadExchangeStreamCaptureMode) exchange_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace cuvarargs::lib
