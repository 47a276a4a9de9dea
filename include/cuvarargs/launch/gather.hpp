// Makes a launch's list from arguments of any type.
#pragma once

#include <cuvarargs/launch/bind.hpp>
#include <cuvarargs/list/list.hpp>

namespace cuvarargs::detail {

template <typename Use>
struct gatherer<Use, void> {
  template <typename... Arguments>
  CUVARARGS_LOCAL static cuvarargs_status with_bytes(const Use& use, Arguments&&... arguments) {
    if constexpr (is_sole<list, Arguments...>) {
      return use(bytes_of(arguments...));
    } else if constexpr (!((is_plain_value<Arguments> &&
                            !std::is_volatile_v<std::remove_reference_t<Arguments>>) &&
                           ...) ||
                         (0 + ... + sizeof(typename fully_converted<Arguments>::type)) >
                             tuning::largest_value_list) {
      serializer direct;
      const auto push_and_use = [&] {
        (push_argument(direct, std::forward<Arguments>(arguments)), ...);
        return use(direct.seal());
      };
#ifdef __cpp_exceptions
      return push_and_use();
#else
      return catching(push_and_use);  // so that `direct` is destroyed
#endif
    } else if constexpr ((has_conversion<Arguments> || ...)) {
      return with_bytes(use, converted(std::forward<Arguments>(arguments))...);
    } else {
      return value_list<plain<Arguments>...>::with_bytes(use, arguments...);
    }
  }
};

}  // namespace cuvarargs::detail
