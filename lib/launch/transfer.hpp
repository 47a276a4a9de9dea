// Gets a list's bytes to the device, through pinned memory, without waiting.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstring>
#include <cuvarargs/detail/list_view.hpp>

#include "cuda/check.hpp"
#include "memory/pool.hpp"

namespace cuvarargs::lib {

inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(cuda().cuStreamIsCapturing(stream, &status), "asking whether the stream is capturing");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Only the GPU reads these bytes. Streaming stores spare the CPU from first fetching each line back
// from where the last transfer left it. Both ends are aligned to 16.
inline void copy_past_cache(void* target, const u8* source, size_t bytes) {
  size_t done = 0;
#ifdef __SSE2__
  for (; done + 64 <= bytes; done += 64) {
    auto* line = static_cast<__m128i*>(target) + done / 16;
    const auto* from = reinterpret_cast<const __m128i*>(source + done);
    // The CPU's own prefetcher stops at each page.
    __builtin_prefetch(source + std::min(done + 4096, bytes), 0, 2);
    for (int part = 0; part < 4; ++part) _mm_stream_si128(line + part, _mm_load_si128(from + part));
  }
  _mm_sfence();
#endif
  std::memcpy(static_cast<u8*>(target) + done, source + done, bytes - done);
}

// Queues the copy to `address` on `stream`. The last piece goes through `staging`, which the
// caller holds until the copy is done.
inline void send(pool& blocks, const list_view& list, const hold& staging, const hold& target,
                 CUdeviceptr address, CUstream stream) {
  size_t sent = 0;
  const auto send_through = [&](const hold& pinned, size_t bytes) {
    void* memory = reinterpret_cast<void*>(pinned->address);
    copy_past_cache(memory, list.base + sent, bytes);
    check(cuda().cuMemcpyHtoDAsync(address + sent, memory, bytes, stream), "copying the list");
    sent += bytes;
  };
  while (list.header.bytes - sent > staging->capacity) {
    const hold piece = blocks.acquire_staging(stream);
    fences::pending copied{blocks.queued(), piece.as_user(), target.as_user()};
    send_through(piece, piece->capacity);
    copied.until_done(stream);
  }
  send_through(staging, list.header.bytes - sent);
}

inline void mark_filled(const hold& target, CUstream stream) {
  check(cuda().cuEventRecord(target->filled, stream), "recording an event");
}

inline void wait_until_filled(CUstream stream, const hold& target) {
  check(cuda().cuStreamWaitEvent(stream, target->filled, 0), "ordering the launch after the copy");
}

}  // namespace cuvarargs::lib
