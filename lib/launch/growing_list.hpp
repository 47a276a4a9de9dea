#pragma once

#include <atomic>
#include <utility>

namespace cuvarargs::lib {

// Any thread may search it, with no lock, while one adds to it. Nothing moves or leaves.
template <typename T>
class growing_list {
 public:
  growing_list() = default;
  growing_list(const growing_list&) = delete;
  growing_list& operator=(const growing_list&) = delete;
  ~growing_list() {
    for (node* each = newest_; each != nullptr;) delete std::exchange(each, each->older);
  }

  // Or null.
  template <typename Predicate>
  T* find(const Predicate& is_wanted) const {
    node* each = newest_.load(std::memory_order_acquire);
    while (each != nullptr && !is_wanted(each->item)) each = each->older;
    return each == nullptr ? nullptr : &each->item;
  }

  template <typename... Arguments>
  T& add(Arguments&&... arguments) {
    auto* added = new node{T{std::forward<Arguments>(arguments)...}, newest_};
    newest_.store(added, std::memory_order_release);
    return added->item;
  }

 private:
  struct node {
    T item;
    node* older;
  };
  std::atomic<node*> newest_{nullptr};
};

}  // namespace cuvarargs::lib
