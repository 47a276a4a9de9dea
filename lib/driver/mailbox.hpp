#pragma once

#include <atomic>

#include "driver/driver.hpp"

namespace cuvarargs::lib {

// Where one context's kernels leave a fault. The record lies in a page of our own that CUDA only
// maps, so it can still be read after a trap, after a reset and at exit. It is never destroyed.
class mailbox {
 public:
  explicit mailbox(CUcontext context);

  // Maps the record. After a failure it can be called again, and goes on where it stopped.
  void open(CUstream stream);

  // 0 where CUDA will not map the record. A failed read then traps without a message.
  CUdeviceptr address() const { return address_; }

  // These three make no CUDA call. A context's handle survives a reset, so it may have had several.
  static mailbox* newest_of(CUcontext context);
  // The newest with a fault, or null: of `context`, or of any if that is null.
  static mailbox* latest_fault(CUcontext context);
  bool has_fault() const;

  // Each marks the fault as seen, so that it is not printed as the process ends.
  cuvarargs_fault take();
  [[noreturn]] void throw_fault();

  static void print_unseen_faults();

 private:
  struct alignas(65536) page {  // the largest page size of any platform
    cuvarargs_fault record;
  };

  CUcontext context_;  // only compared: it may be gone
  page* page_ = new page{};
  bool registered_ = false;
  CUdeviceptr address_ = 0;
  std::atomic<bool> seen_{false};
  mailbox* older_;
};

}  // namespace cuvarargs::lib
