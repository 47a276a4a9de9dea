#include "driver/driver.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include "driver/check.hpp"

namespace cuvarargs::lib {
namespace {

std::atomic<bool> forked{false};
std::atomic<bool> forked_after_start{false};

[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    forked = true;
    if (started_driver.exchange(nullptr) != nullptr) forked_after_start = true;
  });
}

void* look_up(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr)
    fail_to_start(CUDA_ERROR_STUB_LIBRARY, fmt::format("it lacks {}", name).c_str());
  return symbol;
}

driver load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) fail_to_start(CUDA_ERROR_STUB_LIBRARY, "libcuda.so.1 cannot be loaded");
  driver loaded{};
#define CUVARARGS_QUOTE(name) #name
#define CUVARARGS_LOAD(name) \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(look_up(library, CUVARARGS_QUOTE(name)));
  CUVARARGS_DRIVER_CALLS(CUVARARGS_LOAD)
  if (const CUresult result = loaded.cuInit(0)) fail_to_start(result, "cuInit failed");
  return loaded;
}

}  // namespace

bool is_forked_child() { return forked_after_start.load(std::memory_order_relaxed); }

bool was_forked() { return forked; }

const driver& start_driver() {
  if (is_forked_child()) fail_to_start(CUDA_ERROR_NOT_INITIALIZED, "");
  static const driver loaded = load_driver();
  started_driver = &loaded;
  return loaded;
}

relaxed_capture::relaxed_capture() : exchange_(cuda().cuThreadExchangeStreamCaptureMode) {
  check(exchange_(&mode_), "relaxing the capture mode");
}

}  // namespace cuvarargs::lib
