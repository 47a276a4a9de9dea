#pragma once

#include <cuvarargs/format/base.hpp>
#include <type_traits>
#include <utility>

namespace cuvarargs {
namespace detail {

struct no_conversion {};

// The library's own conversions, which list/conversions.hpp adds.
template <typename T, typename = void>
struct known_conversion : no_conversion {};

}  // namespace detail

// Teaches lists a type. Specialise it with
//   static auto convert(const T& value);
// which gives anything that can be pushed. That is pushed at once, so it may borrow from `value`.
template <typename T, typename = void>
struct push_as : detail::known_conversion<T> {};

namespace detail {

template <typename T>
using plain = std::remove_cv_t<std::remove_reference_t<T>>;

template <typename T>
inline constexpr bool has_conversion = !std::is_base_of_v<no_conversion, push_as<plain<T>>>;

// Whether what a conversion gives refers to a container of device memory. See conversions.hpp.
template <typename Result, typename = void>
inline constexpr bool borrows_device_memory = false;

// After one conversion, if T has any.
template <typename T>
[[gnu::always_inline]] inline decltype(auto) converted(T&& value) {
  if constexpr (has_conversion<T>) {
    static_assert(
        std::is_lvalue_reference_v<T> || std::is_trivially_destructible_v<plain<T>> ||
            !borrows_device_memory<decltype(push_as<plain<T>>::convert(std::declval<T>()))>,
        "cuvarargs: this temporary would free device memory that its cuvarargs::push_as lends "
        "to the list. Give it a name");
    return push_as<plain<T>>::convert(std::forward<T>(value));
  } else {
    return std::forward<T>(value);
  }
}

// The type after all of them.
template <typename T, bool = has_conversion<T>>
struct fully_converted {
  using type = plain<T>;
};
template <typename T>
struct fully_converted<T, true> : fully_converted<decltype(converted(std::declval<T>()))> {};

}  // namespace detail
}  // namespace cuvarargs
