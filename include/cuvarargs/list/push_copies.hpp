// Pushes host data, which is copied.
#pragma once

#include <cuvarargs/list/push.hpp>
#include <iterator>

namespace cuvarargs::detail {

// The type of elements that are copied into the list, and read where they lie.
template <typename T>
u64 copied_element(serializer& list) {
  static_assert(
      alignof(T) <= CUVARARGS_MAX_ALIGNMENT,
      "cuvarargs: a list aligns arrays to at most 128 bytes. Keep these elements in device "
      "memory and push a span, or specialise cuvarargs::push_as");
  if constexpr (alignof(T) > 16) list.over_align();
  return stored_value<T>();
}

// Contiguous elements: rows, if they are containers or spans themselves.
template <typename T, typename = void>
struct sequence {
  static void push(serializer& list, const T* data, size_t count) {
    if constexpr (is_function_pointer<T>) {
      for (size_t index = 0; index < count; ++index) require_device_function(list, data[index]);
    }
    push_array(list, copied_element<T>(list), {data, count});
  }
};

template <typename Row>
struct host_rows {
  static void push(serializer& list, const Row* rows, size_t count) {
    push_jagged(list, copied_element<typename Row::value_type>(list), count,
                [&](u64 row) { return cuvarargs_row{rows[row].data(), rows[row].size()}; });
  }
};
template <typename T, typename Allocator>
struct sequence<std::vector<T, Allocator>> : host_rows<std::vector<T, Allocator>> {};
template <>
struct sequence<std::string> : host_rows<std::string> {};

template <typename T>
struct sequence<cuda::std::span<T>> {
  static void push(serializer& list, const cuda::std::span<T>* rows, size_t count) {
    push_jagged_view(list, kind_of<T>(), count, [&](u64 row) {
      return outside_lists(list, {rows[row].data(), rows[row].size()});
    });
  }
};

// These store bits, so they are unpacked first.
template <typename Allocator>
struct sequence<std::vector<bool, Allocator>> {
  static void push(serializer& list, const std::vector<bool, Allocator>* rows, size_t count) {
    std::vector<u8> bytes;
    push_jagged(list, type_of<bool>, count, [&](u64 row) {
      allocating(list.count(), [&] { bytes.assign(rows[row].begin(), rows[row].end()); });
      return cuvarargs_row{bytes.data(), bytes.size()};
    });
  }
};

template <typename T, size_t N>
struct pusher<T[N]> {
  static void push(serializer& list, const T (&array)[N]) {
    if constexpr (std::is_array_v<T>) {
      push_matrix(list, array, std::make_index_sequence<std::rank_v<T[N]>>{});
    } else {
      sequence<T>::push(list, array, N);
    }
  }

