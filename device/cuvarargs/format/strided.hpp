#pragma once

#include <cuvarargs/format/base.hpp>

namespace cuvarargs {

// A view with strides in bytes. Unlike an mdspan it can hold any pitch, and zero or negative
// strides, so every view of the right element type and rank reads as one.
template <typename T, detail::size_t Rank>
struct strided {
  static_assert(Rank >= 1 && Rank <= CUVARARGS_MAX_RANK, "cuvarargs: a strided has rank 1 to 15");

  T* data;
  long long extents[Rank];
  long long byte_strides[Rank];

  CUVARARGS_INLINE long long extent(detail::size_t dimension) const { return extents[dimension]; }

  template <typename... Indices>
  CUVARARGS_INLINE T& operator()(Indices... index) const {
    static_assert(sizeof...(Indices) == Rank, "cuvarargs: give one index for each dimension");
    long long offset = 0;
    detail::size_t dimension = 0;
    ((offset += static_cast<long long>(index) * byte_strides[dimension++]), ...);
    auto* bytes = reinterpret_cast<char*>(const_cast<detail::bare<T>*>(data));
    return *reinterpret_cast<T*>(bytes + offset);
  }
};

}  // namespace cuvarargs
