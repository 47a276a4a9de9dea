// Which C++ types a list may hold. Each refusal says what to write.
#pragma once

#include <cuvarargs/c/abi.h>

#include <cuvarargs/format/identity.hpp>
#include <type_traits>
#include <typeinfo>

namespace cuvarargs::detail {

template <typename T>
inline constexpr bool is_function_pointer =
    std::is_pointer_v<T> && std::is_function_v<std::remove_pointer_t<T>>;

// Eigen's matrices, maps, blocks and expressions.
template <typename T, typename = void>
inline constexpr bool is_matrix = false;
template <typename T>
inline constexpr bool
    is_matrix<T, void_t<typename T::PlainObject, decltype(T::IsVectorAtCompileTime)>> = true;

// CCCL's iterators count, transform or walk device memory; but one of them is host_vector's.
template <typename T>
inline constexpr bool wraps_plain_pointer = false;
template <template <typename> class Class, typename T>
inline constexpr bool wraps_plain_pointer<Class<T*>> =
    is_named<Class<T*>>("thrust::detail::normal_iterator");

template <typename T>
constexpr bool is_host_iterator() {
  constexpr text name = type_in(cuvarargs_spelled<T>());
  return wraps_plain_pointer<T> || !(starts_with(name, "thrust::") || starts_with(name, "cuda::") ||
                                     starts_with(name, "cub::"));
}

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
    for (const char* name : {"std::span",
                             "std::mdspan",
                             "std::experimental::mdspan",
                             "std::reference_wrapper",
                             "cuda::std::reference_wrapper",
                             "std::initializer_list",
                             "std::basic_string_view",
                             "cuda::std::basic_string_view",
                             "std::ranges::subrange",
                             "std::ranges::ref_view",
                             "cuvarargs::text",
                             "cuvarargs::tensor",
                             "cuvarargs::jagged",
                             "cuvarargs::flat",
                             "cuvarargs::group_range",
                             "cuvarargs::varargs_reader",
                             "cuvarargs::detail::named_argument",
                             "cuvarargs::detail::nested_list",
                             "cuvarargs::detail::copied",
                             "DLTensor",
                             "DLManagedTensor",
                             "DLManagedTensorVersioned"}) {
      if (is_named<T>(name)) return true;
    }
    if constexpr (is_iterator<T>) {
      if (is_host_iterator<T>()) return true;
    }
    return (is_matrix<T> && !is_fixed_matrix<T>) || wraps_host_address<T>::value;
  }
}

// Gives the library the C++ name of each class that a program pushes, when the program loads.
#ifdef __GXX_RTTI
template <typename T>
CUVARARGS_LOCAL inline const cuvarargs_status registration =
    cuvarargs_register_type(type_of<T>, typeid(T).name());
#endif

// The type of elements that stay in device memory.
template <typename T>
u64 view_element() {
  static_assert(sizeof(T) <= CUVARARGS_MAX_VALUE_BYTES,
                "cuvarargs: a value or an element takes at most 65535 bytes. Push its arrays "
                "apart, with cuvarargs::push_as");
#ifdef __GXX_RTTI
  using pointee = typename innermost_of<bare<T>>::type;
  if constexpr (is_struct(type_of<T>) || has_alias<pointee>) {
    static_cast<void>(&registration<pointee>);
  }
#endif
  return type_of<T>;
}

// The type of a value whose bytes are copied.
template <typename T>
u64 stored_value() {
  using U = std::remove_cv_t<T>;
  if constexpr (holds_host_address<U>()) {
    static_assert(
        never<T>,
        "cuvarargs: this type holds a host address. Write cuvarargs::copy(view) for host data, "
        "push a span or a pointer for device memory, or specialise cuvarargs::push_as");
    return 0;
  } else if constexpr (!is_its_bytes<U>()) {
    static_assert(
        never<T>,
        "cuvarargs: this type is not trivially copyable. Specialise cuvarargs::push_as; or write "
        "cuvarargs::copy(container) for host data, or cuvarargs::nested(list) for a list");
    return 0;
  } else {
    return view_element<U>();
  }
}

}  // namespace cuvarargs::detail
