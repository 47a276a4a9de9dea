#include "memory/slab.hpp"

#include "cuda/check.hpp"

namespace cuvarargs::lib {

hold slab_state::claim() {
  const std::lock_guard lock{mutex_};
  if (memory_->owners != 0) return {};
  const char* doing = "preparing the slab";
  if (stream_ == nullptr) check(cuda().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), doing);
  if (used_ == nullptr) check(cuda().cuEventCreate(&used_, CU_EVENT_DISABLE_TIMING), doing);
  if (memory_->borrowed) {
    // Waits for all queued work. Unlike cuCtxSynchronize, a free leaves captures intact.
    if (scratch_ == 0) check(cuda().cuMemAlloc(&scratch_, 1), doing);
    check(cuda().cuMemFree(scratch_), doing);
    scratch_ = 0;
    memory_->borrowed = false;
  }
  return memory_.as_owner();
}

void slab_state::used_on(CUstream stream) {
  const std::lock_guard lock{mutex_};
  CUresult result = cuda().cuEventRecord(used_, stream);
  if (result == CUDA_SUCCESS) result = cuda().cuStreamWaitEvent(stream_, used_, 0);
  if (result != CUDA_SUCCESS) memory_->borrowed = true;
  check(result, "ordering the slab's next upload");
}

}  // namespace cuvarargs::lib
