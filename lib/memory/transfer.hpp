// Gets bytes to the device. Call it with the capture mode relaxed.
#pragma once

#include "memory/context.hpp"

namespace cuvarargs::lib {

// Queues a copy of `bytes` to `address` on `on`. The caller fences its use of that address.
// With `spill`, that block's fence covers the last staging block too, which saves an event.
void send(pool& blocks, cuvarargs_bytes bytes, CUdeviceptr address, stream on,
          block* spill = nullptr);

// Bytes that are on the device, or on their way. Threads may share one.
class device_copy {
 public:
  // To a new block of at least `capacity`, through a stream of the library's own.
  device_copy(context& here, cuvarargs_bytes bytes, size_t capacity = 0);
  // To a block whose first use has begun on `on`.
  device_copy(context& here, cuvarargs_bytes bytes, hold claimed, stream on);

  CUdeviceptr address() const { return memory_->address; }
  u64 filler_id() const { return filling_->stream_id; }
  bool has_arrived() const;

  // Calls queue_work(), which queues work on `on`, ordered after the copy and fenced.
  template <typename QueueWork>
  void use_on(stream on, const QueueWork& queue_work) const {
    begin_use(on).fence(on, queue_work);
  }
  // For work that the caller queues on `on` before this is destroyed.
  void lend(stream on) const { begin_use(on); }
  // Waits for the copy, which a graph cannot be ordered after.
  hold for_graph() const;

 private:
  use& begin_use(stream on) const;
  void fill(cuvarargs_bytes bytes, stream on);

  pool& blocks_;
  hold memory_;
  use* filling_ = nullptr;
  mutable std::atomic<bool> arrived_{false};
};

// Calls launch(address), which queues work on `on` that reads a copy of `bytes` there.
template <typename Launch>
void spill(context& here, cuvarargs_bytes bytes, stream on, const Launch& launch) {
  const trace_range traced{"spill"};
  pool& blocks = here.blocks();
  blocks.admit(on, bytes.size);
  const hold memory = blocks.take(device_memory, bytes.size, on);
  const stream copier = here.copy_stream_for(on, bytes.size);
  const auto copy = [&] { send(blocks, bytes, memory->address, copier, &*memory); };
  use& filling = blocks.begin_use(memory, copier);
  if (copier.id == on.id) return filling.fence(on, [&] { copy(), launch(memory->address); });
  filling.fence(copier, copy);
  check(cuda().cuStreamWaitEvent(on.handle, filling.event, 0),
        "ordering the launch after the copy");
  use& launched = blocks.begin_use(memory, on);
  blocks.end_use(filling);
  launched.fence(on, [&] { launch(memory->address); });
}

}  // namespace cuvarargs::lib
