// DLPack's structs: its own, where the build finds its header. Ours are checked against those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuvarargs/list/push_dlpack.hpp>

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

namespace cuvarargs::lib {
namespace declared {

struct dl_tensor {
  void* data;
  struct {
    std::int32_t device_type;
    std::int32_t device_id;
  } device;
  std::int32_t ndim;
  struct {
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct dl_managed_tensor {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(dl_managed_tensor*);
  std::uint64_t flags;
  declared::dl_tensor dl_tensor;
};

}  // namespace declared

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a type
#define CUVARARGS_SAME_MEMBER(name, member)                                   \
  static_assert(offsetof(name, member) == offsetof(declared::name, member) && \
                sizeof(name{}.member) == sizeof(declared::name{}.member))
// NOLINTEND(bugprone-macro-parentheses)

#ifdef DLPACK_DLPACK_H_
using dl_tensor = DLTensor;
CUVARARGS_SAME_MEMBER(dl_tensor, data);
CUVARARGS_SAME_MEMBER(dl_tensor, device.device_type);
CUVARARGS_SAME_MEMBER(dl_tensor, device.device_id);
CUVARARGS_SAME_MEMBER(dl_tensor, ndim);
CUVARARGS_SAME_MEMBER(dl_tensor, dtype.code);
CUVARARGS_SAME_MEMBER(dl_tensor, dtype.bits);
CUVARARGS_SAME_MEMBER(dl_tensor, dtype.lanes);
CUVARARGS_SAME_MEMBER(dl_tensor, shape);
CUVARARGS_SAME_MEMBER(dl_tensor, strides);
CUVARARGS_SAME_MEMBER(dl_tensor, byte_offset);
static_assert(int{kDLCPU} == detail::dlpack::cpu && int{kDLCUDA} == detail::dlpack::cuda &&
              int{kDLCUDAHost} == detail::dlpack::cuda_host &&
              int{kDLCUDAManaged} == detail::dlpack::cuda_managed);
static_assert(int{kDLInt} == CUVARARGS_INT && int{kDLUInt} == CUVARARGS_UINT &&
              int{kDLFloat} == CUVARARGS_FLOAT && int{kDLBfloat} == CUVARARGS_BFLOAT &&
              int{kDLComplex} == CUVARARGS_COMPLEX);
#else
using declared::dl_tensor;
#endif

#ifdef DLPACK_FLAG_BITMASK_READ_ONLY
using dl_managed_tensor = DLManagedTensorVersioned;
CUVARARGS_SAME_MEMBER(dl_managed_tensor, version.major);
CUVARARGS_SAME_MEMBER(dl_managed_tensor, flags);
CUVARARGS_SAME_MEMBER(dl_managed_tensor, dl_tensor);
static_assert(DLPACK_MAJOR_VERSION == detail::dlpack::major_version &&
              DLPACK_FLAG_BITMASK_READ_ONLY == detail::dlpack::read_only &&
              int{kDLBool} == CUVARARGS_BOOL);
#else
using declared::dl_managed_tensor;
#endif

#undef CUVARARGS_SAME_MEMBER

}  // namespace cuvarargs::lib
