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

  context(u64 id, CUcontext handle) : handle_(handle), faults_(id) {}

  CUdeviceptr mailbox_address() const { return faults_.address(); }
  CUstream copy_stream() const { return copy_stream_; }
  pool& blocks() { return blocks_; }
  graph_holds& graphs() { return graphs_; }
  slab_state& slab_at(CUdeviceptr address);

  // Each throws unless its argument belongs to this context.
  void require_own(CUstream stream) const;
  void require_own(const context& of_resident) const;

 private:
  static context& find_or_open(u64 id);
  void open();

  CUcontext handle_;
  bool is_open_ = false;
  mailbox faults_;
  CUstream copy_stream_ = nullptr;
  pool blocks_;
  graph_holds graphs_;
  std::mutex slabs_mutex_;
  std::map<CUdeviceptr, slab_state> slabs_;
};

}  // namespace cuvarargs::lib
