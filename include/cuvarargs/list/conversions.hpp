// The conversions behind push_as. Foreign types are known by name, or by what they offer.
#pragma once

#include <array>
#include <cuvarargs/format/type_name.hpp>
#include <cuvarargs/list/arguments.hpp>
#include <cuvarargs/list/push_as.hpp>
#include <string>
#include <vector>

namespace cuvarargs::detail {

// Whether the expression is valid for a const T.
template <template <typename> class Expression, typename T, typename = void>
inline constexpr bool offers = false;
template <template <typename> class Expression, typename T>
inline constexpr bool offers<Expression, T, void_t<Expression<const T>>> = true;

struct as_copy {
  template <typename Container>
  static copied<const Container&> convert(const Container& items) {
    return {items};
  }
};
template <typename T, typename Allocator>
struct known_conversion<std::vector<T, Allocator>> : as_copy {};
template <typename T, size_t N>
struct known_conversion<std::array<T, N>> : as_copy {};

struct as_text {
  static text convert(std::string_view characters) {
    return {characters.data(), characters.size()};
  }
};
template <typename Allocator>
struct known_conversion<std::basic_string<char, std::char_traits<char>, Allocator>> : as_text {};
template <>
struct known_conversion<std::string_view> : as_text {};

template <>
struct known_conversion<cudaPitchedPtr> {
  static pitched_image<u8> convert(const cudaPitchedPtr& image) { return pitched<u8>(image); }
};

// Thrust's pointers to device, managed and pinned memory.
template <typename T>
inline constexpr bool is_device_pointer = is_named<T>("thrust::device_ptr");
template <template <typename...> class Pointer, typename T, typename System, typename... Others>
inline constexpr bool is_device_pointer<Pointer<T, System, Others...>> =
    is_named<Pointer<T, System, Others...>>("thrust::pointer") &&
    is_named<System>("thrust::cuda_cub::tag");

template <typename T>
struct known_conversion<T, std::enable_if_t<is_device_pointer<T>>> {
  static auto convert(const T& pointer) { return pointer.get(); }
};

// Names by which a class shows that its elements may not be neighbours. A member of both bases is
// ambiguous, whether it is public or private, data or a function.
struct stride_names {
  int stride, strides, step, inc, pitch, ld, lda;
  int stride_, strides_, step_, inc_, pitch_, ld_;  // NOLINT(readability-identifier-naming)
};
template <typename T>
struct beside_stride_names : T, stride_names {};
template <typename T, typename Both = beside_stride_names<plain<T>>>
using no_stride =
    decltype(types<decltype(&Both::stride), decltype(&Both::strides), decltype(&Both::step),
                   decltype(&Both::inc), decltype(&Both::pitch), decltype(&Both::ld),
                   decltype(&Both::lda), decltype(&Both::stride_), decltype(&Both::strides_),
                   decltype(&Both::step_), decltype(&Both::inc_), decltype(&Both::pitch_),
                   decltype(&Both::ld_)>{});
template <typename T>
using no_stride_in = no_stride<T>;

template <typename T>
constexpr bool names_a_stride() {
  if constexpr (std::is_class_v<T> && !std::is_final_v<T>) {
    return !offers<no_stride_in, T>;
  } else {
    return false;
  }
}

template <typename T>
using data_type = decltype(std::declval<T&>().data());

// RMM's and libcu++'s containers are ordered on a stream.
template <typename T>
using stream_type = decltype(std::declval<plain<T>&>().stream());

template <typename T, typename = void>
inline constexpr bool is_device_container = false;
template <typename T>
inline constexpr bool
    is_device_container<T, void_t<data_type<T>, decltype(std::declval<T&>().size())>> =
        is_device_pointer<data_type<T>> ||
        (std::is_pointer_v<data_type<T>> && offers<stream_type, T>);

template <typename T>
struct known_conversion<T, std::enable_if_t<is_device_container<T>>> {
  template <typename Container>
  static auto convert(Container&& items) {
    static_assert(std::is_lvalue_reference_v<Container>,
                  "cuvarargs: a list borrows device memory, and this temporary would free it. Give "
                  "the container a name, or specialise cuvarargs::push_as");
    static_assert(!names_a_stride<T>(),
                  "cuvarargs: this container's elements may not be neighbours. Specialise "
                  "cuvarargs::push_as to give a cuvarargs::strided or pitched view of them");
    auto* data = converted(items.data());
    using item = std::remove_pointer_t<decltype(data)>;
    using element = choose<std::is_void_v<item>, choose<is_const<item>, const u8, u8>, item>;
    return cuda::std::span<element>(static_cast<element*>(data), static_cast<size_t>(items.size()));
  }
};

template <typename T>
inline constexpr bool borrows_device_memory<T&> =
    is_device_container<plain<T>> || borrows_device_memory<plain<T>>;
template <template <typename...> class Wrapper, typename... Ts>
inline constexpr bool borrows_device_memory<Wrapper<Ts...>> = (borrows_device_memory<Ts> || ...);

}  // namespace cuvarargs::detail
