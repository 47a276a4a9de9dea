#include "memory/transfer.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstring>
#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs::lib {
namespace {

// Only the GPU reads these bytes. Streaming stores spare the CPU from first fetching each line back
// from where the last transfer left it. `target` is aligned to 16.
void copy_past_cache(void* target, const u8* source, size_t bytes) {
  size_t done = 0;
#ifdef __SSE2__
  for (; done + 64 <= bytes; done += 64) {
    auto* line = static_cast<__m128i*>(target) + done / 16;
    const auto* from = reinterpret_cast<const __m128i*>(source + done);
    // The CPU's own prefetcher stops at each page.
    __builtin_prefetch(source + std::min(done + 4096, bytes), 0, 2);
    for (int part = 0; part < 4; ++part)
      _mm_stream_si128(line + part, _mm_loadu_si128(from + part));
  }
  _mm_sfence();
#endif
  std::memcpy(static_cast<u8*>(target) + done, source + done, bytes - done);
}

}  // namespace

// A long list goes in pieces. The first arrive while the last are staged, which overlaps the two
// copies and lets a few pinned blocks serve the whole list.
void send(pool& blocks, cuvarargs_bytes bytes, CUdeviceptr address, stream on, block* spill) {
  if (bytes.size <= tuning::largest_unstaged_copy) {
    // The caller's own memory could be pinned, and then the driver would read it later.
    u8 pageable[tuning::largest_unstaged_copy];
    std::memcpy(pageable, bytes.data, bytes.size);
    return check(cuda().cuMemcpyHtoDAsync(address, pageable, bytes.size, on.handle),
                 "copying the list");
  }
  for (size_t sent = 0; sent < bytes.size;) {
    const size_t piece = std::min(bytes.size - sent, tuning::largest_cached_block);
    const hold staging = blocks.take(pinned_memory, piece, on);
    void* pinned = reinterpret_cast<void*>(staging->address);
    copy_past_cache(pinned, static_cast<const u8*>(bytes.data) + sent, piece);
    const auto copy = [&] {
      check(cuda().cuMemcpyHtoDAsync(address + sent, pinned, piece, on.handle), "copying the list");
    };
    if (spill != nullptr && piece == bytes.size) {
      spill->staging = staging;
      copy();
    } else {
      blocks.begin_use(staging, on).fence(on, copy);
    }
    sent += piece;
  }
}

device_copy::device_copy(context& here, cuvarargs_bytes bytes, size_t capacity)
    : blocks_(here.blocks()) {
  const stream on = here.copy_stream();
  memory_ = blocks_.take(device_memory, std::max(bytes.size, capacity), on);
  filling_ = &blocks_.begin_use(memory_, on);
  fill(bytes, on);
}

device_copy::device_copy(context& here, cuvarargs_bytes bytes, hold claimed, stream on)
    : blocks_(here.blocks()), memory_(std::move(claimed)), filling_(memory_->first_use) {
  fill(bytes, on);
}

void device_copy::fill(cuvarargs_bytes bytes, stream on) {
  filling_->fence(on, [&] { send(blocks_, bytes, address(), on); });
}

bool device_copy::has_arrived() const {
  if (!arrived_ && has_passed(filling_->event)) arrived_ = true;
  return arrived_;
}

use& device_copy::begin_use(stream on) const {
  if (on.id != filler_id() && !has_arrived()) {
    check(cuda().cuStreamWaitEvent(on.handle, filling_->event, 0),
          "ordering work after the upload");
  }
  return blocks_.begin_use(memory_, on);
}

hold device_copy::for_graph() const {
  if (arrived_) return memory_;
  const trace_range traced{"wait for an upload"};
  check(cuda().cuEventSynchronize(filling_->event), "waiting for the upload");
  arrived_ = true;
  return memory_;
}

}  // namespace cuvarargs::lib
