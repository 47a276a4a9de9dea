#pragma once

#include <cstddef>
#include <cuvarargs/launch/stream.hpp>
#include <type_traits>

namespace cuvarargs {
namespace detail {

// A dim3 that takes any integers, as <<<>>> does; braces would call that narrowing.
struct dimensions {
  template <typename... Integers, typename = std::enable_if_t<((sizeof...(Integers) > 0) && ... &&
                                                               (std::is_integral_v<Integers> ||
                                                                std::is_enum_v<Integers>))>>
  dimensions(Integers... sizes) : value(saturated(static_cast<unsigned long long>(sizes))...) {}
  dimensions(dim3 sizes) : value(sizes) {}
  dimensions(uint3 sizes) : value(sizes) {}

  // So that CUDA refuses a size that is negative or too large, rather than launching its low bits.
  static unsigned saturated(unsigned long long size) {
    return size > ~0U ? ~0U : static_cast<unsigned>(size);
  }

  dim3 value;
};

}  // namespace detail

// What <<<>>> holds, in its order. For clusters, cooperative launches and other attributes,
// convert from a cudaLaunchConfig_t; its attributes are borrowed.
class config {
 public:
  template <typename Size = std::size_t, typename = std::enable_if_t<std::is_integral_v<Size>>>
  config(detail::dimensions grid, detail::dimensions block, Size shared_bytes = 0,
         any_stream stream = {})
      : launch_{grid.value,   block.value, static_cast<std::size_t>(shared_bytes),
                stream.get(), nullptr,     0},
        architectures_(stream.architectures()) {}
  config(const cudaLaunchConfig_t& launch, detail::calling_file file = CUVARARGS_CALLING_FILE)
      : launch_(launch), architectures_(file.architectures) {
    launch_.stream = any_stream{launch.stream, file}.get();
  }

  const cudaLaunchConfig_t& get() const { return launch_; }
  const char* architectures() const { return architectures_; }

 private:
  cudaLaunchConfig_t launch_;
  const char* architectures_;
};

}  // namespace cuvarargs
