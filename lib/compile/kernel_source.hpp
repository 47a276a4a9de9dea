// A kernel as source, and the code that it comes to.
#pragma once

#include <map>
#include <vector>

#include "compile/files.hpp"
#include "types/failure.hpp"

namespace cuvarargs::lib {

struct binary {
  std::string cubin;
  std::string kernel;         // its mangled name
  std::string function_type;  // a mangled name that spells it
  std::vector<u64> numbers;   // as format/described.hpp gives them
  std::optional<cuvarargs_fault> certain_fault;
  bool uses_variables;
};

// Threads may share one.
class kernel_source {
 public:
  kernel_source(const char* source, const char* name, const cuvarargs_program_options& options);

  const std::string& name() const { return name_; }

  // The same source, behind `includes`, for another kernel.
  kernel_source with_kernel(const std::string& name, const std::string& includes) const;

  // From the disk cache, or else from NVRTC. `layout` is a known_layout, or empty for none.
  binary compile(int architecture, const std::vector<u64>& layout) const;

 private:
  std::vector<std::string> options_for(int architecture) const;
  [[noreturn]] void refuse(std::string_view log) const;

  std::string source_;
  std::string name_;
  std::string users_name_;  // of a functor, if the kernel is one of ours
  std::vector<std::string> options_;
  std::vector<fs::path> folders_;
  std::map<std::string, std::string> headers_;
  bool has_prelude_ = false;
  bool uses_disk_cache_;
};

}  // namespace cuvarargs::lib
