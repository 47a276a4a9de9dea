#pragma once

#include <cuvarargs/reader/codec.cuh>

namespace cuvarargs {

// Any view of T in a list, whatever its rank and strides, as its elements in row-major order. It
// borrows the list, as the reader does.
template <typename T>
class flat {
 public:
  CUVARARGS_INLINE detail::size_t size() const { return size_; }
  CUVARARGS_INLINE bool empty() const { return size_ == 0; }

  // It is not checked. A view that is not contiguous takes a division for each dimension but one.
  CUVARARGS_INLINE T& operator[](detail::size_t index) const {
    if (strided_rank_ == 0) return data_[index];
    list_.require_unchanged();
    detail::i64 offset = 0;
    for (detail::u32 dimension = strided_rank_ - 1; dimension != 0; --dimension) {
      const auto extent = static_cast<detail::size_t>(view_.extent(dimension));
      offset += static_cast<detail::i64>(index % extent) *
                view_.byte_stride(dimension, strided_rank_, sizeof(T));
      index /= extent;
    }
    offset += static_cast<detail::i64>(index) * view_.byte_stride(0, strided_rank_, sizeof(T));
    return *reinterpret_cast<T*>(view_.data() + offset);
  }

 private:
  friend struct detail::codec<flat>;

  CUVARARGS_INLINE flat(const detail::argument& from, detail::u64 type)
      : list_(from.list),
        view_(from.referred()),
        data_(detail::data_of<T>(view_, from.list, from.index)),
        size_(view_.count(detail::rank_of(type))),
        strided_rank_((type & CUVARARGS_ROW_MAJOR) != 0 ? 0 : detail::rank_of(type)) {}

  detail::source list_;
  detail::elements view_;
  T* data_;
  detail::size_t size_;
  detail::u32 strided_rank_;
};

template <typename T>
struct detail::codec<flat<T>>
    : codec_base<view_type(type_of<T>, is_const<T>, 0, 0) | any_shape, T> {
  CUVARARGS_INLINE static flat<T> decode(const argument& from) { return {from, from.type()}; }
};

}  // namespace cuvarargs
