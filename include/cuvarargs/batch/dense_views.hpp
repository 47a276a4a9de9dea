// A short cut for an item of row-major views of one shape, which is far faster than having
// the library work it out. It refuses nothing: whatever is in doubt takes the long way.
#pragma once

#include <cuvarargs/batch/columns.hpp>
#include <cuvarargs/list/push.hpp>

namespace cuvarargs::detail {

template <typename T, size_t Extent>
strided<T, 1> as_strided(cuda::std::span<T, Extent> view) {
  return {view.data(), {static_cast<i64>(view.size())}, {sizeof(T)}};
}
template <typename T, size_t Rank>
strided<T, Rank> as_strided(const strided<T, Rank>& view) {
  return view;
}
template <typename T, typename Extents, typename Layout,
          typename = std::enable_if_t<Extents::rank() - 1 < CUVARARGS_MAX_RANK &&
                                      cuda::std::mdspan<T, Extents, Layout>::is_always_strided()>>
strided<T, Extents::rank()> as_strided(const cuda::std::mdspan<T, Extents, Layout>& view) {
  strided<T, Extents::rank()> made{view.data_handle(), {}, {}};
  write_shape(view, made.extents, made.byte_strides);
  return made;
}

template <typename View>
using element_in = std::remove_pointer_t<decltype(as_strided(std::declval<View&>()).data)>;

template <typename Given>
using view_from = typename fully_converted<Given&>::type;

template <typename T, typename... Elements>
constexpr bool is_element_among(types<Elements...> /*elements*/) {
  return ((std::is_same_v<T, Elements> || std::is_same_v<const T, Elements>) || ...);
}

// `Column` is a column<...>.
template <typename Column, typename Given>
constexpr bool may_be_dense() {
  if constexpr (!Column::is_array) {
    return std::is_convertible_v<Given&, typename Column::stored>;
  } else if constexpr (offers<element_in, view_from<Given>>) {
    return is_element_among<element_in<view_from<Given>>>(typename Column::elements{});
  } else {
    return Column::is_optional && std::is_null_pointer_v<plain<Given>>;
  }
}

class dense_views {
 public:
  // What the item stores for it, given that it may_be_dense.
  template <typename Column, typename Given>
  typename Column::stored take(Given& given) {
    if constexpr (!Column::is_array || std::is_null_pointer_v<plain<Given>>) {
      return given;
    } else if constexpr (has_conversion<Given>) {
      auto&& view = converted(given);
      return take<Column>(view);
    } else {
      return take_view(as_strided(given));
    }
  }

  bool agree() const { return is_sound_ && rank_ != 0 && length_ <= CUVARARGS_LENGTH_MASK; }
  size_t length() const { return length_; }

 private:
  template <typename T, size_t Rank>
  T* take_view(const strided<T, Rank>& view) {
    const bool is_first = rank_ == 0;
    const auto address = reinterpret_cast<u64>(view.data);
    is_sound_ &= (is_first || rank_ == Rank) && address != 0 && address % alignof(T) == 0 &&
                 !is_watched(view.data);
    rank_ = Rank;
    i64 bytes = sizeof(T);
    for (size_t dimension = Rank; is_sound_ && dimension-- > 0;) {
      const i64 extent = view.extents[dimension];
      is_sound_ = extent > 0 && (is_first || extents_[dimension] == extent) &&
                  (extent == 1 || view.byte_strides[dimension] == bytes) &&
                  !__builtin_mul_overflow(bytes, extent, &bytes);
      extents_[dimension] = extent;
    }
    length_ = static_cast<u64>(bytes) / sizeof(T);
    return view.data;
  }

  bool is_sound_ = true;
  size_t rank_ = 0;
  i64 extents_[CUVARARGS_MAX_RANK] = {};
  u64 length_ = 0;
};

}  // namespace cuvarargs::detail
