// For launch syntax that is not ours.
#pragma once

#include <cuvarargs/launch/gather.hpp>
#include <cuvarargs/launch/resident.hpp>

namespace cuvarargs {
namespace detail {

template <typename List>
class list_parameter {
 public:
  list_parameter(const List& arguments, any_stream stream)
      : arguments_(arguments), stream_(stream) {}

  // Of a temporary alone, which lasts until the launch is queued.
  template <size_t Bytes, typename... Group>
  CUVARARGS_LOCAL operator basic_varargs<Bytes, Group...>() && {
    return filled<basic_varargs<Bytes, Group...>>();
  }
  template <size_t Bytes, typename... Group>
  CUVARARGS_LOCAL operator inline_varargs<Bytes, Group...>() && {
    return filled<inline_varargs<Bytes, Group...>>();
  }

 private:
  template <typename Varargs>
  CUVARARGS_LOCAL Varargs filled() {
    Varargs parameter;
    cuvarargs_resident* spilled = nullptr;
    const auto fill = [&](const cuvarargs_arguments* given) {
      return in_context([&] {
        return cuvarargs_fill_parameter(given, stream_.get(), &parameter, sizeof parameter,
                                        &spilled);
      });
    };
    check(declared_group<Varargs>::submit_with({}, fill, arguments_));
    spill_ = resident{spilled};
    return parameter;
  }

  const List& arguments_;
  any_stream stream_;
  resident spill_;
};

}  // namespace detail

// kernel<<<grid, block, 0, stream>>>(out, as_parameter(arguments, stream)), where `arguments` is a
// list, a resident or a live_list. It checks the kernel's group, and spills, as `launch` does.
template <typename List>
detail::list_parameter<List> as_parameter(const List& arguments, any_stream stream) {
  return {arguments, stream};
}

}  // namespace cuvarargs
