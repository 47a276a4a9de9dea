// Splits a launch's arguments into the kernel's ordinary parameters and its list.
#pragma once

#include <cuvarargs/launch/runtime.hpp>
#include <cuvarargs/launch/value_list.hpp>
#include <cuvarargs/list/push_as.hpp>
#include <cuvarargs/reader/varargs_reader.cuh>
#include <tuple>

namespace cuvarargs {
class resident;
class live_list;
class driver_kernel;
}  // namespace cuvarargs

namespace cuvarargs::detail {

template <typename T, typename... Arguments>
inline constexpr bool is_sole =
    sizeof...(Arguments) == 1 && (std::is_same_v<plain<Arguments>, T> && ...);

// Serializes any other arguments than scalars and pointers. gather.hpp defines it.
template <typename Use, typename = void>
struct gatherer {
  static_assert(never<Use>,
                "cuvarargs: core.cuh launches with scalars and pointers alone. Include "
                "<cuvarargs/cuvarargs.cuh> for any other argument");
};

template <typename Argument>
constexpr bool is_scalar_argument() {
  using given = std::remove_reference_t<Argument>;
  if constexpr (std::is_scalar_v<given> && !std::is_volatile_v<given>) {
    return !is_function_pointer<plain<given>> && !has_conversion<given>;
  } else {
    return false;
  }
}

// Gives what use(cuvarargs_bytes) does with a sole list, or with a list of the arguments.
template <typename Use, typename... Arguments>
CUVARARGS_LOCAL cuvarargs_status with_bytes(const Use& use, Arguments&&... arguments) {
  if constexpr ((is_scalar_argument<Arguments>() && ...)) {
    return value_list<plain<Arguments>...>::with_bytes(use, arguments...);
  } else {
    return gatherer<Use>::with_bytes(use, std::forward<Arguments>(arguments)...);
  }
}

// Gives the library a list and what its kernel declares.
template <typename Varargs, typename Head = typename declaration_of<Varargs>::head,
          typename Group = typename declaration_of<Varargs>::group>
struct declared_group;
template <typename Varargs, typename... Head, typename... Group>
struct declared_group<Varargs, types<Head...>, types<Group...>> {
  using declared = declaration_of<Varargs>;

  // The library checks types. A view's extents and strides can only be checked by reading it.
  static void inspect([[maybe_unused]] cuvarargs_bytes list) {
    if constexpr (declared::inspects) {
      varargs_reader reader = codec<varargs_reader>::open({list_view::of(list.data), 0});
      (reader.next<Head>(), ...);
      if constexpr (sizeof...(Group) != 0)
        reader.for_each<Group...>([](const Group&... /*members*/) {});
    }
  }

  template <typename T>
  static cuvarargs_accepted_type accepted() {
    return {codec<T>::type, mask_for<T>, struct_spelling<T>().data()};
  }

  // Gives what submit(const cuvarargs_arguments*) does. `rest` is the list.
  template <typename Submit, typename... Rest>
  CUVARARGS_LOCAL static cuvarargs_status submit_with(cuvarargs_cpp_launch launch,
                                                      const Submit& submit, Rest&&... rest) {
    const cuvarargs_accepted_type members[] = {accepted<Head>()..., accepted<Group>()..., {}};
    static_cast<void>(&inspect);  // which names its records to the library, for messages
    launch.struct_size = sizeof launch;
    launch.group = members;
    launch.group_size = sizeof...(Head) + sizeof...(Group);
    launch.once_size = sizeof...(Head);
    launch.never_spills = declared::never_spills ? 1 : 0;
    cuvarargs_arguments arguments{sizeof arguments, {}, {}, nullptr, &launch, nullptr};
    if constexpr (is_sole<resident, Rest...>) {
      arguments.resident = (rest.get(), ...);
      return submit(&arguments);
    } else if constexpr (is_sole<live_list, Rest...>) {
      arguments.live_list = (rest.get(), ...);
      return submit(&arguments);
    } else {
      const auto submit_list = [&](cuvarargs_bytes bytes) {
        inspect(bytes);
        constexpr u64 demands = typename declared::table{}.demands;
        launch.inspected = demands;
        arguments.list = bytes;
        return submit(&arguments);
      };
      return detail::with_bytes(submit_list, std::forward<Rest>(rest)...);
    }
  }
};

template <typename Varargs, typename... Ordinary>
struct binder {
  // Taking `ordinary` by the kernel's own types has the compiler check and convert them.
  template <typename Submit, typename... Rest>
  CUVARARGS_LOCAL static cuvarargs_status bind(const void* symbol, const char* architectures,
                                               const Submit& submit, const Ordinary&... ordinary,
                                               Rest&&... rest) {
    const cuvarargs_bytes parameters[] = {{__builtin_addressof(ordinary), sizeof(Ordinary)}..., {}};
    return declared_group<Varargs>::submit_with(
        {0, symbol, find_function, architectures, cache_for(symbol), sizeof(kernel_cache),
         parameters, sizeof...(Ordinary), nullptr, 0, 0, 0, 0},
        submit, std::forward<Rest>(rest)...);
  }
};

template <typename Parameters, size_t... Ordinary>
binder<std::tuple_element_t<sizeof...(Ordinary), Parameters>,
       std::tuple_element_t<Ordinary, Parameters>...>
    binder_of(std::index_sequence<Ordinary...> /*ordinary*/);

template <typename... Parameters>
constexpr bool ends_in_varargs() {
  bool last = false;
  ((last = is_named<Parameters>("cuvarargs::basic_varargs") ||
           is_named<Parameters>("cuvarargs::inline_varargs")),
   ...);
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

// Calls submit(const cuvarargs_kernel*, const cuvarargs_arguments*), and gives its status.
// driver_kernel.hpp adds the kernels whose types are known only at run time.
template <typename... Parameters, typename Submit, typename... Arguments>
CUVARARGS_LOCAL cuvarargs_status bind_to([[maybe_unused]] void (*kernel)(Parameters...),
                                         [[maybe_unused]] const config& where, const Submit& submit,
                                         Arguments&&... arguments) {
  using all = std::tuple<Parameters...>;
  using ordinary =
      std::make_index_sequence<sizeof...(Parameters) == 0 ? 0 : sizeof...(Parameters) - 1>;
  if constexpr (!ends_in_varargs<Parameters...>()) {
    static_assert(never<Submit>,
                  "cuvarargs: the kernel's last parameter must be a const __grid_constant__ "
                  "cuvarargs::varargs<>. Launch an ordinary kernel with cuvarargs::call");
    return CUVARARGS_INVALID_ARGUMENT;
  } else if constexpr (!fills<all, std::tuple<Arguments&&...>>(ordinary{})) {
    static_assert(never<Submit>,
                  "cuvarargs: give each of the kernel's ordinary parameters, in its order and of "
                  "its type (nullptr for a null pointer), and then the list");
    return CUVARARGS_INVALID_ARGUMENT;
  } else {
    require_all_fit<all>(std::tie(arguments...), ordinary{});
    return decltype(binder_of<all>(ordinary{}))::bind(
        reinterpret_cast<const void*>(kernel), where.architectures(),
        [&](const cuvarargs_arguments* bound) { return submit(nullptr, bound); },
        std::forward<Arguments>(arguments)...);
  }
}

}  // namespace cuvarargs::detail
