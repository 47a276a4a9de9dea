// Streams and events, as the library's lifetimes use them.
#pragma once

#include "driver/check.hpp"

namespace cuvarargs::lib {

// A caller's handle is good only during the call that gave it. The ID is unique for the life of the
// process, so it is what the library stores.
struct stream {
  CUstream handle = nullptr;
  u64 id = 0;

  // Not for a stream that is capturing.
  static stream of(CUstream handle) {
    stream found{handle};
    check(cuda().cuStreamGetId(handle, &found.id), "asking for the stream's ID");
    return found;
  }

  // Makes one of the library's own, which never waits for a caller's work. After a failure it can
  // be called again.
  void create() {
    if (handle == nullptr) {
      check(cuda().cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING), "creating a stream");
    }
    *this = of(handle);
  }
};

inline bool is_capturing(CUstream handle) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(cuda().cuStreamIsCapturing(handle, &status), "asking whether the stream is capturing");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

inline bool has_passed(CUevent event) {
  const CUresult result = cuda().cuEventQuery(event);
  if (result != CUDA_ERROR_NOT_READY) check(result, "asking after earlier work");
  return result == CUDA_SUCCESS;
}

}  // namespace cuvarargs::lib
