#pragma once

#include "launch/kept_list.hpp"

namespace cuvarargs::lib {

// A list on the device that never changes.
//
// One that asks for a slab or a span moves in as soon as it finds that free, at the upload or at a
// later use. Until then, and for streams that would have to wait for its copy there, a device
// buffer serves.
class resident : public kept_list {
 public:
  // `on` is nothing under capture.
  resident(context& here, const list_view& list, const cuvarargs_destination& destination,
           std::optional<stream> on);

  // Tells kernels that read the slab alone whether this list has moved in.
  void announce(const cuvarargs_destination& slab, CUstream handle, std::optional<stream> on) const;

  // Where the next launch on the upload's stream would read it.
  cuvarargs_placement placement() const;

  cuvarargs_header header() const final { return header_; }
  void check(const declared_group& group) const final;
  std::optional<list_view> fixed_values() const final;
  const device_copy& copy_for(std::optional<stream> on) const final;

 protected:
  ~resident() = default;

 private:
  // A copy that any thread may make, once.
  struct lazy_copy {
    std::mutex making;
    std::unique_ptr<device_copy> copy;
    std::atomic<bool> is_made{false};
  };

  list_view tables() const;
  void try_to_move_in(std::optional<stream> on) const;

  cuvarargs_header header_;
  list_bytes tables_;  // the entries and runs; if the layout is small, all that follows too
  cuvarargs_placement wanted_;
  address_range place_;
  u64 upload_stream_id_;
  list_bytes whole_;  // only if it wants a slab or a span
  mutable lazy_copy in_place_;
  mutable lazy_copy in_buffer_;
};

}  // namespace cuvarargs::lib

struct cuvarargs_resident final : cuvarargs::lib::resident {
  using resident::resident;
};
