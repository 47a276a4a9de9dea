// Serializes DLPack's tensors. It takes anything with their members, and so needs no header of
// theirs.
#pragma once

#include <cuvarargs/list/push_views.hpp>

namespace cuvarargs::detail {

namespace dlpack {
enum device_type : u8 { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };
inline constexpr u32 major_version = 1;
inline constexpr u64 read_only = 1;
inline constexpr u64 is_copied = 2;
}  // namespace dlpack

struct described_array {
  element_kind element;
  const void* data;
  shape view;
  bool is_on_host;
};

// It is to be the next argument of `list`.
template <typename Tensor>
described_array describe_dltensor(const serializer& list, const Tensor& tensor, bool read_only) {
  const scalar_type scalar{tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes};
  if (!is_known_scalar(scalar)) {
    refuse(list, "its DLPack dtype is unknown, or narrower than a byte");
  }
  element_kind element =
      kind_of(CUVARARGS_SCALAR(scalar.code, scalar.bits, scalar.lanes), read_only);
  const u32 item_size = element_size(element.type);

  const auto rank = static_cast<u32>(tensor.ndim);
  i64 extents[CUVARARGS_MAX_RANK];
  i64 byte_strides[CUVARARGS_MAX_RANK];
  extents[0] = byte_strides[0] = 0;  // zeroing them all would double the cost
  for (u32 dimension = 0; dimension < rank && dimension < CUVARARGS_MAX_RANK; ++dimension) {
    if (tensor.shape == nullptr) refuse(list, "its extents are null");
    extents[dimension] = tensor.shape[dimension];
    if (tensor.strides == nullptr) continue;
    // It wraps as addresses do: CuPy divides a negative stride by the item's size as unsigned.
    byte_strides[dimension] =
        static_cast<i64>(static_cast<u64>(tensor.strides[dimension]) * item_size);
  }
  const u8* data = static_cast<const u8*>(tensor.data);
  if (data != nullptr) data += tensor.byte_offset;

  const auto where = static_cast<int>(tensor.device.device_type);
  if (where == dlpack::cuda) {
    const auto number = static_cast<u32>(tensor.device.device_id);
    if (number >= CUVARARGS_SEVERAL_DEVICES - 1)
      refuse(list, "its DLPack device is not from 0 to 253");
    element.device = static_cast<u8>(number + 1);
  } else if (where != dlpack::cpu && where != dlpack::cuda_host && where != dlpack::cuda_managed) {
    refuse(list, "its DLPack device is neither a CUDA GPU nor the CPU");
  }
  return {element, data,
          make_shape(list, item_size, rank, extents,
                     tensor.strides == nullptr ? nullptr : byte_strides),
          where == dlpack::cpu};
}

template <typename Tensor>
void push_dltensor(serializer& list, const Tensor& tensor, bool read_only = false) {
  const described_array array = describe_dltensor(list, tensor, read_only);
  if (array.is_on_host) return push_copy(list, array.element.type, array.data, array.view);
  push_view(list, array.element, array.data, array.view);
}

template <typename Managed>
void push_versioned_dltensor(serializer& list, const Managed& managed) {
  if (managed.version.major != dlpack::major_version) {
    refuse(list, "its major version of DLPack is not 1");
  }
  push_dltensor(list, managed.dl_tensor, (managed.flags & dlpack::read_only) != 0);
}

}  // namespace cuvarargs::detail
