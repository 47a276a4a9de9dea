// Launches ordinary kernels from arguments that are known only at run time.
#pragma once

#include <cuvarargs/launch/bind.hpp>

namespace cuvarargs {

// A kernel from the driver API. An extern "C" kernel's types cannot be found out, so only its
// sizes are checked unless `signature` states them: "float*, int, float". It is borrowed.
class driver_kernel {
 public:
  driver_kernel(cudaFunction_t function, const char* signature = nullptr)
      : kernel_{sizeof kernel_, function, nullptr, signature} {}
  driver_kernel(cudaKernel_t kernel, const char* signature = nullptr)
      : kernel_{sizeof kernel_, nullptr, kernel, signature} {}

  const cuvarargs_kernel& get() const { return kernel_; }

 private:
  cuvarargs_kernel kernel_;
};

// One argument for each parameter, given directly or as one list. Throws before the launch if
// their count, a size or a type is wrong.
template <typename... Arguments>
static void call(const driver_kernel& kernel, const config& where, Arguments&&... arguments) {
  const cuvarargs_config resolved = detail::resolve(where);
  detail::with_bytes(
      [&](cuvarargs_bytes bytes) {
        detail::check_in_context([&] { return cuvarargs_call(&kernel.get(), &resolved, bytes); });
      },
      arguments...);
}

template <typename... Parameters, typename... Arguments>
static void call(void (*kernel)(Parameters...), const config& where, Arguments&&... arguments) {
  cuvarargs::call(detail::resolve(kernel).function, where, arguments...);
}

}  // namespace cuvarargs
