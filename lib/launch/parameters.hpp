#pragma once

#include <alloca.h>

#include "launch/kernel.hpp"
#include "launch/list_argument.hpp"

namespace cuvarargs::lib {

// The parameter bytes of one launch of a varargs kernel. Making it runs every check.
class parameters : public list_argument {
 public:
  parameters(kernel& target, const given_arguments& given, const context& here);

  bool is_inline() const { return fits(varargs_.size); }
  size_t varargs_size() const { return varargs_.size; }

  // For a list that is not inline.
  void point_to(CUdeviceptr address);

  enum class receiver : u8 { launch, node };

  // Calls send(kernelParams, extra), which gives a CUresult, with only the used bytes.
  // CUDA does not document that, so a cooperative launch, or a driver that refuses, gets them all.
  // Only a launch's refusal is remembered: a node may refuse because it is cooperative.
  template <typename Send>
  CUresult submit(const CUlaunchConfig& config, receiver to, const Send& send) {
    CUresult refusal = CUDA_SUCCESS;
    if (!is_cooperative(config) && !short_refused.load(std::memory_order_relaxed)) {
      void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, bytes_, CU_LAUNCH_PARAM_BUFFER_SIZE, &used_,
                       CU_LAUNCH_PARAM_END};
      refusal = send(nullptr, extra);
      if (refusal != CUDA_ERROR_INVALID_VALUE && refusal != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
        return refusal;
      }
    }
    auto** each = static_cast<void**>(alloca((ordinary_count_ + 1) * sizeof(void*)));
    complete(each);
    const CUresult result = send(each, nullptr);
    if (refusal == CUDA_SUCCESS) return result;
    if (result != CUDA_SUCCESS) return refusal;  // so the length was not the cause
    if (to == receiver::launch) short_refused = true;
    return result;
  }

 private:
  static bool is_cooperative(const CUlaunchConfig& config) {
    return std::any_of(
        config.attrs, config.attrs + config.numAttrs, [](const CUlaunchAttribute& each) {
          return each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && each.value.cooperative != 0;
        });
  }

  void put_ordinary(size_t index, cuvarargs_bytes value);
  void put_ordinary(const cuvarargs_arguments& arguments);

  // Zeroes the unused bytes, and points `each` to each parameter.
  void complete(void** each);

  static inline std::atomic<bool> short_refused{false};

  kernel& target_;
  size_t ordinary_count_ = 0;
  kernel::extent varargs_{};
  size_t used_ = 0;
  alignas(16) u8 bytes_[32768];  // always full size, in case the driver reads past `used_`
};

}  // namespace cuvarargs::lib
