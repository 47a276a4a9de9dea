// Runs a call on its arrays' device and stream, and keeps the arrays for as long as it needs them.
#pragma once

#include <deque>
#include <map>

#include "usage.hpp"

namespace cuvarargs::python {

// What the frameworks need of the driver, and the library does not.
class driver {
  loaded_library library_{"libcuda.so.1", CUVARARGS_NO_DRIVER, "a GPU, and NVIDIA's libcuda.so.1"};

 public:
#define CUVARARGS_CALL(name) \
  decltype(&::name) name =   \
      library_.find<decltype(::name)>(#name)  // NOLINT(bugprone-macro-parentheses)
  CUVARARGS_CALL(cuInit);
  CUVARARGS_CALL(cuGetErrorString);
  CUVARARGS_CALL(cuCtxGetCurrent);
  CUVARARGS_CALL(cuCtxSetCurrent);
  CUVARARGS_CALL(cuCtxGetDevice);
  CUVARARGS_CALL(cuDevicePrimaryCtxRetain);
  CUVARARGS_CALL(cuThreadExchangeStreamCaptureMode);
  CUVARARGS_CALL(cuStreamIsCapturing);
  CUVARARGS_CALL(cuStreamWaitEvent);
  CUVARARGS_CALL(cuEventCreate);
  CUVARARGS_CALL(cuEventRecord);
  CUVARARGS_CALL(cuEventQuery);
  CUVARARGS_CALL(cuEventDestroy_v2);
#undef CUVARARGS_CALL
};

inline const driver& cuda() {
  static const driver loaded;
  return loaded;
}

inline void check_driver(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* why = "an unknown error";
  cuda().cuGetErrorString(result, &why);
  fail(result == CUDA_ERROR_NO_DEVICE ? CUVARARGS_NO_GPU : CUVARARGS_CUDA_ERROR,
       std::string{"CUDA reports: "} + why);
}

// Makes a context of the device current. A thread that had none keeps it, as the runtime's does.
class on_device {
 public:
  // -1 is the current one, or else 0.
  explicit on_device(int wanted) {
    if (cuda().cuCtxGetDevice(&device_) == CUDA_SUCCESS && (wanted < 0 || wanted == device_))
      return;
    device_ = std::max(wanted, 0);
    check_driver(cuda().cuInit(0));
    check_driver(cuda().cuCtxGetCurrent(&earlier_));
    CUcontext primary = nullptr;
    check_driver(cuda().cuDevicePrimaryCtxRetain(&primary, device_));
    check_driver(cuda().cuCtxSetCurrent(primary));
  }
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;
  ~on_device() {
    if (earlier_ != nullptr) cuda().cuCtxSetCurrent(earlier_);
  }

  int device() const { return device_; }

 private:
  CUdevice device_ = 0;
  CUcontext earlier_ = nullptr;
};

using event = std::unique_ptr<CUevent_st, decltype(&cuEventDestroy_v2)>;

inline event recorded_on(CUstream stream) {
  CUevent made = nullptr;
  check_driver(cuda().cuEventCreate(&made, CU_EVENT_DISABLE_TIMING));
  event owner{made, cuda().cuEventDestroy_v2};
  check_driver(cuda().cuEventRecord(made, stream));
  return owner;
}

// An allocator hands an array's memory on as soon as the array is gone, which is safe only on the
// stream that it was allocated on.
class unfinished_calls {
 public:
  static unfinished_calls& all() {
    static auto& calls = *new unfinished_calls;
    return calls;
  }

  void add(CUstream stream, event done, usage& used) {
    queues_[stream].push_back({std::move(done), std::move(used.own()), used.borrowed()});
  }

  void release_finished() {
    if (queues_.empty()) return;
    std::vector<call> finished;  // dropping arrays may run any Python code, so that comes last
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda().cuThreadExchangeStreamCaptureMode(&mode);
    for (auto each = queues_.begin(); each != queues_.end();) {
      std::deque<call>& queue = each->second;
      for (;
           !queue.empty() && cuda().cuEventQuery(queue.front().done.get()) != CUDA_ERROR_NOT_READY;
           queue.pop_front())
        finished.push_back(std::move(queue.front()));
      each = queue.empty() ? queues_.erase(each) : std::next(each);
    }
    cuda().cuThreadExchangeStreamCaptureMode(&mode);
  }

 private:
  struct call {
    event done;
    used_arrays own;
    std::shared_ptr<const used_arrays> borrowed;
  };
  std::map<CUstream, std::deque<call>> queues_;
};

inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != nullptr) check_driver(cuda().cuStreamIsCapturing(stream, &capture));
  return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

inline CUstream stream_from(nb::handle number) {
  auto* stream = reinterpret_cast<CUstream>(nb::cast<u64>(number));
  return stream == CU_STREAM_LEGACY ? nullptr : stream;
}

// Nothing for None.
inline std::optional<CUstream> given_stream(nb::handle stream) {
  if (stream.is_none()) return std::nullopt;
  return stream_from(helper("stream_handle")(stream));
}

inline CUstream current_stream(const usage::source& source, int device) {
  CUstream stream = source.named;
  if (source.type->by == protocol::cupy)
    return stream_from(source.type->current_stream().attr(CUVARARGS_NAME("ptr")));
  if (source.type->by == protocol::exchange &&
      source.type->api->current_stream(dlpack::cuda, device, &stream) != 0)
    throw nb::python_error{};
  return stream == CU_STREAM_LEGACY ? nullptr : stream;
}

// Calls queue(stream), without the GIL, behind all that the arrays' frameworks have queued. Unless
// the user chose the stream, what they queue later comes behind it too.
template <typename Queue>
void submit(usage& used, std::optional<CUstream> chosen, const Queue& queue) {
  const on_device here{used.device()};
  unfinished_calls::all().release_finished();
  std::optional<CUstream> first = chosen;
  std::vector<CUstream> others;
  for (const usage::source& source : used.sources()) {
    CUstream current = current_stream(source, here.device());
    if (current != first.value_or(current)) others.push_back(current);
    first = first.value_or(current);
  }
  CUstream stream = first ? *first : stream_from(helper("ambient_stream")(here.device()));

  const auto captured = std::find_if(others.begin(), others.end(), is_capturing);
  if (captured != others.end() && !is_capturing(stream)) {
    if (chosen)
      fail(CUVARARGS_INVALID_ARGUMENT,
           "an array's framework is capturing a graph, and `stream` is no part of the capture");
    stream = *captured;
  }
  // A graph runs later, and its user keeps its arrays.
  const bool is_captured = !used.sources().empty() && is_capturing(stream);
  const bool is_current = others.empty();
  if (is_captured) others.clear();

  for (CUstream other : others)
    check_driver(cuda().cuStreamWaitEvent(stream, recorded_on(other).get(), 0));
  check_without_gil([&] { return queue(stream); });
  if (used.sources().empty()) return;
  if (used.tell_frameworks(is_current ? std::optional{here.device()} : std::nullopt, stream) ||
      is_captured)
    return;
  event done = recorded_on(stream);
  if (chosen) others.clear();
  for (CUstream other : others) check_driver(cuda().cuStreamWaitEvent(other, done.get(), 0));
  unfinished_calls::all().add(stream, std::move(done), used);
}

}  // namespace cuvarargs::python
