#pragma once

#include <cuvarargs/reader/codec.cuh>

namespace cuvarargs {

// Any view or array in a list, with its element type, rank and strides known at run time.
// It borrows the list, as the reader does.
class tensor {
 public:
  CUVARARGS_INLINE const void* data() const { return argument_.referred().data(); }
  // Compare it with type_of<T>.
  CUVARARGS_INLINE cuvarargs_type element_type() const { return detail::element_of(type_); }
  CUVARARGS_INLINE unsigned element_size() const { return detail::element_size(type_); }
  CUVARARGS_INLINE bool read_only() const { return (type_ & CUVARARGS_READ_ONLY) != 0; }
  // Dense and row-major.
  CUVARARGS_INLINE bool contiguous() const { return (type_ & CUVARARGS_ROW_MAJOR) != 0; }
  CUVARARGS_INLINE unsigned rank() const { return detail::rank_of(type_); }
  CUVARARGS_INLINE detail::size_t size() const { return argument_.referred().count(rank()); }

  CUVARARGS_INLINE long long extent(unsigned dimension) const {
    return argument_.referred().extent(checked(dimension));
  }
  CUVARARGS_INLINE long long byte_stride(unsigned dimension) const {
    return argument_.referred().byte_stride(checked(dimension), rank(), element_size());
  }

  // Whether it reads as `View`: a span, an mdspan or a strided.
  template <typename View>
  CUVARARGS_INLINE bool is() const {
    return detail::reads_as<View>(argument_, type_);
  }
  // Checked like any read.
  template <typename View>
  CUVARARGS_INLINE View as() const {
    detail::require_type<View>(argument_.list, argument_.index, type_);
    return detail::decode<View>(argument_);
  }

 private:
  friend struct detail::codec<tensor>;

  CUVARARGS_INLINE explicit tensor(const detail::argument& argument)
      : argument_(argument), type_(argument.type()) {}

  CUVARARGS_INLINE unsigned checked(unsigned dimension) const {
    if (dimension >= rank()) {
      argument_.list.fail(argument_.index, {CUVARARGS_OUT_OF_RANGE, rank(), dimension},
                          "dimension");
    }
    return dimension;
  }

  detail::argument argument_;
  cuvarargs_type type_;
};

template <>
struct detail::codec<tensor> : codec_base<CUVARARGS_FORM_VIEW | void_type> {
  CUVARARGS_INLINE static tensor decode(const argument& from) { return tensor{from}; }
};

}  // namespace cuvarargs
