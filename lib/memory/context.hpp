#pragma once

#include "cuda/mailbox.hpp"
#include "memory/graph_holds.hpp"
#include "memory/pool.hpp"
#include "memory/slab.hpp"

namespace cuvarargs::lib {

// All that the library keeps for one CUDA context, found by the context's unique ID: its address
// survives a reset. It is never destroyed, since a reset frees its CUDA objects unannounced and
// CUDA may not be called at exit.
class context {
 public:
  static context& current();
  // Null unless it is the one that this thread used last.
  static context* known_current();

  context(u64 id, CUcontext handle) : handle_(handle), faults_(id) {}

  u64 id() const { return faults_.context_id(); }
  CUdeviceptr mailbox_address() const { return faults_.address(); }
  // One of several, so that copies for different launches overlap.
  CUstream copy_stream() {
    thread_local unsigned turn = 0;
    return copy_streams_[turn++ % std::size(copy_streams_)];
  }
  // Where to copy a list for a launch on `stream`. A stream of ours lets the copy overlap that
  // stream's kernels; but when streams take turns they overlap anyway, and events would only cost.
  CUstream copy_stream_for(CUstream stream) {
    if (last_spilled_.exchange(stream) != stream) spills_in_a_row_ = 0;
    return ++spills_in_a_row_ > 8 ? copy_stream() : stream;
  }
  pool& blocks() { return blocks_; }
  graph_holds& graphs() { return graphs_; }
  // Null in a green context: its constants are the primary context's, which keeps their state.
  slab_state* slab_at(CUdeviceptr address);

  // Each throws unless its argument belongs to this context. A green context's stream counts as its
  // primary context's too.
  void require_own(CUstream stream) const;
  void require_own(const context& of_resident) const;

 private:
  static context& find_or_open(u64 id);
  void open();

  CUcontext handle_;
  bool is_open_ = false;
  CUgreenCtx green_ = nullptr;  // if this is one
  CUevent probe_ = nullptr;
  mailbox faults_;
  CUstream copy_streams_[4] = {};
  std::atomic<CUstream> last_spilled_{nullptr};
  std::atomic<u64> spills_in_a_row_{0};
  pool blocks_;
  graph_holds graphs_;
  std::mutex slabs_mutex_;
  std::map<CUdeviceptr, slab_state> slabs_;
};

}  // namespace cuvarargs::lib
