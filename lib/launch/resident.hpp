#pragma once

#include <cuvarargs/detail/list_view.hpp>
#include <optional>
#include <vector>

#include "launch/transfer.hpp"
#include "memory/context.hpp"

// A list on the device. Threads may share a const one. Destroying it only lets go of its block.
struct cuvarargs_resident {
 public:
  using context = cuvarargs::lib::context;
  using hold = cuvarargs::lib::hold;
  using list_view = cuvarargs::detail::list_view;

  // For a graph, the upload is finished on return and leaves `stream` alone.
  cuvarargs_resident(context& here, const list_view& list, const cuvarargs_destination& destination,
                     CUstream stream, bool for_graph);

  cuvarargs_placement placement() const { return placement_; }
  const context& home() const { return home_; }
  cuvarargs_envelope envelope() const { return {home_.mailbox_address(), address_, header_}; }

  // The header and entries alone: enough to check types.
  list_view types() const;

  // Waits for the upload, which a graph cannot be ordered after.
  hold hold_for_graph() const;

  // For work that the caller queues on `stream`, which we cannot follow.
  void lend(CUstream stream) const;

  // Calls launch(), after the upload in stream order, and holds the list until it has finished.
  template <typename Launch>
  void launch_on(CUstream stream, const Launch& launch) const {
    order_after_upload(stream);
    if (slab_ != nullptr) {
      launch();
      slab_->used_on(stream);
    } else if (follows_launches()) {
      home_.require_own(stream);
      const cuvarargs::lib::relaxed_capture relaxed;
      cuvarargs::lib::fences::pending launched{home_.blocks().queued(), memory_.as_user()};
      launch();
      launched.until_done(stream);
    } else {
      launch();
    }
  }

 private:
  void order_after_upload(CUstream stream) const;
  void wait_for_upload() const;
  bool follows_launches() const;

  context& home_;
  cuvarargs_header header_;
  std::vector<cuvarargs_entry> entries_;
  cuvarargs_placement placement_;
  cuvarargs::lib::slab_state* slab_ = nullptr;
  hold memory_;
  CUdeviceptr address_;
  mutable std::atomic<bool> arrived_{false};
  mutable std::atomic<unsigned> launches_{0};
};
