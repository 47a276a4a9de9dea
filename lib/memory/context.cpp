#include "memory/context.hpp"

#include "cuda/check.hpp"

namespace cuvarargs::lib {

namespace {

thread_local context* last = nullptr;

// A green context is a share of its device's primary context, with the same memory and kernels.
CUgreenCtx green_context_of(CUstream stream) {
  CUgreenCtx green = nullptr;
  check(cuda().cuStreamGetGreenCtx(stream, &green), "finding the stream's context");
  return green;
}

}  // namespace

context* context::known_current() {
  if (last == nullptr) return nullptr;
  unsigned long long id = 0;
  const CUresult result = cuda().cuCtxGetId(nullptr, &id);
  if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    return nullptr;
  }
  check(result, "finding the current context");
  return id == last->id() ? last : nullptr;
}

context& context::current() {
  unsigned long long id = 0;
  check(cuda().cuCtxGetId(nullptr, &id), "finding the current context");
  if (last == nullptr || last->id() != id) last = &find_or_open(id);
  return *last;
}

context& context::find_or_open(u64 id) {
  static std::mutex mutex;
  static auto* contexts = new std::map<u64, context>;
  CUcontext handle = nullptr;
  check(cuda().cuCtxGetCurrent(&handle), "finding the current context");
  const std::lock_guard lock{mutex};
  context& found = contexts->try_emplace(id, id, handle).first->second;
  if (!found.is_open_) found.open();
  return found;
}

void context::open() {
  const relaxed_capture relaxed;
  for (CUstream& stream : copy_streams_) {
    if (stream == nullptr)
      check(cuda().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  }
  green_ = green_context_of(copy_streams_[0]);
  if (probe_ == nullptr)
    check(cuda().cuEventCreate(&probe_, CU_EVENT_DISABLE_TIMING), "creating an event");
  faults_.open(copy_streams_[0]);
  is_open_ = true;
}

slab_state* context::slab_at(CUdeviceptr address) {
  if (green_ != nullptr) return nullptr;
  const std::lock_guard lock{slabs_mutex_};
  const auto found = slabs_.find(address);
  if (found != slabs_.end()) return &found->second;
  return &slabs_.try_emplace(address, blocks_.acquire_empty()).first->second;
}

void context::require_own(CUstream stream) const {
  CUcontext of_stream = nullptr;
  const CUresult result = cuda().cuStreamGetCtx(stream, &of_stream);
  if (result == CUDA_SUCCESS && of_stream == handle_) return;
  if (CUgreenCtx green = green_context_of(stream)) {
    // CUDA 12.4 does not name a green context's primary one, but refuses any other's events.
    if (green_ != nullptr ? green == green_ : cuda().cuEventRecord(probe_, stream) == CUDA_SUCCESS)
      return;
  } else {
    check(result, "finding the stream's context");
  }
  fail(CUVARARGS_WRONG_CONTEXT,
       "the stream belongs to another device or context: make that one current first");
}

void context::require_own(const context& of_resident) const {
  if (&of_resident == this) return;
  if (of_resident.handle_ == handle_) {
    fail(CUVARARGS_STALE_CONTEXT,
         "the resident was uploaded before its device was reset: upload the list again");
  }
  fail(CUVARARGS_WRONG_CONTEXT,
       "the resident belongs to another device or context: make that one current, or upload the "
       "list here");
}

}  // namespace cuvarargs::lib
