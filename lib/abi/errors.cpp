// Faults, from the device and from the C++ headers.
#include "memory/context.hpp"
#include "messages/fault_text.hpp"

using namespace cuvarargs::lib;

cuvarargs_status cuvarargs_synchronize(CUstream stream) {
  return guarded([&] {
    context* here = context::known_current();
    if (here != nullptr && here->owns(stream)) {
      const relaxed_capture relaxed;
      here->enter(stream);
    }
    const trace_range traced{"wait for a stream"};
    const CUresult result = cuda().cuStreamSynchronize(stream);
    if (result == CUDA_SUCCESS) return;
    CUcontext of_stream = nullptr;
    cuda().cuStreamGetCtx(stream, &of_stream);
    fail_in_driver(result, "waiting for the stream", of_stream);
  });
}

cuvarargs_status cuvarargs_last_fault(cuvarargs_fault* fault) {
  return guarded([&] {
    if (mailbox::latest_fault(nullptr) == nullptr) return;  // without starting CUDA
    CUcontext current = nullptr;
    cuda().cuCtxGetCurrent(&current);
    mailbox* faulted = mailbox::latest_fault(current);
    if (faulted == nullptr) return;
    if (fault != nullptr) *fault = faulted->take();
    faulted->throw_fault();
  });
}

cuvarargs_status cuvarargs_explain_fault(const cuvarargs_fault* fault) {
  return guarded([&] {
    const u32 status = non_null(fault, "fault")->status;
    if (status == CUVARARGS_OK || status > CUVARARGS_CUDA_ERROR) {
      fail(CUVARARGS_INVALID_ARGUMENT, "`fault.status` is {}, which is no fault", status);
    }
    fail(static_cast<cuvarargs_status>(status), "{}", describe_fault(*fault));
  });
}

cuvarargs_status cuvarargs_explain_runtime_error(int error, const char* description,
                                                 const char* compiled_architectures) {
  return guarded([&] {
    fail_in_runtime(error, non_null(description, "description"), compiled_architectures);
  });
}
