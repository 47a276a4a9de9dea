// Which C++ types a list may hold. Each refusal says what to write.
#pragma once

#include <cuvarargs/c/abi.h>

#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/list/push_views.hpp>
#include <type_traits>
#include <typeinfo>

namespace cuvarargs::detail {

template <typename T, typename = void>
inline constexpr bool is_iterator = false;
template <typename T>
inline constexpr bool is_iterator<T, std::void_t<typename T::iterator_category>> = true;

// Trivially copyable, yet meaningless on the device.
template <typename T>
constexpr bool holds_host_address();

template <typename T>
struct wraps_host_address : std::false_type {};
template <template <typename...> class Class, typename... Ts>
struct wraps_host_address<Class<Ts...>>
    : std::bool_constant<(holds_host_address<std::remove_cv_t<Ts>>() || ...)> {};
template <template <typename, auto> class Class, typename T, auto N>
struct wraps_host_address<Class<T, N>>
    : std::bool_constant<holds_host_address<std::remove_cv_t<T>>()> {};

template <typename T>
constexpr bool holds_host_address() {
  if constexpr (!std::is_class_v<T> || has_given_name<T> || has_alias<T>) {
    return false;
  } else {
    for (const char* name :
         {"std::span", "std::mdspan", "std::experimental::mdspan", "std::reference_wrapper",
          "cuda::std::reference_wrapper", "std::initializer_list", "std::basic_string_view",
          "cuda::std::basic_string_view", "std::ranges::subrange", "std::ranges::ref_view",
          "cuvarargs::text", "cuvarargs::tensor", "cuvarargs::jagged", "cuvarargs::group_range",
          "cuvarargs::varargs_reader"}) {
      if (is_named<T>(name)) return true;
    }
    return is_iterator<T> || wraps_host_address<T>::value;
  }
}

// Gives the library the C++ name of each class that a program pushes, when the program loads.
// It is static because an inline variable would stop dlclose from unloading its library.
#ifdef __GXX_RTTI
template <typename T>
static const cuvarargs_status registration = cuvarargs_register_type(type_of<T>, typeid(T).name());
#endif

// The type of elements that stay in device memory.
template <typename T>
u64 view_element() {
  static_assert(
      sizeof(T) <= CUVARARGS_MAX_VALUE_BYTES,
      "cuvarargs: a value or an element takes at most 65535 bytes. Push its arrays apart");
#ifdef __GXX_RTTI
  using pointee = typename innermost_of<bare<T>>::type;
  if constexpr (is_struct(type_of<T>) || has_alias<pointee>) {
    static_cast<void>(&registration<pointee>);
  }
#endif
  return type_of<T>;
}

template <typename T>
element_kind kind_of() {
  return {view_element<T>(), alignof(T), std::is_const_v<T>};
}

// The type of a value whose bytes are copied.
template <typename T>
u64 stored_value() {
  using U = std::remove_cv_t<T>;
  if constexpr (holds_host_address<U>()) {
    static_assert(never<T>,
                  "cuvarargs: this type holds a host address, or is an iterator. Write "
                  "cuvarargs::copy(view) to copy host data; for device memory push a "
                  "cuda::std::span or a plain pointer, as thrust::raw_pointer_cast gives");
    return 0;
  } else if constexpr (!std::is_trivially_copyable_v<U> && number_type<U>() == 0 && !has_alias<U>) {
    static_assert(never<T>,
                  "cuvarargs: this type is not trivially copyable. Push its members one by one; "
                  "cuvarargs::copy(container) for contiguous host data; a cuda::std::span for "
                  "device memory; or cuvarargs::nested(list) for a list among other arguments");
    return 0;
  } else {
    return view_element<U>();
  }
}

// The type of elements that are copied into the list and read where they lie.
template <typename T>
u64 stored_element() {
  static_assert(alignof(T) <= 16,
                "cuvarargs: a list aligns arrays to 16 bytes. Push these elements one by one, or "
                "keep them in device memory and push a cuda::std::span");
  return stored_value<T>();
}

}  // namespace cuvarargs::detail
