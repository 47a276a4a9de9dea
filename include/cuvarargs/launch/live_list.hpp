// A list whose values change under a graph.
#pragma once

#include <cuvarargs/launch/resident.hpp>

namespace cuvarargs {

// Owns a list at a fixed device address, in one context. A launch reads what the list holds when
// the kernel runs, so a graph that was captured once sees each new value. It may be destroyed at
// any time: launches and graphs hold its memory.
//
// set and assign are ordered on their stream, as cudaMemcpyAsync is. They copy their argument at
// once, and wait for no work. Captured, they replay the values that they were given.
class live_list {
 public:
  live_list() = default;

  // It has room for `capacity` bytes, or for `arguments` if that is more. Any stream may use it at
  // once.
  CUVARARGS_LOCAL explicit live_list(const list& arguments, any_stream stream = {},
                                     std::size_t capacity = 0) {
    cuvarargs_live_list* made = nullptr;
    detail::check_in_context([&] {
      return cuvarargs_live_list_create(detail::bytes_of(arguments), capacity, stream.get(), &made);
    });
    handle_.reset(made);
  }

  cuvarargs_live_list* get() const { return handle_.get(); }

  // Changes the argument of that name or index to another value of its type. A copied array or text
  // keeps its length; a view of device memory may have any.
  template <typename T>
  CUVARARGS_LOCAL void set(detail::key argument, T&& value, any_stream stream = {}) {
    detail::serializer sole;
    detail::push_argument(sole, std::forward<T>(value));
    const cuvarargs_bytes bytes = sole.seal();
    detail::check_in_context(
        [&] { return cuvarargs_live_list_set(get(), argument.value, bytes, stream.get()); });
  }

  // Replaces the whole list, its count too. Refuses one that is too long, or that would not suit a
  // kernel or a `set` that was captured with this live list.
  CUVARARGS_LOCAL void assign(const list& arguments, any_stream stream = {}) {
    detail::check_in_context([&] {
      return cuvarargs_live_list_assign(get(), detail::bytes_of(arguments), stream.get());
    });
  }

  // As resident::ref.
  CUVARARGS_LOCAL list_ref ref(any_stream stream) const {
    list_ref borrowed{};
    detail::check_in_context(
        [&] { return cuvarargs_live_list_ref(get(), stream.get(), &borrowed.envelope); });
    return borrowed;
  }

 private:
  struct destroy {
    void operator()(cuvarargs_live_list* handle) const { cuvarargs_live_list_destroy(handle); }
  };
  std::unique_ptr<cuvarargs_live_list, destroy> handle_;
};

}  // namespace cuvarargs
