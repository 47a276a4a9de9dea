// Kernels whose parameters are known only at run time.
#pragma once

#include <cuvarargs/launch/gather.hpp>
#include <cuvarargs/launch/program.hpp>

namespace cuvarargs {

// A program, or a kernel from the driver API. An extern "C" one's types cannot be found out, so
// only its sizes are checked unless `signature` states them: "float*, int, float". It borrows them
// all.
class driver_kernel {
 public:
  driver_kernel(cudaFunction_t function, const char* signature = nullptr)
      : kernel_{sizeof kernel_, function, nullptr, signature, nullptr, nullptr} {}
  driver_kernel(cudaKernel_t kernel, const char* signature = nullptr)
      : kernel_{sizeof kernel_, nullptr, kernel, signature, nullptr, nullptr} {}
  driver_kernel(const program& source)
      : kernel_{sizeof kernel_, nullptr, nullptr, nullptr, nullptr, source.get()} {}

  const cuvarargs_kernel& get() const { return kernel_; }

 private:
  cuvarargs_kernel kernel_;
};

namespace detail {

template <typename T>
inline constexpr bool is_whole_list =
    is_sole<list, T> || is_sole<resident, T> || is_sole<live_list, T>;

template <typename Submit, typename Arguments, size_t... Ordinary>
CUVARARGS_LOCAL cuvarargs_status bind_whole_list(const Submit& submit, Arguments all,
                                                 std::index_sequence<Ordinary...> /*ordinary*/) {
  cuvarargs_arguments bound{sizeof bound, {}, {}, nullptr, nullptr, nullptr};
  const auto& last = std::get<sizeof...(Ordinary)>(all);
  if constexpr (is_sole<list, decltype(last)>) bound.list = bytes_of(last);
  if constexpr (is_sole<resident, decltype(last)>) bound.resident = last.get();
  if constexpr (is_sole<live_list, decltype(last)>) bound.live_list = last.get();
  return detail::with_bytes(
      [&](cuvarargs_bytes parameters) { return bound.parameters = parameters, submit(&bound); },
      std::forward<std::tuple_element_t<Ordinary, decltype(all)>>(std::get<Ordinary>(all))...);
}

template <typename Submit, typename... Arguments>
CUVARARGS_LOCAL cuvarargs_status bind_each(const cuvarargs_kernel& kernel, const Submit& submit,
                                           Arguments&&... arguments) {
  cuvarargs_parameters known{};
  known.struct_size = sizeof known;
  check_in_context([&] { return cuvarargs_describe_kernel(&kernel, &known); });
  serializer parameters;
  serializer rest;
  // So that those two are destroyed with -fno-exceptions too.
  return catching([&] {
    (push_argument(parameters.count() + 1 < known.count ? parameters : rest,
                   std::forward<Arguments>(arguments)),
     ...);
    const cuvarargs_arguments bound{sizeof bound, parameters.seal(), rest.seal(),
                                    nullptr,      nullptr,           nullptr};
    return submit(&bound);
  });
}

// As for a kernel whose type is known, but each ordinary parameter takes exactly its type.
template <typename Submit, typename... Arguments>
CUVARARGS_LOCAL cuvarargs_status bind_to(const driver_kernel& kernel, const config& /*where*/,
                                         const Submit& submit, Arguments&&... arguments) {
  const auto with_kernel = [&](const cuvarargs_arguments* bound) {
    return in_context([&] { return submit(&kernel.get(), bound); });
  };
  if constexpr ((is_whole_list<Arguments> || ...)) {
    using all = std::tuple<Arguments&&...>;
    static_assert(
        is_whole_list<std::tuple_element_t<sizeof...(Arguments) - 1, all>>,
        "cuvarargs: a list comes last, after the kernel's ordinary parameters. To put one in "
        "another, write cuvarargs::nested(list)");
    return bind_whole_list(with_kernel, all{std::forward<Arguments>(arguments)...},
                           std::make_index_sequence<sizeof...(Arguments) - 1>{});
  } else {
    return bind_each(kernel.get(), with_kernel, std::forward<Arguments>(arguments)...);
  }
}

}  // namespace detail

}  // namespace cuvarargs
