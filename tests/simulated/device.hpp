// Two simulated GPUs, built as libcuda.so.1. They run queued work as late as they may, so memory
// that is reused too early shows as wrong bytes. Kernels are host functions.
#pragma once

#include <cuda.h>

#include <cstring>
#include <cuvarargs/format/base.hpp>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

namespace simulated {

struct kernel_code {
  std::string name;
  std::vector<std::pair<std::size_t, std::size_t>> parameters;  // offset and size
  std::function<void(const unsigned char*)> run;
  int stack_bytes = 0;
};

// Defining a symbol again keeps its handle, as can happen when a module is reloaded.
CUfunction define_kernel(const void* symbol, kernel_code code);

template <typename... Parameters>
CUfunction define_kernel(void (*function)(Parameters...), const char* name, int stack_bytes = 0) {
  kernel_code code{name, {}, {}, stack_bytes};
  [[maybe_unused]] std::size_t end = 0;
  ((code.parameters.emplace_back(cuvarargs::detail::round_up(end, alignof(Parameters)),
                                 sizeof(Parameters)),
    end = code.parameters.back().first + sizeof(Parameters)),
   ...);
  code.run = [function, places = code.parameters]([[maybe_unused]] const unsigned char* bytes) {
    [[maybe_unused]] auto place = places.begin();
    std::apply(function, std::tuple<const Parameters&...>{
                             *reinterpret_cast<const Parameters*>(bytes + place++->first)...});
  };
  return define_kernel(reinterpret_cast<const void*>(function), std::move(code));
}

struct settings {
  unsigned progress_every = 0;  // every so many queries let the work run; 0 is never
  bool events_fire_early = false;
  bool refuses_short_buffers = false;
  long calls_until_failure = -1;               // the call after this many fails, once
  std::size_t memory_limit = ~std::size_t{0};  // for device and for pinned memory
  bool refuses_host_register = false;
  int runtime_error = 0;  // what cudaGetFuncBySymbol gives
};
// Gives the settings that were in force.
settings configure(const settings& wanted);

struct statistics {
  std::size_t allocations = 0;     // device and pinned, now alive on the current device
  std::size_t events = 0;          // likewise
  std::size_t blocking_calls = 0;  // that had work to wait for
  std::size_t queries = 0;
  std::size_t modules = 0;          // now loaded
  std::size_t user_objects = 0;     // ever made
  std::size_t pooled_bytes = 0;     // on all devices
  std::size_t rule_violations = 0;  // calls that would have broken a capture
  std::size_t last_parameter_bytes = 0;
  CUstream last_stream = nullptr;
};
statistics observe();

// These act on the current device.
void finish();
void reset();
void trap();  // from a kernel
CUstream create_stream();
CUstream create_green_stream();
void destroy_stream(CUstream stream);
void* allocate(std::size_t bytes);

// Holds up the stream's later work until it is released, or the host waits for that work.
void stall(CUstream stream);
// False if the host has waited for it.
bool release(CUstream stream);

// An executable graph is a graph too, so it is cloned, replayed and destroyed with the same calls.
CUgraph create_graph();
void begin_capture(CUstream stream);
CUgraph end_capture(CUstream stream);
CUgraph clone(CUgraph graph);
void update(CUgraph target, CUgraph source);
void replay(CUgraph graph, CUstream stream);
void destroy(CUgraph graph);
CUgraphNode first_node(CUgraph graph);
inline CUgraphExec executable(CUgraph graph) { return reinterpret_cast<CUgraphExec>(graph); }

}  // namespace simulated
