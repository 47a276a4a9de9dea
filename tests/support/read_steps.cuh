// Every way of reading, as steps that the host and a program can both take. Each mixes what it read
// into a hash.
#pragma once

#include <cuvarargs/reader.cuh>

namespace steps {

using cuda::std::span;
using cuvarargs::text;
using cuvarargs::varargs_reader;
using hash = unsigned long long;
using matrix = cuda::std::mdspan<const int, cuda::std::dextents<int, 2>>;

struct pair {
  short first;
  span<const double> second;
};
CUVARARGS_FIELDS(pair, first, second);

#define STEP_TYPES                                                                               \
  int, float, double, char, long long, const float*, span<const int>, span<float>, matrix, text, \
      varargs_reader, cuvarargs::record<pair>
inline constexpr int type_count = 12;

struct digest {
  hash sum = 0;

  template <typename T>
  CUVARARGS_INLINE void operator()(const T& value) {
    static_assert(sizeof value <= sizeof sum);
    hash bits = 0;
    memcpy(&bits, static_cast<const void*>(&value), sizeof value);
    sum = cuvarargs::detail::mix(sum + 1, bits);
  }
  CUVARARGS_INLINE void operator()(span<const int> copied) {
    (*this)(copied.size()), (*this)(copied.back());
  }
  CUVARARGS_INLINE void operator()(span<float> device) {
    (*this)(device.size()), (*this)(device.data());
  }
  CUVARARGS_INLINE void operator()(matrix copied) { (*this)(copied(1, copied.extent(1) - 1)); }
  CUVARARGS_INLINE void operator()(text characters) { (*this)(characters[characters.size() - 1]); }
  CUVARARGS_INLINE void operator()(varargs_reader inner) { (*this)(inner.get<int>("inner")); }
  CUVARARGS_INLINE void operator()(const cuvarargs::record<pair>& fields) {
    (*this)(fields.first), (*this)(fields.second[0]);
  }
  CUVARARGS_INLINE void operator()(cuvarargs::tensor view) {
    (*this)(view.element_type()), (*this)(view.rank()), (*this)(view.size());
    if (view.is<matrix>()) (*this)(view.as<matrix>());
  }
};

enum way : int {
  next,
  at,
  get,
  get_or,
  try_next,
  skip,
  visit,
  tensor,
  rest,
  for_each,
  visit_each,
  way_count
};

template <int Index, typename First, typename... Others>
struct nth : nth<Index - 1, Others...> {};
template <typename First, typename... Others>
struct nth<0, First, Others...> {
  using type = First;
};

// `index` and `name` say which argument, for the ways that ask.
template <int Way, int Type>
CUVARARGS_INLINE void take(varargs_reader& reader, digest& seen, [[maybe_unused]] unsigned index,
                           [[maybe_unused]] text name) {
  using T = typename nth<Type, STEP_TYPES>::type;
  if constexpr (Way == next) seen(reader.next<T>());
  if constexpr (Way == at) seen(reader.at<T>(index));
  if constexpr (Way == get) seen(reader.get<T>(name));
  if constexpr (Way == get_or) seen(reader.has(name)), seen(reader.get_or<int>("absent", 7));
  if constexpr (Way == try_next) {
    if (const auto found = reader.try_next<T>()) seen(*found);
  }
  if constexpr (Way == skip) reader.skip();
  if constexpr (Way == visit) reader.visit<T, int>(seen);
  if constexpr (Way == tensor) seen(reader.next<cuvarargs::tensor>());
  if constexpr (Way == rest) {
    for (const auto& [first, second] : reader.rest<T, float>()) seen(first), seen(second);
  }
  if constexpr (Way == for_each)
    reader.for_each<T, float>([&](const T& first, float second) { seen(first), seen(second); });
  if constexpr (Way == visit_each) reader.visit_each<T, float>(seen);
  seen(reader.remaining());
}

}  // namespace steps
