// Splits a launch's arguments into the kernel's ordinary parameters and its list.
#pragma once

#include <cuvarargs/launch/live_list.hpp>
#include <cuvarargs/reader.cuh>
#include <tuple>

namespace cuvarargs::detail {

template <typename T, typename... Arguments>
inline constexpr bool is_sole =
    sizeof...(Arguments) == 1 && (std::is_same_v<std::decay_t<Arguments>, T> && ...);

// Lists of the same plain values differ only in those values. So the serializer writes the first,
// and later ones are copies of it with their own values stored in.
template <typename... Ts>
class value_form {
 public:
  static constexpr size_t capacity =
      ((sizeof(cuvarargs_header) + 4) + ... +
       (sizeof(cuvarargs_entry) + (sizeof...(Ts) > 8 ? sizeof(cuvarargs_run) / 2 : 0) +
        sizeof(Ts)));

  explicit value_form(const Ts&... values) {
    serializer first;
    (pusher<Ts>::push(first, values), ...);
    const cuvarargs_bytes sealed = first.seal();
    std::memcpy(bytes_, sealed.data, size_ = sealed.size);
    const list_view view = list_view::of(bytes_);
    for (cursor at; at.index != sizeof...(Ts); view.advance(at))
      offsets_[at.index] = view.locate(at).offset;
  }

  template <typename Use>
  void fill(const Use& use, const Ts&... values) const {
    alignas(16) u8 filled[capacity];
    std::memcpy(filled, bytes_, capacity);
    const u32* offset = offsets_;
    (std::memcpy(filled + *offset++, static_cast<const void*>(std::addressof(values)), sizeof(Ts)),
     ...);
    use(cuvarargs_bytes{filled, size_});
  }

 private:
  alignas(16) u8 bytes_[capacity] = {};
  size_t size_;
  u32 offsets_[sizeof...(Ts)];
};

// Gives `use` the bytes of a sole list, or of a list of the arguments.
template <typename Use, typename... Arguments>
static void with_bytes(const Use& use, Arguments&... arguments) {
  if constexpr (is_sole<list, Arguments...>) {
    use(bytes_of(arguments...));
  } else if constexpr (sizeof...(Arguments) > 0 &&
                       ((is_plain_value<bare<Arguments>> && !std::is_volatile_v<Arguments>) &&
                        ...) &&
                       (0 + ... + sizeof(Arguments)) <= 4096) {
    static const value_form<bare<Arguments>...> form{arguments...};
    form.fill(use, arguments...);
  } else {
    serializer direct;
    (push_argument(direct, arguments), ...);
    use(direct.seal());
  }
}

template <typename Parameter>
struct declared_group;
template <size_t Bytes, typename... Group>
struct declared_group<basic_varargs<Bytes, Group...>> {
  // The library checks types. A view's extents and strides can only be checked by reading it.
  static void inspect([[maybe_unused]] cuvarargs_bytes list) {
    if constexpr ((codec<Group>::inspects || ...)) {
      codec<varargs_reader>::open({list_view::of(list.data), 0})
          .for_each<Group...>([](const Group&... /*members*/) {});
    }
  }

  static std::array<cuvarargs_pattern, sizeof...(Group)> patterns() {
    return {
        cuvarargs_pattern{codec<Group>::type, mask_for<Group>, struct_spelling<Group>().data()}...};
  }
};

template <typename Varargs, typename... Ordinary>
struct binder {
  static constexpr size_t ordinary_count = sizeof...(Ordinary);

