#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <type_traits>

namespace cuvarargs {

// What <<<>>> holds, in its order. For clusters, cooperative launches and other attributes,
// convert from a cudaLaunchConfig_t; its attributes are borrowed.
class config {
 public:
  template <typename Size = std::size_t, typename = std::enable_if_t<std::is_integral_v<Size>>>
  config(dim3 grid, dim3 block, Size shared_bytes = 0, cudaStream_t stream = nullptr)
      : launch_{grid, block, static_cast<std::size_t>(shared_bytes), stream, nullptr, 0} {}
  config(const cudaLaunchConfig_t& launch) : launch_(launch) {}

  const cudaLaunchConfig_t& get() const { return launch_; }

 private:
  cudaLaunchConfig_t launch_;
};

}  // namespace cuvarargs
