// Reads cuda::std::optional. One of a value is a value; one of a view or text is a nested list that
// has one argument or none.
#pragma once

#include <cuda/std/optional>
#include <cuvarargs/reader/varargs_reader.cuh>

namespace cuvarargs::detail {

template <typename T>
struct nested_optional_codec : codec_base<CUVARARGS_FORM_LIST> {
  static constexpr bool inspects = true;
  static constexpr u64 demands = mix(CUVARARGS_FORM_LIST, codec<T>::demands);

  CUVARARGS_INLINE static source inner(const argument& from) {
    return from.list.with(list_view::of(from.referred().data()));
  }

  CUVARARGS_INLINE static problem inspect(const argument& from) {
    const source held = inner(from);
    if (held.header.count == 0) return {};
    if (held.header.count > 1) return {CUVARARGS_EXTENT_MISMATCH, 1, held.header.count};
    const located found = held.locate({});
    if (!matches(found.type, codec<T>::type, mask_for<T>)) {
      return {CUVARARGS_TYPE_MISMATCH, codec<T>::type, found.type};
    }
    return codec<T>::inspect({held, 0, found.offset});
  }

  CUVARARGS_INLINE static cuda::std::optional<T> decode(const argument& from) {
    const source held = inner(from);
    if (held.header.count == 0) return {};
    return cuda::std::optional<T>{codec<T>::decode({held, 0, held.locate({}).offset})};
  }
};

template <typename T>
struct codec<cuda::std::optional<T>>
    : choose<form_of(codec<T>::type) == CUVARARGS_FORM_VALUE&& __is_trivially_copyable(T) &&
                 !is_function(pointee_of(codec<T>::type)),
             value_codec<cuda::std::optional<T>>, nested_optional_codec<T>> {
  static_assert(!is_read_in_place<T>,
                "cuvarargs: read an optional tensor map as a span of one or none");
};

}  // namespace cuvarargs::detail
