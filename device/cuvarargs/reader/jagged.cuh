#pragma once

#include <cuda/std/span>
#include <cuvarargs/reader/group_range.cuh>

namespace cuvarargs {

// Rows of different lengths, read-only. It borrows the list, as the reader does.
template <typename T>
class jagged {
 public:
  using iterator = detail::index_iterator<jagged>;

  CUVARARGS_INLINE detail::size_t size() const { return rows_.length(); }
  CUVARARGS_INLINE bool empty() const { return size() == 0; }
  CUVARARGS_INLINE iterator begin() const { return {*this, 0}; }
  CUVARARGS_INLINE iterator end() const { return {*this, static_cast<detail::u32>(size())}; }

  // A row past the last is a fault.
  CUVARARGS_INLINE cuda::std::span<const T> operator[](detail::size_t row) const {
    if (row >= size()) list_.fail(index_, {CUVARARGS_OUT_OF_RANGE, size(), row}, "row");
    return unchecked(row);
  }

 private:
  friend struct detail::codec<jagged>;
  friend iterator;

  CUVARARGS_INLINE explicit jagged(const detail::argument& from)
      : list_(from.list), index_(from.index), rows_(from.referred()) {}

  CUVARARGS_INLINE cuda::std::span<const T> unchecked(detail::size_t index) const {
    list_.require_unchanged();
    const detail::elements row = rows_.row(index);
    return cuda::std::span<const T>(detail::data_of<const T>(row, list_, index_),
                                    static_cast<detail::size_t>(row.length()));
  }

  detail::source list_;
  detail::u32 index_;
  detail::elements rows_;
};

template <typename T>
struct detail::codec<jagged<T>>
    : codec_base<type_of<T> | CUVARARGS_FORM_JAGGED | CUVARARGS_READ_ONLY | CUVARARGS_ROW_MAJOR,
                 T> {
  CUVARARGS_INLINE static jagged<T> decode(const argument& from) { return jagged<T>{from}; }
};

}  // namespace cuvarargs
