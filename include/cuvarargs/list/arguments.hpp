// Wrappers that say how an argument is to be pushed. Each owns a temporary and borrows an
// lvalue, so push it at once.
#pragma once

#include <driver_types.h>

#include <cuda/std/span>
#include <string>
#include <string_view>
#include <utility>

namespace cuvarargs {

class list;

namespace detail {

template <typename T, typename Name = std::string_view>
struct named_argument {
  Name name;
  T value;
};

template <typename View>
struct copied {
  View view;
};

template <typename List>
struct nested_list {
  List inner;
};

template <typename T>
struct pitched_image {
  T* data;
  std::size_t row_bytes;
  std::size_t height;
  std::size_t pitch;
};

template <typename T>
struct opaque_value {
  T value;
};

}  // namespace detail

// Reads by get<T>(name), and in order too.
template <typename T>
detail::named_argument<T> named(std::string_view name, T&& value) {
  return {name, std::forward<T>(value)};
}

template <typename Name, typename T, typename = std::enable_if_t<std::is_same_v<Name, std::string>>>
detail::named_argument<T, Name> named(Name&& name, T&& value) {
  return {std::forward<Name>(name), std::forward<T>(value)};
}

// Copies host memory into the list: the logical elements of a container, an mdspan or a matrix.
template <typename View>
detail::copied<View> copy(View&& host_view) {
  return {std::forward<View>(host_view)};
}

template <typename T>
detail::copied<cuda::std::span<T>> copy(T* host_data, std::size_t count) {
  return {cuda::std::span<T>(host_data, count)};
}

// Copies another list in. It reads as a varargs_reader.
inline detail::nested_list<const list&> nested(const list& inner) { return {inner}; }

template <typename List, typename = std::enable_if_t<std::is_same_v<List, list>>>
detail::nested_list<List> nested(List&& inner) {
  return {std::forward<List>(inner)};
}

// `height` rows of `width` elements in device memory, `pitch` bytes apart.
template <typename T>
detail::pitched_image<T> pitched(T* data, std::size_t width, std::size_t height,
                                 std::size_t pitch) {
  return {data, width * sizeof(T), height, pitch};
}

// As from cudaMalloc3D, `xsize` counts bytes.
template <typename T>
detail::pitched_image<T> pitched(const cudaPitchedPtr& image) {
  return {static_cast<T*>(image.ptr), image.xsize, image.ysize, image.pitch};
}

// Bytes that `call` checks by size alone: for a lambda, or a type that a list would take apart.
template <typename T>
detail::opaque_value<T> opaque(const T& value) {
  return {value};
}

}  // namespace cuvarargs
