#include "launch/resident.hpp"

#include "launch/layout.hpp"
#include "launch/pointer_check.hpp"
#include "memory/graph_holds.hpp"

namespace cuvarargs::lib {
namespace {

bool is_idle(stream on) {
  const CUresult result = cuda().cuStreamQuery(on.handle);
  if (result != CUDA_ERROR_NOT_READY) check(result, "asking after the stream");
  return result == CUDA_SUCCESS;
}

void check_destination(const cuvarargs_destination& destination, const list_view& list) {
  if (destination.placement == CUVARARGS_DEVICE_BUFFER) return;
  const char* what = destination.placement == CUVARARGS_CONSTANT_SLAB ? "slab" : "span";
  if (destination.capacity < list.header.bytes) {
    fail(CUVARARGS_DOES_NOT_FIT, "the list takes {} bytes, and the {} has {}", list.header.bytes,
         what, destination.capacity);
  }
  const auto address = reinterpret_cast<u64>(destination.address);
  if (address % 16 != 0) {
    fail(CUVARARGS_MISALIGNED, "the {} at {:#x} is not aligned to 16 bytes", what, address);
  }
  if (destination.placement == CUVARARGS_CONSTANT_SLAB) {
    non_null(destination.address, "destination.address");
  } else if (!is_reachable(address) || !is_reachable(address + list.header.bytes - 1)) {
    fail(CUVARARGS_NOT_DEVICE_ACCESSIBLE, "the span at {:#x} is not memory of this device",
         address);
  }
}

}  // namespace

resident::resident(context& here, const list_view& list, const cuvarargs_destination& destination,
                   std::optional<stream> on)
    : kept_list(here, "resident"),
      header_(list.header),
      tables_(list.base + header_.entries_offset,
              (layout::is_small(header_) ? header_.bytes : header_.names_offset) -
                  header_.entries_offset),
      wanted_(destination.placement),
      upload_stream_id_(on ? on->id : ~u64{0}) {
  check_destination(destination, list);
  // A span is written after the work on the stream, which under capture has no fixed time.
  if (wanted_ == CUVARARGS_CALLER_MEMORY ? !on : !here.has_slabs()) {
    wanted_ = CUVARARGS_DEVICE_BUFFER;
  }
  const auto address = reinterpret_cast<CUdeviceptr>(destination.address);
  if ((header_.is_over_aligned != 0 && address % CUVARARGS_MAX_ALIGNMENT != 0) ||
      (wanted_ == CUVARARGS_CONSTANT_SLAB &&
       header_.bytes > CUVARARGS_SLAB_TRAILER_OFFSET(destination.capacity))) {
    wanted_ = CUVARARGS_DEVICE_BUFFER;
  }
  place_ = {address, address + header_.bytes};
  if (on) here.blocks().admit(*on, header_.bytes);
  if (wanted_ == CUVARARGS_DEVICE_BUFFER) {
    in_buffer_.copy =
        std::make_unique<device_copy>(here, cuvarargs_bytes{list.base, header_.bytes});
    in_buffer_.is_made = true;
  } else {
    whole_ = {list.base, header_.bytes};
    try_to_move_in(on);
  }
}

void resident::announce(const cuvarargs_destination& slab, CUstream handle,
                        std::optional<stream> on) const {
  const device_copy* copy = in_place_.is_made ? in_place_.copy.get() : nullptr;
  const cuvarargs_slab_trailer trailer{home().mailbox_address(), copy != nullptr ? 1U : 0U};
  const stream writer = on.value_or(home().slab_stream());
  const auto write = [&] {
    send(home().blocks(), {&trailer, sizeof trailer},
         place_.begin + CUVARARGS_SLAB_TRAILER_OFFSET(slab.capacity), writer);
  };
  if (on && copy != nullptr) return copy->use_on(writer, write);
  write();
  if (on) return;
  // A node would change the graph's shape, so this happens now, as the upload does.
  lib::check(cuda().cuStreamSynchronize(writer.handle), "waiting for the upload");
  if (copy != nullptr) add_hold(capturing_graph(handle)) = copy->for_graph();
}

void resident::try_to_move_in(std::optional<stream> on) const {
  const bool is_span = wanted_ == CUVARARGS_CALLER_MEMORY;
  // Only the upload's stream is known to come after the caller's own work on a span.
  if (is_span && (!on || on->id != upload_stream_id_)) return;
  // Another thread's copy may be held up by its own stream.
  const std::unique_lock lock{in_place_.making, std::try_to_lock};
  if (!lock || in_place_.is_made) return;
  const stream if_idle = is_span ? *on : home().slab_stream();
  // Queued work may be kernels that read the slab alone, which the library never sees.
  const bool has_unseen_work = !is_span && on && on->id == upload_stream_id_ && !is_idle(*on);
  hold claimed = home().blocks().claim(place_, on, if_idle, has_unseen_work);
  if (!claimed) return;
  const stream filler =
      claimed->first_use->stream_id == if_idle.id ? if_idle : on.value_or(if_idle);
  in_place_.copy =
      std::make_unique<device_copy>(home(), whole_.bytes(), std::move(claimed), filler);
  in_place_.is_made = true;
}

const device_copy& resident::copy_for(std::optional<stream> on) const {
  if (wanted_ != CUVARARGS_DEVICE_BUFFER && !in_place_.is_made) try_to_move_in(on);
  if (in_place_.is_made) {
    const device_copy& copy = *in_place_.copy;
    if ((on && on->id == copy.filler_id()) || copy.filler_id() == home().slab_stream().id ||
        copy.has_arrived()) {
      return copy;
    }
  }
  if (!in_buffer_.is_made) {
    const std::lock_guard lock{in_buffer_.making};
    if (!in_buffer_.is_made)
      in_buffer_.copy = std::make_unique<device_copy>(home(), whole_.bytes());
    in_buffer_.is_made = true;
  }
  return *in_buffer_.copy;
}

cuvarargs_placement resident::placement() const {
  if (wanted_ == CUVARARGS_DEVICE_BUFFER || in_place_.is_made) return wanted_;
  // After a reset, or from another context, its events cannot be asked.
  if (!home().is_current()) return CUVARARGS_DEVICE_BUFFER;
  const relaxed_capture relaxed;
  return home().blocks().can_claim(place_, upload_stream_id_, home().slab_stream().id)
             ? wanted_
             : CUVARARGS_DEVICE_BUFFER;
}

list_view resident::tables() const {
  return {to_pointer(reinterpret_cast<u64>(tables_.data()) - header_.entries_offset), header_};
}

void resident::check(const declared_group& group) const { group.check(tables()); }

std::optional<list_view> resident::fixed_values() const {
  return layout::is_small(header_) ? std::optional{tables()} : std::nullopt;
}

}  // namespace cuvarargs::lib
