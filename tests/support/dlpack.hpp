// DLPack's structs: its own where they are installed, and the library's declarations where not.
#pragma once

#include "../../lib/abi/dlpack.hpp"

using cuvarargs::lib::dl_managed_tensor;
using cuvarargs::lib::dl_tensor;

// `extent` floats on a GPU. It borrows `extent` and `stride`.
inline dl_managed_tensor managed_floats(void* data, std::int64_t& extent, int device = 0,
                                        std::int64_t* stride = nullptr) {
  dl_managed_tensor managed{};
  managed.version.major = 1;
  auto& tensor = managed.dl_tensor;
  tensor.data = data;
  tensor.device = {static_cast<decltype(tensor.device.device_type)>(2), device};
  tensor.ndim = 1;
  tensor.dtype = {2, 32, 1};
  tensor.shape = &extent;
  tensor.strides = stride;
  return managed;
}
