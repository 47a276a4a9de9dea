// Hands NVRTC the device headers, for callers who compile by themselves.
#include <map>
#include <mutex>
#include <vector>

#include "compile/nvrtc.hpp"

using namespace cuvarargs::lib;

namespace {

struct option_set {
  std::string toolkit;
  std::string cccl;  // where CUDA 13 keeps libcu++
  const char* options[4];
};

const option_set& options_for(const char* include) {
  static std::mutex mutex;
  static auto* sets = new std::map<std::string, option_set>;
  const std::lock_guard lock{mutex};
  const auto [entry, added] = sets->try_emplace(
      include, option_set{fmt::format("-I{}", include), fmt::format("-I{}/cccl", include), {}});
  option_set& set = entry->second;
  if (added) {
    set.options[0] = "-std=c++17";
    set.options[1] = "-default-device";  // or it refuses the generic lambdas that visit takes
    set.options[2] = set.toolkit.c_str();
    set.options[3] = set.cccl.c_str();
  }
  return set;
}

}  // namespace

cuvarargs_status cuvarargs_nvrtc(const char* cuda_include, cuvarargs_nvrtc_inputs* inputs) {
  return guarded([&] {
    write_results(inputs, "inputs",
                  {sizeof *inputs, static_cast<int>(own_headers().count), own_headers().sources,
                   own_headers().names, cuda_include == nullptr ? 2 : 4,
                   options_for(cuda_include == nullptr ? "" : cuda_include).options});
  });
}
