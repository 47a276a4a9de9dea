#pragma once

#include "driver/mailbox.hpp"
#include "memory/pool.hpp"

namespace cuvarargs::lib {

// All that the library keeps for one CUDA context, found by the context's unique ID: its address
// survives a reset. It is never destroyed, since a reset frees its CUDA objects unannounced and
// CUDA may not be called at exit.
class context {
 public:
  static context& current();
  // Null unless it is the one that this thread used last.
  static context* known_current();

  context(u64 id, CUcontext handle) : id_(id), handle_(handle), faults_(handle) {}

  u64 id() const { return id_; }
  bool is_current() const;
  CUdeviceptr mailbox_address() const { return faults_.address(); }
  pool& blocks() { return blocks_; }
  // A green context's constants are its primary context's, which keeps their state.
  bool has_slabs() const { return green_ == nullptr; }

  // One of several, so that copies for different launches overlap.
  stream copy_stream() const;
  // Always the same one, which keeps the copies to a slab in order.
  stream slab_stream() const { return copy_streams_[0]; }
  // Where to copy a list of `bytes` for a launch on `on`.
  stream copy_stream_for(stream on, size_t bytes);

  // Takes in a caller's stream, and fences what was waiting for it. Gives nothing if it is
  // capturing. Throws unless it belongs to this context, or to one of its green contexts.
  std::optional<stream> enter(CUstream handle);

  // For a module that nothing will launch again. It makes no CUDA call.
  void unload_later(CUmodule module);
  // Waits for the GPU, then unloads those and frees what is cached.
  void trim();

  bool owns(CUstream handle) const;
  // Throws unless `what`, a resident or a live list made in `home`, can be used here.
  void require_own(const context& home, const char* what) const;

 private:
  static context& find_or_open(u64 id);
  // After a failure it can be called again.
  void open();

  u64 id_;
  CUcontext handle_;
  bool is_open_ = false;
  CUgreenCtx green_ = nullptr;  // if this is one
  CUevent probe_ = nullptr;
  mailbox faults_;
  stream copy_streams_[4];
  std::atomic<u64> last_spilled_{0};
  std::atomic<u64> spills_in_a_row_{0};
  pool blocks_;
  std::mutex modules_mutex_;
  std::vector<CUmodule> idle_modules_;
};

}  // namespace cuvarargs::lib
