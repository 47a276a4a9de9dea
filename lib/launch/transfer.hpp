// Gets a list's bytes to the device, through pinned memory, without waiting.
#pragma once

#include <cstring>
#include <cuvarargs/detail/list_view.hpp>

#include "cuda/check.hpp"
#include "memory/fences.hpp"

namespace cuvarargs::lib {

inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(cuda().cuStreamIsCapturing(stream, &status), "asking whether the stream is capturing");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Queues the copy to `address` on `stream`, and records `target`'s event behind it.
inline void send(const list_view& list, const hold& staging, const hold& target,
                 CUdeviceptr address, CUstream stream) {
  void* pinned = reinterpret_cast<void*>(staging->address);
  std::memcpy(pinned, list.base, list.header.bytes);
  check(cuda().cuMemcpyHtoDAsync(address, pinned, list.header.bytes, stream), "copying the list");
  check(cuda().cuEventRecord(target->filled, stream), "recording an event");
}

inline void wait_until_filled(CUstream stream, const hold& target) {
  check(cuda().cuStreamWaitEvent(stream, target->filled, 0), "ordering the launch after the copy");
}

}  // namespace cuvarargs::lib
