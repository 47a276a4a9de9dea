#include "support/heap.hpp"

#include <execinfo.h>
#include <link.h>

#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's own names
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_realloc(void* memory, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

thread_local bool watching = false;
thread_local std::size_t count = 0;
thread_local long successes_left = -1;

bool called_by_driver() {
  void* frames[32];
  for (int depth = backtrace(frames, 32); depth-- > 0;) {
    Dl_info place{};
    if (dladdr(frames[depth], &place) != 0 && std::strstr(place.dli_fname, "libcuda") != nullptr) {
      return true;
    }
  }
  return false;
}

bool may_allocate() {
  if (!watching) return true;
  watching = false;  // backtrace allocates too
  const bool ours = !called_by_driver();
  watching = true;
  count += ours ? 1 : 0;
  return !ours || successes_left-- != 0;
}

}  // namespace

extern "C" void* malloc(std::size_t size) noexcept {
  return may_allocate() ? __libc_malloc(size) : nullptr;
}
extern "C" void* realloc(void* memory, std::size_t size) noexcept {
  return may_allocate() ? __libc_realloc(memory, size) : nullptr;
}

std::size_t heap::allocations() {
  watching = true;
  return count;
}

void heap::stop_counting() { watching = false; }

void heap::fail_after(long successes) {
  watching = true;
  successes_left = successes;
}
