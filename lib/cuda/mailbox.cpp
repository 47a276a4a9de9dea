#include "cuda/mailbox.hpp"

#include <cstdio>

#include "cuda/check.hpp"
#include "text/fault_text.hpp"

namespace cuvarargs::lib {
namespace {

std::atomic<mailbox*> newest{nullptr};

[[gnu::destructor]] void at_exit() { guarded(mailbox::print_unseen_faults); }

}  // namespace

mailbox::mailbox(u64 context_id) : context_id_(context_id), older_(newest) {
  while (!newest.compare_exchange_weak(older_, this)) {
  }
}

void mailbox::open(CUstream stream) {
  const char* doing = "making the fault mailbox";
  if (!registered_) {
    check(cuda().cuMemHostRegister(page_, sizeof(page), CU_MEMHOSTREGISTER_DEVICEMAP), doing);
    registered_ = true;
  }
  CUdeviceptr record = 0;
  check(cuda().cuMemHostGetDevicePointer(&record, page_, 0), doing);
  if (address_ == 0) check(cuda().cuMemAlloc(&address_, sizeof(cuvarargs_mailbox)), doing);
  const cuvarargs_mailbox empty{record, 0, 0};
  check(cuda().cuMemcpyHtoDAsync(address_, &empty, sizeof empty, stream), doing);
  check(cuda().cuStreamSynchronize(stream), doing);
}

// A forked child may not have the page, and the fault is not its own.
bool mailbox::has_fault() const {
  return !is_forked_child() && __atomic_load_n(&page_->record.status, __ATOMIC_ACQUIRE) != 0;
}

mailbox* mailbox::latest_fault(std::optional<u64> context_id) {
  for (mailbox* each = newest; each != nullptr; each = each->older_) {
    if (each->has_fault() && (!context_id || *context_id == each->context_id_)) return each;
  }
  return nullptr;
}

cuvarargs_fault mailbox::take() {
  seen_ = true;
  return page_->record;
}

void mailbox::throw_fault() {
  const cuvarargs_fault fault = take();
  fail(static_cast<cuvarargs_status>(fault.status), "{}", describe_fault(fault));
}

void mailbox::print_unseen_faults() {
  for (mailbox* each = newest; each != nullptr; each = each->older_) {
    if (!each->has_fault() || each->seen_) continue;
    fmt::print(stderr, "cuvarargs: a kernel stopped: {}\n", describe_fault(each->take()));
  }
}

}  // namespace cuvarargs::lib
