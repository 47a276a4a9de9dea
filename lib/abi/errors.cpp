// Faults, from the device and from the C++ headers.
#include "cuda/check.hpp"
#include "cuda/mailbox.hpp"
#include "text/fault_text.hpp"

using namespace cuvarargs::lib;

cuvarargs_status cuvarargs_synchronize(CUstream stream) {
  return guarded([&] { check(cuda().cuStreamSynchronize(stream), "waiting for the stream"); });
}

cuvarargs_status cuvarargs_last_fault(cuvarargs_fault* fault) {
  return guarded([&] {
    mailbox* faulted = mailbox::latest_fault();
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
