#pragma once

#include <pthread.h>

#include <memory>

namespace cuvarargs::lib {

// This thread's T. Unlike a thread_local, it still serves the thread's destructors and the
// process's exit handlers.
template <typename T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    if (pthread_key_create(&made, [](void* own) { delete static_cast<T*>(own); }) != 0)
      throw std::bad_alloc{};
    return made;
  }();
  if (void* own = pthread_getspecific(key)) return *static_cast<T*>(own);
  auto made = std::make_unique<T>();
  if (pthread_setspecific(key, made.get()) != 0) throw std::bad_alloc{};
  return *made.release();
}

}  // namespace cuvarargs::lib
