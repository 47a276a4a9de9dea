// Splits a launch's arguments into the kernel's ordinary parameters and its list.
#pragma once

#include <cuvarargs/reader.cuh>
#include <cuvarargs/resident.hpp>
#include <tuple>

namespace cuvarargs::detail {

template <typename T, typename... Arguments>
inline constexpr bool is_sole =
    sizeof...(Arguments) == 1 && (std::is_same_v<std::decay_t<Arguments>, T> && ...);

// Gives `use` the bytes of a sole list, or of a list of the arguments.
template <typename Use, typename... Arguments>
void with_bytes(const Use& use, Arguments&... arguments) {
  if constexpr (is_sole<list, Arguments...>) {
    use(bytes_of(arguments...));
  } else {
    serializer direct;
    (push_argument(direct, arguments), ...);
    use(direct.seal());
  }
}

template <typename Parameter>
struct declared_group {
  static_assert(never<Parameter>,
                "cuvarargs: the kernel's last parameter must be `const __grid_constant__ "
                "cuvarargs::varargs<> args`. Launch an ordinary kernel with cuvarargs::call");
};
template <size_t Bytes, typename... Group>
struct declared_group<basic_varargs<Bytes, Group...>> {
  static std::array<cuvarargs_pattern, sizeof...(Group)> patterns() {
    return {cuvarargs_pattern{codec<Group>::type, mask_for<Group>,
                              struct_spelling<Group>().data()}...};
  }
};

template <typename Varargs, typename... Ordinary>
struct binder {
  static constexpr size_t ordinary_count = sizeof...(Ordinary);

  // Taking `ordinary` by the kernel's own types has the compiler check and convert them.
  template <typename Submit, typename... Rest>
  static void bind(const Submit& submit, const Ordinary&... ordinary, Rest&&... rest) {
    const std::array<cuvarargs_bytes, ordinary_count> parameters{
        cuvarargs_bytes{std::addressof(ordinary), sizeof(Ordinary)}...};
    const auto group = declared_group<Varargs>::patterns();
    const cuvarargs_compiled compiled{parameters.data(), parameters.size(), group.data(),
                                      group.size()};
    cuvarargs_arguments arguments{sizeof arguments, {}, {}, nullptr, &compiled};
    if constexpr (is_sole<resident, Rest...>) {
      arguments.resident = (rest.get(), ...);
      check(submit(&arguments));
    } else {
      const auto submit_list = [&](cuvarargs_bytes bytes) {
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

// Calls submit(const cuvarargs_arguments*), and throws the status that it returns.
template <typename... Parameters, typename Submit, typename... Arguments>
void bind(void (* /*kernel*/)(Parameters...), const Submit& submit, Arguments&&... arguments) {
  if constexpr (sizeof...(Parameters) == 0) {
    declared_group<types<Parameters...>>::patterns();
  } else if constexpr (sizeof...(Arguments) + 1 < sizeof...(Parameters)) {
    static_assert(never<Submit>,
                  "cuvarargs: give each of the kernel's ordinary parameters, then the list");
  } else {
    using split = decltype(binder_of<std::tuple<Parameters...>>(
        std::make_index_sequence<sizeof...(Parameters) - 1>{}));
    split::bind(submit, std::forward<Arguments>(arguments)...);
  }
}

}  // namespace cuvarargs::detail
