// Pushes types that hold other arguments. Each passes on whether it is a temporary, so that one
// that owns device memory is refused wherever it lies.
#pragma once

#include <cuda/std/optional>
#include <cuvarargs/list/push.hpp>
#include <tuple>

namespace cuvarargs::detail {

template <typename Value>
void push_named(serializer& list, std::string_view name, Value&& value) {
  const u32 index = list.count();
  push_argument(list, std::forward<Value>(value));
  if (list.count() != index + 1) {
    throw_fault(CUVARARGS_INVALID_ARGUMENT, index, 0, 0,
                "a name takes one argument: put these in a list, and name cuvarargs::nested(list)");
  }
  list.name_last({name.data(), name.size()});
}

template <typename T, typename Name>
struct pusher<named_argument<T, Name>> {
  static_assert(!is_named<plain<T>>("cuvarargs::detail::named_argument"),
                "cuvarargs: an argument has one name");
  template <typename Named>
  static void push(serializer& list, Named&& argument) {
    const std::string_view name = argument.name;
    push_named(list, name, std::forward<Named>(argument).value);
  }
};

template <typename T>
struct pusher<T,
              std::enable_if_t<std::is_convertible_v<const typename T::key_type&, std::string_view>,
                               void_t<typename T::mapped_type>>> {
  template <typename Map>
  static void push(serializer& list, Map&& map) {
    for (auto& item : map) {
      if constexpr (std::is_lvalue_reference_v<Map>) {
        push_named(list, item.first, item.second);
      } else {
        push_named(list, item.first, std::move(item.second));
      }
    }
  }
};

template <typename T>
struct pusher<T, std::enable_if_t<is_named<T>("std::pair") || is_named<T>("std::tuple")>> {
  template <typename Tuple>
  static void push(serializer& list, Tuple&& members) {
    std::apply(
        [&](auto&&... each) { (push_argument(list, std::forward<decltype(each)>(each)), ...); },
        std::forward<Tuple>(members));
  }
};

template <typename T>
struct pusher<T, std::enable_if_t<is_named<T>("std::variant")>> {
  template <typename Variant>
  static void push(serializer& list, Variant&& variant) {
    if (variant.valueless_by_exception()) refuse(list, "the variant holds nothing");
    visit([&](auto&& held) { push_argument(list, std::forward<decltype(held)>(held)); },
          std::forward<Variant>(variant));
  }
};

template <typename T>
inline constexpr bool is_optional =
    is_named<T>("std::optional") || is_named<T>("cuda::std::optional");

// What the value becomes, if that is a value. The reader's optional_codec.cuh chooses alike.
template <typename Optional,
          typename Held = typename fully_converted<typename Optional::value_type&>::type>
using optional_value = choose<is_pushed_as_value<Held>, Held, void>;

template <typename Argument>
auto value_after_conversions(const Argument& argument) {
  if constexpr (has_conversion<Argument>) {
    return value_after_conversions(converted(argument));
  } else {
    return argument;
  }
}

template <typename T>
struct known_conversion<
    T, std::enable_if_t<is_optional<T> && std::is_trivially_copyable_v<optional_value<T>> &&
                        !std::is_same_v<T, cuda::std::optional<optional_value<T>>>>> {
  static cuda::std::optional<optional_value<T>> convert(const T& optional) {
    if (!optional) return {};
    return cuda::std::optional<optional_value<T>>{value_after_conversions(*optional)};
  }
};

template <typename T>
struct pusher<
    T, std::enable_if_t<is_optional<T> && !std::is_trivially_copyable_v<optional_value<T>>>> {
  template <typename Optional>
  static void push(serializer& list, Optional&& optional) {
    serializer held;
    if (optional) push_argument(held, *std::forward<Optional>(optional));
    list.push_nested(held);
  }
};

template <typename T>
struct pusher<
    T, std::enable_if_t<is_named<T>("std::nullopt_t") || is_named<T>("cuda::std::nullopt_t")>> {
  static_assert(never<T>, "cuvarargs: say what is absent, as in std::optional<int>{}");
  static void push(serializer& /*list*/, T /*nothing*/) {}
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
