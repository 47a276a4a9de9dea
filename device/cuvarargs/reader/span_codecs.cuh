// Reads views as libcu++'s span and mdspan.
#pragma once

#include <cuda/std/array>
#include <cuda/std/limits>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <cuvarargs/reader/codec.cuh>

namespace cuvarargs::detail {

CUVARARGS_INLINE problem inspect_extent(size_t declared, u64 found) {
  if (declared == cuda::std::dynamic_extent || declared == found) return {};
  return {CUVARARGS_EXTENT_MISMATCH, declared, found};
}

template <typename T, size_t Extent>
struct codec<cuda::std::span<T, Extent>> : view_codec<T, 1, CUVARARGS_ROW_MAJOR> {
  static constexpr bool inspects = Extent != cuda::std::dynamic_extent;
  static constexpr u64 demands = mix(codec::type, Extent);

  CUVARARGS_INLINE static problem inspect(const argument& from) {
    return inspect_extent(Extent, from.referred().length());
  }
  CUVARARGS_INLINE static cuda::std::span<T, Extent> decode(const argument& from) {
    const elements view = from.referred();
    // Braces could pick the initializer_list constructor, as they do for const bool.
    return cuda::std::span<T, Extent>(data_of<T>(view, from.list, from.index),
                                      static_cast<size_t>(view.length()));
  }
};

// A vector of device spans. Each row's reference is a pointer and a size, as a span is.
template <typename T>
struct codec<cuda::std::span<const cuda::std::span<T>>>
    : codec_base<type_of<T> | CUVARARGS_FORM_JAGGED | (is_const<T> ? CUVARARGS_READ_ONLY : 0), T> {
  static_assert(sizeof(cuda::std::span<T>) == sizeof(cuvarargs_reference));

  CUVARARGS_INLINE static cuda::std::span<const cuda::std::span<T>> decode(const argument& from) {
    const elements rows = from.referred();
    return {reinterpret_cast<const cuda::std::span<T>*>(rows.data()),
            static_cast<size_t>(rows.length())};
  }
};

template <typename Layout>
struct layout_bits {
  static_assert(never<Layout>, "cuvarargs: read with layout_right, layout_left or layout_stride");
};
template <>
struct layout_bits<cuda::std::layout_right> {
  static constexpr u64 value = CUVARARGS_ROW_MAJOR;
};
template <>
struct layout_bits<cuda::std::layout_left> {
  static constexpr u64 value = CUVARARGS_COLUMN_MAJOR;
};
template <>
struct layout_bits<cuda::std::layout_stride> {
  static constexpr u64 value = 0;
};

template <typename T, typename Extents, typename Layout>
struct codec<cuda::std::mdspan<T, Extents, Layout>>
    : view_codec<T, Extents::rank(), layout_bits<Layout>::value> {
  using mdspan = cuda::std::mdspan<T, Extents, Layout>;
  using index = typename Extents::index_type;
  static constexpr u32 rank = Extents::rank();
  static constexpr bool is_strided = layout_bits<Layout>::value == 0;
  static constexpr bool inspects = true;
  static constexpr i64 item_size = sizeof(T);
  static constexpr auto most = static_cast<u64>(cuda::std::numeric_limits<index>::max());

  CUVARARGS_HOST_DEVICE static constexpr u64 hash_extents() {
    u64 hash = mix(codec::type, most);
    for (u32 dimension = 0; dimension != rank; ++dimension)
      hash = mix(hash, Extents::static_extent(dimension));
    return hash;
  }
  static constexpr u64 demands = hash_extents();

  // How far the dimensions with strides no longer than this one's reach, together. An mdspan may
  // assume that no two indices give one element, so each stride must lead past that.
  CUVARARGS_INLINE static i64 reach_within(const elements& view, u32 dimension) {
    i64 reach = 0;
    for (u32 other = 0; other != rank; ++other) {
      const i64 stride = view.byte_stride(other, rank, item_size);
      if (other != dimension && stride <= view.byte_stride(dimension, rank, item_size)) {
        reach += (view.extent(other) - 1) * stride;
      }
    }
    return reach;
  }

  // An mdspan computes offsets in its index type, so that must hold the last one too.
  CUVARARGS_INLINE static problem inspect(const argument& from) {
    const elements view = from.referred();
    u64 largest = 0;
    u64 span = 1;
    for (u32 dimension = 0; dimension != rank; ++dimension) {
      const auto extent = static_cast<u64>(view.extent(dimension));
      const problem why = inspect_extent(Extents::static_extent(dimension), extent);
      if (why.status != CUVARARGS_OK) return why;
      largest = extent > largest ? extent : largest;
      if constexpr (is_strided) {
        const i64 stride = view.byte_stride(dimension, rank, item_size);
        if (stride <= 0 || stride % item_size != 0) {
          return {CUVARARGS_STRIDE_MISMATCH, item_size, static_cast<u64>(stride)};
        }
        if (extent > 1 && stride <= reach_within(view, dimension)) {
          return {CUVARARGS_STRIDE_MISMATCH, 0, static_cast<u64>(stride)};
        }
        span += extent == 0 ? 0 : (extent - 1) * static_cast<u64>(stride / item_size);
      } else {
        span *= extent;
      }
    }
    largest = span > largest ? span : largest;
    if (sizeof(index) < 8 && largest > most) return {CUVARARGS_EXTENT_OVERFLOW, most, largest};
    return {};
  }

  CUVARARGS_INLINE static mdspan decode(const argument& from) {
    return assemble(from, indices_below<rank>{});
  }

  template <size_t... Dimensions>
  CUVARARGS_INLINE static mdspan assemble(const argument& from,
                                          indices<Dimensions...> /*dimensions*/) {
    using mapping = typename mdspan::mapping_type;
    const elements view = from.referred();
    T* data = data_of<T>(view, from.list, from.index);
    const Extents extents{static_cast<index>(view.extent(Dimensions))...};
    if constexpr (is_strided) {
      const cuda::std::array<index, rank> strides{
          static_cast<index>(view.byte_stride(Dimensions, rank, item_size) / item_size)...};
      return {data, mapping{extents, strides}};
    } else {
      return {data, mapping{extents}};
    }
  }
};

}  // namespace cuvarargs::detail
