// All that a kernel needs: varargs_reader, with libcu++'s span, mdspan and tuple.
#pragma once

#if !__has_include(<cuda/std/tuple>)
#error \
    "cuvarargs needs libcu++: add -I$CUDA/include -I$CUDA/include/cccl, or use pkg-config's cuvarargs-host"
#endif

#include <cuda/std/tuple>
#include <cuvarargs/reader/jagged.cuh>
#include <cuvarargs/reader/optional_codec.cuh>
#include <cuvarargs/reader/record.cuh>
#include <cuvarargs/reader/span_codecs.cuh>
#include <cuvarargs/reader/varargs_reader.cuh>

template <typename First, typename Second, typename... Others>
struct cuvarargs::detail::group_of<cuvarargs::detail::types<First, Second, Others...>> {
  CUVARARGS_INLINE auto operator()(const First& first, const Second& second,
                                   const Others&... others) const {
    return cuda::std::tuple<result<First>, result<Second>, result<Others>...>{first, second,
                                                                              others...};
  }
};