  // Taking `ordinary` by the kernel's own types has the compiler check and convert them.
  template <typename Submit, typename... Rest>
  static void bind(cuvarargs_compiled compiled, const Submit& submit, const Ordinary&... ordinary,
                   Rest&&... rest) {
    const std::array<cuvarargs_bytes, ordinary_count> parameters{
        cuvarargs_bytes{std::addressof(ordinary), sizeof(Ordinary)}...};
    const auto group = declared_group<Varargs>::patterns();
    compiled.parameters = parameters.data();
    compiled.parameter_count = parameters.size();
    compiled.group = group.data();
    compiled.group_size = group.size();
    cuvarargs_arguments arguments{sizeof arguments, {}, {}, nullptr, &compiled, nullptr};
    if constexpr (is_sole<resident, Rest...>) {
      arguments.resident = (rest.get(), ...);
      check(submit(&arguments));
    } else if constexpr (is_sole<live_list, Rest...>) {
      arguments.live_list = (rest.get(), ...);
      check(submit(&arguments));
    } else {
      const auto submit_list = [&](cuvarargs_bytes bytes) {
        declared_group<Varargs>::inspect(bytes);
        arguments.list = bytes;
        check(submit(&arguments));
      };
      with_bytes(submit_list, rest...);
    }
  }
};

template <typename Parameters, size_t... Ordinary>
binder<std::tuple_element_t<sizeof...(Ordinary), Parameters>,
       std::tuple_element_t<Ordinary, Parameters>...>
    binder_of(std::index_sequence<Ordinary...> /*ordinary*/);

template <typename... Parameters>
constexpr bool ends_in_varargs() {
  bool last = false;
  ((last = is_named<Parameters>("cuvarargs::basic_varargs")), ...);
  return last;
}

// C++ would turn a fraction into an integer, and a pointer into a bool. Here that means that an
// ordinary parameter was forgotten, and the list's first argument has taken its place.
template <typename Argument, typename Parameter>
constexpr bool converts() {
  using given = std::decay_t<Argument>;
  if constexpr (std::is_integral_v<Parameter> && !std::is_integral_v<given> &&
                !std::is_enum_v<given>) {
    if (!std::is_class_v<given> || number_type<given>() != 0) return false;
  }
  return std::is_convertible_v<Argument, Parameter>;
}

// An integer may change its type, but lose no bits.
template <typename Parameter, typename Argument>
void require_fits([[maybe_unused]] u32 index, [[maybe_unused]] const Argument& argument) {
  if constexpr (std::is_integral_v<Parameter> && std::is_integral_v<Argument> &&
                (sizeof(Parameter) < sizeof(Argument) || std::is_same_v<Parameter, bool>)) {
    const bare<Argument> value = argument;
    if (static_cast<bare<Argument>>(static_cast<Parameter>(value)) != value) {
      throw_fault(CUVARARGS_INVALID_ARGUMENT, index, 0, 0,
                  "its value does not fit the type of the kernel's ordinary parameter");
    }
  }
}

template <typename Parameters, typename Arguments, size_t... Ordinary>
void require_all_fit([[maybe_unused]] const Arguments& arguments,
                     std::index_sequence<Ordinary...> /*ordinary*/) {
  (require_fits<std::tuple_element_t<Ordinary, Parameters>>(Ordinary,
                                                            std::get<Ordinary>(arguments)),
   ...);
}

template <typename Parameters, typename Arguments, size_t... Ordinary>
constexpr bool fills(std::index_sequence<Ordinary...> /*ordinary*/) {
  if constexpr (std::tuple_size_v<Arguments> < sizeof...(Ordinary)) {
    return false;
  } else {
    return (converts<std::tuple_element_t<Ordinary, Arguments>,
                     std::tuple_element_t<Ordinary, Parameters>>() &&
            ...);
  }
}

// Calls submit(const cuvarargs_arguments*), and throws the status that it returns.
template <typename... Parameters, typename Submit, typename... Arguments>
static void bind([[maybe_unused]] void (*kernel)(Parameters...), const Submit& submit,
                 Arguments&&... arguments) {
  using all = std::tuple<Parameters...>;
  using ordinary = std::make_index_sequence<std::max<size_t>(sizeof...(Parameters), 1) - 1>;
  if constexpr (!ends_in_varargs<Parameters...>()) {
    static_assert(never<Submit>,
                  "cuvarargs: the kernel's last parameter must be a const __grid_constant__ "
                  "cuvarargs::varargs<>. Launch an ordinary kernel with cuvarargs::call");
  } else if constexpr (!fills<all, std::tuple<Arguments&&...>>(ordinary{})) {
    static_assert(never<Submit>,
                  "cuvarargs: give each of the kernel's ordinary parameters, in its order and of "
                  "its type (nullptr for a null pointer), and then the list");
  } else {
    require_all_fit<all>(std::tie(arguments...), ordinary{});
    const void* symbol = reinterpret_cast<const void*>(kernel);
    decltype(binder_of<all>(ordinary{}))::bind(
        {symbol, find_function, memo_of(symbol), nullptr, 0, nullptr, 0}, submit,
        std::forward<Arguments>(arguments)...);
  }
}

}  // namespace cuvarargs::detail
