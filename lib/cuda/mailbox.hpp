#pragma once

#include <atomic>
#include <optional>

#include "cuda/driver.hpp"

namespace cuvarargs::lib {

// Where one context's kernels leave a fault. The record lies in a page of our own that CUDA only
// maps, so it can still be read after a trap, after a reset and at exit. It is never destroyed.
class mailbox {
 public:
  explicit mailbox(u64 context_id);

  // Maps the record. After a failure it can be called again, and goes on where it stopped.
  void open(CUstream stream);

  u64 context_id() const { return context_id_; }
  CUdeviceptr address() const { return address_; }

  // The newest mailbox with a fault, of this context if one is given; or null. It makes no CUDA
  // call.
  static mailbox* latest_fault(std::optional<u64> context_id = {});

  // Each marks the fault as seen, so that it is not printed at exit.
  cuvarargs_fault take();
  [[noreturn]] void throw_fault();

  static void print_unseen_faults();

 private:
  struct alignas(65536) page {  // the largest page size of any platform
    cuvarargs_fault record;
  };

  bool has_fault() const;

  u64 context_id_;
  page* page_ = new page{};
  bool registered_ = false;
  CUdeviceptr address_ = 0;
  std::atomic<bool> seen_{false};
  mailbox* older_;
};

}  // namespace cuvarargs::lib
