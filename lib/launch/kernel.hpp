// What the driver knows of a kernel, and the checks of ordinary parameters against it.
#pragma once

#include <cuvarargs/detail/list_view.hpp>

#include "cuda/check.hpp"
#include "launch/signature.hpp"

namespace cuvarargs::lib {

class kernel {
 public:
  explicit kernel(const cuvarargs_kernel* given);

  CUfunction function() const { return function_; }

  struct extent {
    size_t offset;
    size_t size;
  };
  // Asked afresh each time: it is quick, and a handle can come back as another kernel.
  extent parameter(size_t index) const;

  // Throws unless the kernel has `given` parameters, and then a varargs if `takes_list`.
  // What it found is remembered, unless `afresh`.
  const signature& require_count(size_t given, bool takes_list, bool afresh = false) const;

  // The bytes for the parameter that argument `at` fills; throws if its type or size is wrong.
  cuvarargs_bytes checked_argument(const signature& types, const list_view& list, cursor at) const;

  void require_size(size_t index, size_t expected, size_t found) const;

  std::string name() const;

 private:
  const char* raw_name() const;
  size_t count_parameters() const;

  CUfunction function_;
  const char* stated_;
};

CUlaunchConfig driver_config(const cuvarargs_config* given);

// Says what is wrong with the launch, where the driver's code alone would not.
[[noreturn]] void fail_to_launch(CUresult result, const kernel& target, const CUlaunchConfig& config);

}  // namespace cuvarargs::lib
