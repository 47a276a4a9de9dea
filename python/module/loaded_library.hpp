#pragma once

#include <dlfcn.h>

#include "errors.hpp"

namespace cuvarargs::python {

// A library that the module calls and does not link. Its dependencies are searched too.
class loaded_library {
 public:
  // `what` completes "this needs ...".
  loaded_library(const char* path, cuvarargs_status if_missing, const char* what)
      : handle_(dlopen(path, RTLD_LAZY)), if_missing_(if_missing), what_(what) {}

  template <typename Function>
  Function* find(const char* name) const {
    void* found = handle_ == nullptr ? nullptr : dlsym(handle_, name);
    if (found == nullptr)
      fail(if_missing_, std::string{"this needs "} + what_ +
                            (handle_ == nullptr ? ", which cannot be loaded"
                                                : " with the function " + std::string{name}));
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_;
  cuvarargs_status if_missing_;
  const char* what_;
};

}  // namespace cuvarargs::python
