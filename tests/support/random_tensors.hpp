// Seeded batches of tensors of any rank and strides, built through the C ABI.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cuvarargs/cuvarargs.hpp>
#include <numeric>
#include <random>

namespace random_tensors {

using extents = std::vector<long long>;
using cuvarargs::detail::check;

inline long long count_of(const extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1LL, std::multiplies{});
}

inline cuvarargs_type type_named(const char* spelling) {
  cuvarargs_type type = 0;
  check(cuvarargs_parse_type(spelling, &type));
  return type;
}

struct view {
  std::string type;
  long long start;  // in bytes, as are the strides
  extents shape;
  extents strides;

  long long place_of(long long index) const {
    long long place = start;
    for (std::size_t dimension = shape.size(); dimension-- > 0; index /= shape[dimension])
      place += index % shape[dimension] * strides[dimension];
    return place;
  }

  template <typename Use>
  auto with_element(char* memory, long long index, const Use& use) const {
    char* place = memory + place_of(index);
    if (type == "__half") return use(*reinterpret_cast<__half*>(place));
    if (type == "__nv_bfloat16") return use(*reinterpret_cast<__nv_bfloat16*>(place));
    return use(*reinterpret_cast<float*>(place));
  }
  float get(char* memory, long long index) const {
    return with_element(memory, index, [](auto element) { return static_cast<float>(element); });
  }
  void set(char* memory, long long index, float value) const {
    with_element(memory, index, [&](auto& element) { element = value; });
  }
};

class generator {
 public:
  explicit generator(unsigned seed) : random_(seed) {}

  long long below(long long bound) { return static_cast<long long>(random_()) % bound; }
  std::size_t bytes() const { return static_cast<std::size_t>(end_ + 16); }

  extents shape() {
    const long long edges[] = {1, 1, 2, 2, 3, 5, 8, 32, 33, 64, 127, 4095, 4096, 4097, 8193};
    extents made(below(9), 1);
    for (long long& extent : made) {
      const long long wanted = edges[below(std::size(edges))];
      extent = count_of(made) * wanted <= 20000 ? wanted : 1;
    }
    if (!made.empty() && below(12) == 0) made[0] = 0;
    std::shuffle(made.begin(), made.end(), random_);
    return made;
  }

  // Behind the last one and some guard bytes. Views of one `layout` order their dimensions alike.
  view place(const std::string& type, const extents& shape, unsigned layout, bool may_repeat) {
    const long long size = type == "float" ? 4 : 2;
    std::mt19937 own{layout};
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (own() % 2 == 0) std::shuffle(order.begin(), order.end(), own);
    const bool is_dense = own() % 2 == 0;
    view made{type, (end_ + 31) / 16 * 16 + (below(3) == 0 ? size : 0), shape, shape};
    long long reach = size;
    end_ = made.start + size;
    for (const std::size_t dimension : order) {
      const unsigned kind = is_dense ? 0 : own() % 5;
      const long long stride = kind == 1 ? reach + size : kind == 2 && may_repeat ? 0 : reach;
      const long long span = std::max(shape[dimension] - 1, 0LL) * stride;
      made.strides[dimension] = kind == 3 ? -stride : stride;
      made.start += kind == 3 ? span : 0;
      reach += span, end_ += span;
    }
    return made;
  }

 private:
  std::mt19937 random_;
  long long end_ = 0;
};

class item {
 public:
  item() {
    cuvarargs_list* made = nullptr;
    check(cuvarargs_list_create(&made));
    list_.reset(made);
  }

  item& push(const view& array, const char* memory, bool is_read_only = false) {
    const cuvarargs_view given{sizeof given,         type_named(array.type.c_str()),
                               memory + array.start, array.shape.size(),
                               array.shape.data(),   array.strides.data(),
                               is_read_only ? 1 : 0};
    return check(cuvarargs_push_view(list_.get(), nullptr, &given)), *this;
  }
  template <typename T>
  item& push(T value) {
    return check(cuvarargs_push_value(list_.get(), nullptr, cuvarargs::type_of<T>, &value)), *this;
  }

  void add_to(cuvarargs_batch* batch) const {
    cuvarargs_bytes bytes{};
    check(cuvarargs_list_bytes(list_.get(), &bytes));
    check(cuvarargs_batch_add(batch, bytes));
  }

 private:
  std::unique_ptr<cuvarargs_list, void (*)(cuvarargs_list*)> list_{nullptr, cuvarargs_list_destroy};
};

inline std::shared_ptr<cuvarargs_batch> batch_of(const char* columns) {
  cuvarargs_batch* made = nullptr;
  check(cuvarargs_batch_create(columns, &made));
  return {made, cuvarargs_batch_destroy};
}

inline std::shared_ptr<cuvarargs_functor> functor_of(const char* source, const char* name) {
  cuvarargs_functor* made = nullptr;
  check(cuvarargs_functor_create(source, name, nullptr, &made));
  return {made, cuvarargs_functor_destroy};
}

}  // namespace random_tensors
