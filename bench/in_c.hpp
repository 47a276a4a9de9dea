// Lists and launches through the C ABI, with their statuses checked.
#pragma once

#include <cuvarargs/cuvarargs.hpp>

class c_list {
 public:
  c_list() { cuvarargs::detail::check(cuvarargs_list_create(&list_)); }
  c_list(const c_list&) = delete;
  c_list& operator=(const c_list&) = delete;
  ~c_list() { cuvarargs_list_destroy(list_); }

  cuvarargs_list* get() const { return list_; }
  cuvarargs_list* cleared() const {
    return cuvarargs::detail::check(cuvarargs_list_clear(list_)), list_;
  }
  cuvarargs_bytes bytes() const {
    cuvarargs_bytes found{};
    return cuvarargs::detail::check(cuvarargs_list_bytes(list_, &found)), found;
  }

 private:
  cuvarargs_list* list_ = nullptr;
};

// One thread of a kernel that takes an int* and a list.
struct c_launcher {
  c_launcher(cuvarargs_kernel target, int* out, cudaStream_t stream) : kernel(target) {
    config.stream = stream;
    cuvarargs::detail::check(cuvarargs_push_format(parameters.get(), "int*", out));
  }

  cuvarargs_arguments with(cuvarargs_bytes list, const cuvarargs_resident* kept = nullptr,
                           const cuvarargs_live_list* live = nullptr) const {
    return {sizeof(cuvarargs_arguments), parameters.bytes(), list, kept, nullptr, live};
  }
  void launch(const cuvarargs_arguments& given) const {
    cuvarargs::detail::check(cuvarargs_launch(&kernel, &config, &given));
  }

  cuvarargs_kernel kernel;
  cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  c_list parameters;
};
