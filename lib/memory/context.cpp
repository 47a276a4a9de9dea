#include "memory/context.hpp"

#include <cuvarargs/format/tuning.hpp>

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

bool context::is_current() const {
  unsigned long long id = 0;
  const CUresult result = cuda().cuCtxGetId(nullptr, &id);
  if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    return false;
  }
  check(result, "finding the current context");
  return id == id_;
}

context* context::known_current() { return last != nullptr && last->is_current() ? last : nullptr; }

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
  if (found.is_open_) return found;
  const relaxed_capture relaxed;
  found.open();
  for (auto& [other_id, other] : *contexts) {
    if (other_id != id && other.handle_ == handle) {
      found.blocks_.memory().free_after_reset(other.blocks_.memory());
    }
  }
  found.is_open_ = true;
  return found;
}

void context::open() {
  for (stream& each : copy_streams_) each.create();
  green_ = green_context_of(copy_streams_[0].handle);
  if (probe_ == nullptr)
    check(cuda().cuEventCreate(&probe_, CU_EVENT_DISABLE_TIMING), "creating an event");
  faults_.open(copy_streams_[0].handle);
  blocks_.memory().open();
}

void context::unload_later(CUmodule module) {
  const std::lock_guard lock{modules_mutex_};
  idle_modules_.push_back(module);
}

void context::trim() {
  std::unique_lock lock{modules_mutex_};
  const std::vector<CUmodule> idle = std::exchange(idle_modules_, {});
  lock.unlock();
  blocks_.trim();
  for (CUmodule module : idle) check(cuda().cuModuleUnload(module), "unloading a program");
}

stream context::copy_stream() const {
  thread_local unsigned turn = 0;
  return copy_streams_[turn++ % std::size(copy_streams_)];
}

// A stream of ours lets the copy overlap that stream's kernels, and frees its staging at once. But
// when streams take turns they overlap anyway, and for a short list events would only cost.
stream context::copy_stream_for(stream on, size_t bytes) {
  if (last_spilled_.exchange(on.id) != on.id) spills_in_a_row_ = 0;
  const bool is_alone = ++spills_in_a_row_ > tuning::spills_before_overlapping;
  return is_alone || bytes > tuning::largest_cached_block ? copy_stream() : on;
}

std::optional<stream> context::enter(CUstream handle) {
  if (!owns(handle)) {
    fail(CUVARARGS_WRONG_CONTEXT,
         "the stream belongs to another device or context: make that one current first");
  }
  if (is_capturing(handle)) return std::nullopt;
  const stream on = stream::of(handle);
  blocks_.show(on);
  return on;
}

bool context::owns(CUstream handle) const {
  CUcontext of_stream = nullptr;
  const CUresult result = cuda().cuStreamGetCtx(handle, &of_stream);
  if (result == CUDA_SUCCESS && of_stream == handle_) return true;
  CUgreenCtx green = green_context_of(handle);
  if (green == nullptr) {
    check(result, "finding the stream's context");
    return false;
  }
  // CUDA 12.4 does not name a green context's primary one, but refuses any other's events.
  return green_ != nullptr ? green == green_ : cuda().cuEventRecord(probe_, handle) == CUDA_SUCCESS;
}

void context::require_own(const context& home, const char* what) const {
  if (&home == this) return;
  if (home.handle_ == handle_) {
    fail(CUVARARGS_STALE_CONTEXT,
         "the {} was uploaded before its device was reset: upload the list again", what);
  }
  fail(CUVARARGS_WRONG_CONTEXT,
       "the {} belongs to another device or context: make that one current, or upload the list "
       "here",
       what);
}

}  // namespace cuvarargs::lib
