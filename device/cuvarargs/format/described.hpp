// Lets the library learn a kernel's parameters from NVRTC, which tells it the mangled name of any
// variable. A program includes this behind its source, so it relies on nothing there.
#pragma once

namespace cuvarargs::detail {

template <typename Parameter>
struct declaration_of;

template <typename Description>
__device__ char described;

template <unsigned long long... Numbers>
struct numbers;

template <typename Parameter, typename = void>
struct described_list {
  template <unsigned long long Count>
  using type = numbers<Count>;
};
template <typename Parameter>
struct described_list<Parameter, decltype(void(declaration_of<Parameter>::once))> {
  template <unsigned long long Count>
  using type = typename declaration_of<Parameter>::template then_types<numbers, Count>;
};

template <typename... Parameters>
struct last_of {
  using type = void;
};
template <typename Only>
struct last_of<Only> {
  using type = Only;
};
template <typename First, typename Second, typename... Others>
struct last_of<First, Second, Others...> : last_of<Second, Others...> {};

// The count of parameters. If the last is a list: whether it never spills, how many of its declared
// types come once, and those types.
template <typename... Parameters>
typename described_list<typename last_of<Parameters...>::type>::template type<
    sizeof...(Parameters)>*
numbers_of(void (*kernel)(Parameters...));

}  // namespace cuvarargs::detail
