// Maps each kind of C++ argument to a call of the serializer. This has values and views of device
// memory; push_copies.hpp and push_wrappers.hpp have the rest.
#pragma once

#include <cuda/std/mdspan>
#include <cuvarargs/format/strided.hpp>
#include <cuvarargs/list/conversions.hpp>
#include <cuvarargs/list/push_dlpack.hpp>
#include <cuvarargs/list/storable.hpp>

namespace cuvarargs::detail {

template <typename T>
element_kind kind_of() {
  return kind_of(view_element<T>(), std::is_const_v<T>, alignof(T));
}

// A value, unless a specialisation says otherwise.
template <typename T, typename = void>
struct pusher {
  static constexpr bool is_value = true;
  [[gnu::always_inline]] static void push(serializer& list, const T& value) {
    void* slot = list.push_slot(stored_value<T>(), sizeof(T));
    if constexpr (std::is_scalar_v<T> && !std::is_same_v<T, bool>) {
      ::new (slot) T(value);
    } else {
      std::memcpy(slot, static_cast<const void*>(std::addressof(value)), sizeof(T));
      if constexpr (std::is_same_v<T, bool>) normalize_bools(type_of<T>, static_cast<u8*>(slot), 1);
    }
  }
};

template <typename T, typename = void>
inline constexpr bool is_pushed_as_value = false;
template <typename T>
inline constexpr bool is_pushed_as_value<T, std::enable_if_t<pusher<T>::is_value>> = true;

// Whether an argument of this type ends up as one value, whose bytes are all there is to it.
template <typename T>
inline constexpr bool is_plain_value = is_pushed_as_value<typename fully_converted<T>::type>;

// A constant array of char is text, up to its first zero; any other array is elements.
template <typename Argument>
[[gnu::always_inline]] inline void push_argument(serializer& list, Argument&& argument) {
  using given = std::remove_reference_t<Argument>;
  if constexpr (has_conversion<Argument>) {
    push_argument(list, converted(std::forward<Argument>(argument)));
  } else if constexpr (std::rank_v<given> == 1 &&
                       std::is_same_v<std::remove_extent_t<given>, const char>) {
    push_text(list, {argument, strnlen(argument, sizeof(given))});
  } else if constexpr (std::is_volatile_v<given> && std::is_scalar_v<given>) {
    pusher<plain<given>>::push(list, static_cast<plain<given>>(argument));
  } else if constexpr (std::is_function_v<given>) {
    static_assert(never<given>,
                  "cuvarargs: this is a function's address on the host. Copy its address from a "
                  "__device__ variable, or specialise cuvarargs::push_as");
  } else {
    pusher<plain<given>>::push(list, std::forward<Argument>(argument));
  }
}

template <>
struct pusher<text> {
  static void push(serializer& list, text characters) { push_text(list, characters); }
};

// Taking a __device__ function's address on the host compiles, and gives one that is of no use.
template <typename Function>
void require_device_function(const serializer& list, Function* address) {
  if (cuvarargs_is_host_code(reinterpret_cast<const void*>(address)) != 0) {
    refuse(list,
           "this is a function's address on the host: copy its address from a __device__ variable");
  }
}

template <typename T>
struct pusher<T, std::enable_if_t<is_function_pointer<T>>> {
  static void push(serializer& list, T address) {
    require_device_function(list, address);
    list.push_value(stored_value<T>(), &address, sizeof address);
  }
};

template <typename T>
struct pusher<T, std::enable_if_t<is_named<T>("CUtensorMap_st")>> {
  static void push(serializer& list, const T& map) { push_value(list, stored_value<T>(), &map); }
};

template <typename Mdspan>
void write_shape(const Mdspan& view, [[maybe_unused]] i64* extents,
                 [[maybe_unused]] i64* byte_strides) {
  if constexpr (Mdspan::rank() > 0) {
    constexpr i64 size = sizeof(typename Mdspan::element_type);
    for (size_t dimension = 0; dimension < Mdspan::rank(); ++dimension) {
      extents[dimension] = static_cast<i64>(view.extent(dimension));
      byte_strides[dimension] = static_cast<i64>(view.stride(dimension)) * size;
    }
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
  write_shape(view, extents.data(), byte_strides.data());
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

template <typename T>
using dltensor_members = types<decltype(T::dtype), decltype(T::ndim), decltype(T::byte_offset)>;
template <typename T>
using managed_members = types<decltype(T::dl_tensor), decltype(T::manager_ctx)>;
template <typename T>
using version_member = decltype(T::version);

template <typename T>
struct pusher<T, std::enable_if_t<offers<dltensor_members, T>>> {
  static void push(serializer& list, const T& tensor) { push_dltensor(list, tensor); }
};

template <typename T>
struct pusher<T, std::enable_if_t<offers<managed_members, T>>> {
  static void push(serializer& list, const T& managed) {
    if constexpr (offers<version_member, T>) {
      push_versioned_dltensor(list, managed);
    } else {
      push_dltensor(list, managed.dl_tensor);
    }
  }
};

}  // namespace cuvarargs::detail
