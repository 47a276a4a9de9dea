#pragma once

#include <cstddef>
#include <cuvarargs/list/push_record.hpp>
#include <cuvarargs/list/replace.hpp>

namespace cuvarargs {

class varargs_reader;

namespace detail {

template <typename Item, typename... Columns>
class typed_batch;

// An argument's name or index.
struct key {
  key(std::string_view name) : value{name.empty() ? "" : name.data(), 0, name.size()} {}
  key(const std::string& name) : key(std::string_view{name}) {}
  key(const char* name) : value{name == nullptr ? "" : name, 0, 0} {}
  template <typename Index, typename = std::enable_if_t<std::is_integral_v<Index>>>
  key(Index index) : value{nullptr, static_cast<std::size_t>(index), 0} {}

  cuvarargs_key value;
};

}  // namespace detail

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
    if constexpr (sizeof...(Arguments) == 1 && (detail::is_plain_value<Arguments> && ...)) {
      (detail::push_argument(serializer_, std::forward<Arguments>(arguments)), ...);
    } else {
      serializer_.transaction(
          [&] { (detail::push_argument(serializer_, std::forward<Arguments>(arguments)), ...); });
    }
    return *this;
  }

  // Pushes each argument of `other`, with its name; or, if it throws, none.
  list& append(const list& other) {
    detail::append(serializer_, other.serializer_);
    return *this;
  }

  // Changes the argument of that name or index to another value of its type. That takes time by the
  // value's size alone; but by the list's after a push, or if an array or text changes its length.
  template <typename T>
  list& set(detail::key argument, T&& value) {
    using number = std::remove_const_t<std::remove_reference_t<T>>;
    if constexpr (std::is_arithmetic_v<number> && !std::is_volatile_v<number> &&
                  !std::is_same_v<number, bool> && !detail::has_conversion<T>) {
      if (detail::replace_number(serializer_, argument.value, detail::stored_value<number>(),
                                 &value))
        return *this;
    }
    detail::serializer sole;
    detail::push_argument(sole, std::forward<T>(value));
    detail::replace(serializer_, argument.value, detail::list_view::of(sole.seal().data));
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
  template <typename, typename>
  friend struct detail::pusher;
  template <typename, typename...>
  friend class detail::typed_batch;
  friend class varargs_reader;

  detail::serializer serializer_;
};

namespace detail {

template <typename List>
struct pusher<nested_list<List>> {
  static void push(serializer& outer, const nested_list<List>& nested) {
    outer.push_nested(nested.inner.serializer_);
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
  std::string lines;
  detail::allocating(0, [&] { lines.resize(length); });
  detail::check(
      cuvarargs_to_string(detail::bytes_of(arguments), lines.data(), length + 1, &length));
  return lines;
}

}  // namespace cuvarargs
