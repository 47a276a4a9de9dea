#pragma once

namespace cuvarargs::lib {

// An NVTX range in the domain "cuvarargs". With no profiler attached it is two calls that do
// nothing.
class trace_range {
 public:
  explicit trace_range(const char* name);
  trace_range(const trace_range&) = delete;
  trace_range& operator=(const trace_range&) = delete;
  ~trace_range();
};

}  // namespace cuvarargs::lib
