#pragma once

#include <cstddef>
#include <cuvarargs/detail/deserializer.hpp>
#include <cuvarargs/detail/push.hpp>

namespace cuvarargs {

// Arguments gathered at run time. Building one does not start CUDA.
// Threads may share a const list.
class list {
 public:
  // Opens bytes from a file or another process; throws if they are no valid list.
  static list from_bytes(const void* data, std::size_t size) {
    list opened;
    opened.serializer_ = detail::deserializer::open({data, size});
    return opened;
  }

  // Appends all the arguments or, if it throws, none.
  template <typename... Arguments>
  [[gnu::always_inline]] list& push(Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 1 &&
                  (detail::is_plain_value<detail::bare<std::remove_reference_t<Arguments>>> &&
                   ...)) {
      (detail::push_argument(serializer_, arguments), ...);
    } else {
      serializer_.transaction([&] { (detail::push_argument(serializer_, arguments), ...); });
    }
    return *this;
  }

  // Keeps the memory, so that filling the list again allocates nothing.
  void clear() { serializer_.clear(); }

  std::size_t size() const { return serializer_.count(); }
  bool empty() const { return size() == 0; }

  // The serialized list, borrowed until the list changes.
  cuda::std::span<const std::byte> bytes() const {
    const cuvarargs_bytes sealed = serializer_.bytes();
    return {static_cast<const std::byte*>(sealed.data), sealed.size};
  }

 private:
  friend struct detail::pusher<detail::nested_list>;

  detail::serializer serializer_;
};

namespace detail {

template <>
struct pusher<nested_list> {
  static void push(serializer& outer, nested_list nested) {
    outer.push_nested(nested.inner->serializer_);
  }
};

inline cuvarargs_bytes bytes_of(const list& arguments) {
  const auto bytes = arguments.bytes();
  return {bytes.data(), bytes.size()};
}

}  // namespace detail

// One line for each argument: its index, name, type and value.
inline std::string to_string(const list& arguments) {
  std::size_t length = 0;
  detail::check(cuvarargs_to_string(detail::bytes_of(arguments), nullptr, 0, &length));
  std::string lines(length, '\0');
  detail::check(
      cuvarargs_to_string(detail::bytes_of(arguments), lines.data(), length + 1, &length));
  return lines;
}

}  // namespace cuvarargs
