// Counts the heap allocations of this thread, and makes them fail. It replaces malloc, so a program
// that links heap.cpp cannot use a sanitizer.
#pragma once

#include <cstddef>

namespace heap {

// Starts counting, which is slow. It leaves out those that the CUDA driver, real or simulated,
// makes for itself.
std::size_t allocations();
void stop_counting();

// The allocation after `successes` more fails, once. A negative number turns that off.
void fail_after(long successes);

}  // namespace heap
