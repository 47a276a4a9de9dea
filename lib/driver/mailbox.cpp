#include "driver/mailbox.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "driver/check.hpp"
#include "messages/fault_text.hpp"

namespace cuvarargs::lib {
namespace {

std::atomic<mailbox*> newest{nullptr};

[[gnu::destructor]] void at_exit() { guarded(mailbox::print_unseen_faults); }

struct sigaction earlier_abort_action;

// A program's own CUDA check often ends in abort(), which runs no destructors. This does nothing
// that is unsafe in a handler unless a kernel has left a fault that nobody has seen.
void on_abort(int signal, siginfo_t* details, void* machine) {
  at_exit();
  if ((earlier_abort_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_abort_action.sa_sigaction(signal, details, machine);
  } else if (earlier_abort_action.sa_handler == SIG_DFL) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  } else if (earlier_abort_action.sa_handler != SIG_IGN) {
    earlier_abort_action.sa_handler(signal);
  }
}

void watch_for_sudden_ends() {
  struct sigaction action{};
  action.sa_sigaction = on_abort;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGABRT, &action, &earlier_abort_action);
  std::at_quick_exit(at_exit);
}

}  // namespace

mailbox::mailbox(CUcontext context) : context_(context), older_(newest) {
  while (!newest.compare_exchange_weak(older_, this)) {
  }
  if (older_ == nullptr) watch_for_sudden_ends();
}

void mailbox::open(CUstream stream) {
  const char* doing = "making the fault mailbox";
  registered_ =
      registered_ ||
      cuda().cuMemHostRegister(page_, sizeof(page), CU_MEMHOSTREGISTER_DEVICEMAP) == CUDA_SUCCESS;
  if (!registered_) return;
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

mailbox* mailbox::newest_of(CUcontext context) {
  mailbox* each = newest;
  while (each != nullptr && each->context_ != context) each = each->older_;
  return each;
}

mailbox* mailbox::latest_fault(CUcontext context) {
  for (mailbox* each = newest; each != nullptr; each = each->older_) {
    if (each->has_fault() && (context == nullptr || context == each->context_)) return each;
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
