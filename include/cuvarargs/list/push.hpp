// Maps each kind of C++ argument to a call of the serializer.
#pragma once

#include <array>
#include <cuda/std/mdspan>
#include <cuvarargs/format/strided.hpp>
#include <cuvarargs/list/arguments.hpp>
#include <cuvarargs/list/storable.hpp>
#include <iterator>
#include <string>
#include <vector>

namespace cuvarargs::detail {

template <typename T, typename = void>
inline constexpr bool is_dltensor = false;
template <typename T>
inline constexpr bool
    is_dltensor<T, std::void_t<decltype(T::dtype), decltype(T::ndim), decltype(T::byte_offset)>> =
        true;

template <typename T, typename = void>
inline constexpr bool is_mdspan = false;
template <typename T>
inline constexpr bool is_mdspan<T, std::void_t<typename T::extents_type>> = true;

// A value, unless a specialisation below says otherwise.
template <typename T, typename = void>
struct pusher {
  static constexpr bool is_value = true;
  [[gnu::always_inline]] static void push(serializer& list, const T& value) {
    void* slot = list.push_slot(stored_value<T>(), sizeof(T));
    if constexpr (std::is_scalar_v<T>) {
      ::new (slot) T(value);
    } else {
      std::memcpy(slot, static_cast<const void*>(std::addressof(value)), sizeof(T));
    }
  }
};

template <typename T, typename = void>
inline constexpr bool is_plain_value = false;
template <typename T>
inline constexpr bool is_plain_value<T, std::enable_if_t<pusher<T>::is_value>> = true;

// A constant array of char is text, up to its first zero; any other array is elements.
template <typename T>
[[gnu::always_inline]] inline void push_argument(serializer& list, T& argument) {
  if constexpr (std::rank_v<T> == 1 && std::is_same_v<std::remove_extent_t<T>, const char>) {
    push_text(list, {argument, strnlen(argument, sizeof(T))});
  } else if constexpr (std::is_volatile_v<T> && std::is_scalar_v<T>) {
    pusher<std::remove_cv_t<T>>::push(list, static_cast<std::remove_cv_t<T>>(argument));
  } else {
    pusher<std::remove_cv_t<T>>::push(list, argument);
  }
}

template <typename Mdspan>
shape shape_of(const serializer& list, const Mdspan& view) {
  using element = typename Mdspan::element_type;
  static_assert(Mdspan::is_always_strided() &&
                    std::is_same_v<typename Mdspan::data_handle_type, element*> &&
                    std::is_same_v<typename Mdspan::reference, element&>,
                "cuvarargs: an mdspan needs a strided layout and the default accessor");
  constexpr size_t rank = Mdspan::rank();
  std::array<i64, rank + 1> extents{};
  std::array<i64, rank + 1> byte_strides{};
  if constexpr (rank > 0) {
    for (size_t dimension = 0; dimension < rank; ++dimension) {
      extents[dimension] = static_cast<i64>(view.extent(dimension));
      byte_strides[dimension] = static_cast<i64>(view.stride(dimension)) * i64{sizeof(element)};
    }
  }
  return make_shape(list, sizeof(element), rank, extents.data(), byte_strides.data());
}

// ---- Views of device memory ----

template <typename T, size_t Extent>
struct pusher<cuda::std::span<T, Extent>> {
  static void push(serializer& list, cuda::std::span<T, Extent> span) {
    push_span(list, kind_of<T>(), {span.data(), span.size()});
  }
};

template <typename T, typename Extents, typename Layout, typename Accessor>
struct pusher<cuda::std::mdspan<T, Extents, Layout, Accessor>> {
  static void push(serializer& list, const cuda::std::mdspan<T, Extents, Layout, Accessor>& view) {
    static_assert(std::is_same_v<Accessor, cuda::std::default_accessor<T>>,
                  "cuvarargs: push an mdspan with the default accessor, or cuvarargs::copy(view) "
                  "for host memory");
    push_view(list, kind_of<T>(), view.data_handle(), shape_of(list, view));
  }
};

template <typename T, size_t Rank>
struct pusher<strided<T, Rank>> {
  static void push(serializer& list, const strided<T, Rank>& view) {
    push_view(list, kind_of<T>(), view.data,
              make_shape(list, sizeof(T), Rank, view.extents, view.byte_strides));
  }
};

template <typename T>
struct pusher<pitched_image<T>> {
  static void push(serializer& list, const pitched_image<T>& image) {
    if (image.row_bytes % sizeof(T) != 0) refuse(list, "its xsize is no whole number of elements");
    if (image.pitch < image.row_bytes) {
      throw_fault(CUVARARGS_BAD_PITCH, list.count(), image.row_bytes, image.pitch);
    }
    pusher<strided<T, 2>>::push(
        list, {image.data,
               {static_cast<i64>(image.height), static_cast<i64>(image.row_bytes / sizeof(T))},
               {static_cast<i64>(image.pitch), sizeof(T)}});
  }
};

template <>
struct pusher<cudaPitchedPtr> {
  static void push(serializer& list, const cudaPitchedPtr& image) {
    pusher<pitched_image<u8>>::push(list, pitched<u8>(image));
  }
};

template <typename T>
struct pusher<T, std::enable_if_t<is_dltensor<T>>> {
  static void push(serializer& list, const T& tensor) { push_dltensor(list, tensor); }
};

// ---- Host data, which is copied ----

// Elements of a contiguous container: rows, if they are containers or spans themselves.
template <typename T>
struct sequence {
  static void push(serializer& list, const T* data, size_t count) {
    push_array(list, stored_element<T>(), {data, count});
  }
};

template <typename Row>
struct host_rows {
  static void push(serializer& list, const Row* rows, size_t count) {
    push_jagged(list, stored_element<typename Row::value_type>(), count,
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

template <typename Container>
struct container_pusher {
  static void push(serializer& list, const Container& items) {
    using item = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(items))>>;
    sequence<item>::push(list, std::data(items), std::size(items));
  }
};

template <typename T, typename Allocator>
struct pusher<std::vector<T, Allocator>> : container_pusher<std::vector<T, Allocator>> {};
template <typename T, size_t N>
struct pusher<std::array<T, N>> : container_pusher<std::array<T, N>> {};

// These store bits, so they are unpacked first.
template <typename Allocator>
struct pusher<std::vector<bool, Allocator>> {
  static void push(serializer& list, const std::vector<bool, Allocator>& bits) {
    std::vector<u8> bytes;
    allocating(list.count(), [&] { bytes.assign(bits.begin(), bits.end()); });
    push_array(list, type_of<bool>, {bytes.data(), bytes.size()});
  }
};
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
    push_copy(list, stored_element<element>(), data,
              make_shape(list, sizeof(element), sizeof...(Dimensions), extents, nullptr));
  }
};

template <typename View>
struct pusher<copied<View>> {
  static void push(serializer& list, const copied<View>& host) {
    using view = std::remove_cv_t<std::remove_reference_t<View>>;
    if constexpr (is_mdspan<view>) {
      push_copy(list, stored_element<typename view::element_type>(), host.view.data_handle(),
                shape_of(list, host.view));
    } else if constexpr (std::is_array_v<view>) {
      pusher<view>::push(list, host.view);
    } else {
      container_pusher<view>::push(list, host.view);
    }
  }
};

template <typename T>
struct pusher<T, std::enable_if_t<std::is_same_v<T, std::string> || std::is_same_v<T, text> ||
                                  std::is_same_v<T, std::string_view>>> {
  static void push(serializer& list, const T& characters) {
    push_text(list, {characters.data(), characters.size()});
  }
};

// ---- Wrappers ----

template <typename T>
struct pusher<named_argument<T>> {
  static void push(serializer& list, const named_argument<T>& argument) {
    static_assert(!is_named<std::decay_t<T>>("cuvarargs::detail::named_argument"),
                  "cuvarargs: an argument has one name");
    push_argument(list, argument.value);
    list.name_last({argument.name.data(), argument.name.size()});
  }
};

template <typename T>
struct pusher<opaque_value<T>> {
  static void push(serializer& list, const opaque_value<T>& bytes) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= CUVARARGS_MAX_VALUE_BYTES,
                  "cuvarargs: opaque takes a trivially copyable value of at most 65535 bytes");
    list.push_value(CUVARARGS_BYTES(sizeof(T)), std::addressof(bytes.value), sizeof(T));
  }
};

}  // namespace cuvarargs::detail