  template <size_t... Dimensions>
  static void push_matrix(serializer& list, const void* data,
                          std::index_sequence<Dimensions...> /*dimensions*/) {
    using element = std::remove_all_extents_t<T>;
    const i64 extents[] = {std::extent_v<T[N], Dimensions>...};
    push_copy(list, copied_element<element>(list), data,
              make_shape(list, sizeof(element), sizeof...(Dimensions), extents, nullptr));
  }
};

template <typename T>
using extents_type = typename T::extents_type;
template <typename T>
using iterator_type = decltype(std::begin(std::declval<T&>()));
template <typename T>
using subscript_type = decltype(std::declval<T&>()[std::declval<T&>().size()]);
template <typename T>
using call_type = decltype(std::declval<T&>()(std::declval<T&>().size()));

template <typename T>
using item_type = plain<decltype(*std::data(std::declval<T&>()))>;

// Whether the expression gives one of the view's elements, and not a row of them.
template <template <typename> class Expression, typename View>
constexpr bool indexes() {
  if constexpr (offers<Expression, View> && offers<item_type, View>) {
    return std::is_same_v<plain<Expression<const View>>, item_type<const View>>;
  } else {
    return offers<Expression, View>;
  }
}

// Whether data() and size() tell all. Iterators or subscripts are the better witness, if there are
// any; with none, a class that holds more than a pointer and a size may hold a stride.
template <typename View>
constexpr bool is_contiguous() {
  if constexpr (offers<item_type, View> && offers<iterator_type, View>) {
    using iterator = iterator_type<const View>;
    return std::is_pointer_v<iterator> || wraps_plain_pointer<iterator> ||
           is_named<iterator>("__normal_iterator") || is_named<iterator>("std::__wrap_iter") ||
           is_named<iterator>("cuda::std::__wrap_iter");
  } else {
    return offers<item_type, View> && !indexes<subscript_type, View>() &&
           !indexes<call_type, View>() && sizeof(View) <= sizeof(cuvarargs_row) &&
           !names_a_stride<View>();
  }
}

// next() gives each element in turn.
template <typename Next>
void push_one_by_one(serializer& list, u64 count, const Next& next) {
  using item = plain<decltype(next())>;
  const u64 element = copied_element<item>(list);
  const u32 offset = append_elements(list, element, count, 16, [&](u8* target) {
    for (u64 index = 0; index < count; ++index) {
      const item& value = next();
      std::memcpy(target + index * sizeof value, static_cast<const void*>(std::addressof(value)),
                  sizeof value);
    }
  });
  list.push_reference(view_type(element, true, 1, layout_mask),
                      {offset, count | CUVARARGS_IN_LIST});
}

// A vector has rank 1, and any other matrix rank 2.
template <typename Matrix>
void push_matrix(serializer& list, const Matrix& expression) {
  using item = typename Matrix::Scalar;
  constexpr auto size = static_cast<i64>(sizeof(item));
  const auto& matrix = expression.eval();
  const i64 extents[] = {Matrix::IsVectorAtCompileTime ? matrix.size() : matrix.rows(),
                         matrix.cols()};
  const i64 strides[] = {size * matrix.rowStride(), size * matrix.colStride()};
  push_copy(list, copied_element<item>(list), matrix.data(),
            Matrix::IsVectorAtCompileTime ? make_shape(list, size, 1, extents, nullptr)
                                          : make_shape(list, size, 2, extents, strides));
}

template <typename Given>
struct pusher<copied<Given>> {
  static void push(serializer& list, const copied<Given>& host) {
    using kind = plain<Given>;
    const kind& view = host.view;
    if constexpr (std::is_array_v<kind>) {
      pusher<kind>::push(list, view);
    } else if constexpr (is_device_container<kind>) {
      static_assert(never<kind>,
                    "cuvarargs: copy takes host memory. Push this container itself, "
                    "which cuvarargs::push_as makes a span");
    } else if constexpr (offers<extents_type, kind>) {
      push_copy(list, copied_element<typename kind::element_type>(list), view.data_handle(),
                shape_of(list, view));
    } else if constexpr (is_named<kind>("cuvarargs::strided")) {
      push_copy(list, copied_element<plain<decltype(*view.data)>>(list), view.data,
                make_shape(list, sizeof *view.data, std::size(view.extents), view.extents,
                           view.byte_strides));
    } else if constexpr (is_matrix<kind>) {
      push_matrix(list, view);
    } else if constexpr (is_contiguous<kind>()) {
      sequence<item_type<const kind>>::push(list, std::data(view), std::size(view));
    } else if constexpr (offers<iterator_type, kind>) {
      using item = typename std::iterator_traits<iterator_type<const kind>>::value_type;
      auto at = std::begin(view);
      const auto count = static_cast<u64>(std::distance(at, std::end(view)));
      push_one_by_one(list, count, [&]() -> item { return *at++; });
    } else if constexpr (indexes<subscript_type, kind>()) {
      decltype(view.size()) index = 0;
      push_one_by_one(list, static_cast<u64>(view.size()), [&] { return view[index++]; });
    } else if constexpr (indexes<call_type, kind>()) {
      decltype(view.size()) index = 0;
      push_one_by_one(list, static_cast<u64>(view.size()), [&] { return view(index++); });
    } else {
      static_assert(never<kind>,
                    "cuvarargs: copy cannot tell where this type's elements lie. Write copy(data, "
                    "size), or copy "
                    "a cuvarargs::strided of them, in a cuvarargs::push_as");
    }
  }
};

}  // namespace cuvarargs::detail
