#include "launch/resident.hpp"

#include "launch/pointer_check.hpp"

using namespace cuvarargs::lib;

namespace {

// An event behind each launch tells when the block may be reused, but costs a twentieth of a
// launch. A list that is launched more often than this does without, and is freed as cudaFree
// would.
constexpr unsigned followed_launches = 16;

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

std::vector<cuvarargs_entry> entries_of(const list_view& list) {
  const auto* first =
      reinterpret_cast<const cuvarargs_entry*>(list.base + list.header.entries_offset);
  return {first, first + list.header.entry_count};
}

}  // namespace

cuvarargs_resident::cuvarargs_resident(context& here, const list_view& list,
                                       const cuvarargs_destination& destination, CUstream stream,
                                       bool for_graph)
    : home_(here),
      header_(list.header),
      entries_(entries_of(list)),
      placement_(destination.placement),
      address_(reinterpret_cast<CUdeviceptr>(destination.address)) {
  const relaxed_capture relaxed;
  check_destination(destination, list);

  // Only the caller's memory can be in use by the caller's earlier work.
  CUstream copy_stream =
      placement_ == CUVARARGS_CALLER_MEMORY && !for_graph ? stream : here.copy_stream();
  if (placement_ == CUVARARGS_CONSTANT_SLAB) {
    slab_state* slab = here.slab_at(address_);
    if (slab != nullptr) memory_ = slab->claim();
    if (memory_) {
      slab_ = slab;
      copy_stream = slab->stream();
    } else {
      placement_ = CUVARARGS_DEVICE_BUFFER;
    }
  }

  const bool pooled = placement_ == CUVARARGS_DEVICE_BUFFER;
  const pool::blocks blocks =
      here.blocks().acquire(header_.bytes, pooled ? header_.bytes : 0, copy_stream);
  if (pooled) address_ = blocks.device->address;
  if (slab_ == nullptr) memory_ = blocks.device.as_owner();

  fences::pending copied{here.blocks().queued(), blocks.staging.as_user(), memory_.as_user()};
  send(here.blocks(), list, blocks.staging, memory_, address_, copy_stream);
  mark_filled(memory_, copy_stream);
  copied.until_done(copy_stream);
  if (for_graph) wait_for_upload();
}

list_view cuvarargs_resident::types() const {
  list_view view{reinterpret_cast<const u8*>(entries_.data()), header_};
  view.header.entries_offset = 0;
  return view;
}

hold cuvarargs_resident::hold_for_graph() const {
  wait_for_upload();
  return memory_.as_owner();
}

void cuvarargs_resident::lend(CUstream stream) const {
  if (is_capturing(stream)) {
    wait_for_upload();
  } else {
    order_after_upload(stream);
  }
  memory_->borrowed = true;
}

void cuvarargs_resident::order_after_upload(CUstream stream) const {
  if (arrived_) return;
  const relaxed_capture relaxed;
  const CUresult result = cuda().cuEventQuery(memory_->filled);
  if (result == CUDA_ERROR_NOT_READY) return wait_until_filled(stream, memory_);
  check(result, "asking after the upload");
  arrived_ = true;
}

void cuvarargs_resident::wait_for_upload() const {
  if (arrived_) return;
  const relaxed_capture relaxed;
  check(cuda().cuEventSynchronize(memory_->filled), "waiting for the upload");
  arrived_ = true;
}

bool cuvarargs_resident::follows_launches() const {
  if (placement_ == CUVARARGS_CALLER_MEMORY || memory_->borrowed) return false;
  if (++launches_ <= followed_launches) return true;
  memory_->borrowed = true;
  return false;
}
