// Serializes views, arrays, rows and text whose types are given as numbers.
#pragma once

#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/record.hpp>
#include <cuvarargs/list/serializer.hpp>

namespace cuvarargs::detail {

struct element_kind {
  u64 type;
  u32 alignment;
  bool read_only;
  u8 device = 0;  // as a reference gives it
};

// `alignment` is the type's own, if the caller knows it. Readers count on CUDA's for a number.
inline element_kind kind_of(u64 element, bool read_only, u32 alignment = 1) {
  return {element, std::max(alignment, natural_alignment(element)), read_only};
}

// Of fixed size, so that describing a view allocates nothing.
struct shape {
  u32 rank;
  i64 extents[CUVARARGS_MAX_RANK];
  i64 byte_strides[CUVARARGS_MAX_RANK];
};

[[noreturn]] inline void refuse(const serializer& list, text why) {
  throw_fault(CUVARARGS_INVALID_ARGUMENT, list.count(), 0, 0, why);
}

// Throws unless the product is one that a reference can hold.
inline u64 checked_product(const serializer& list, u64 left, u64 right) {
  u64 product = 0;
  if (__builtin_mul_overflow(left, right, &product) || product > CUVARARGS_MAX_VIEW_BYTES) {
    refuse(list, "its extents are negative, or span more than 2^62 bytes");
  }
  return product;
}

inline u64 magnitude(i64 value) {
  return value < 0 ? 0 - static_cast<u64>(value) : static_cast<u64>(value);
}

// Null strides mean row-major. A stride that no index multiplies is replaced by the row-major one,
// so that equal views serialize alike.
inline shape make_shape(const serializer& list, u32 item_size, u64 rank, const i64* extents,
                        const i64* byte_strides) {
  if (rank > CUVARARGS_MAX_RANK) {
    throw_fault(CUVARARGS_LIMIT_EXCEEDED, list.count(), CUVARARGS_MAX_RANK, rank, "dimensions");
  }
  if (rank != 0 && extents == nullptr) refuse(list, "its extents are null");
  const bool empty = std::find(extents, extents + rank, 0) != extents + rank;
  shape result;
  result.rank = static_cast<u32>(rank);
  u64 dense = item_size;
  u64 next_stride = item_size;
  for (u64 dimension = rank; dimension-- > 0;) {
    const auto extent = std::max<u64>(static_cast<u64>(extents[dimension]), 1);
    const bool stated = byte_strides != nullptr && extent > 1 && !empty;
    const i64 stride = stated ? byte_strides[dimension] : static_cast<i64>(next_stride);
    result.extents[dimension] = extents[dimension];
    result.byte_strides[dimension] = stride;
    dense = checked_product(list, dense, extent);
    next_stride = std::max<u64>(checked_product(list, magnitude(stride), extent), item_size);
  }
  return result;
}

inline u64 element_count(const shape& view) {
  u64 count = 1;
  for (u32 dimension = 0; dimension < view.rank; ++dimension) {
    count *= static_cast<u64>(view.extents[dimension]);
  }
  return count;
}

inline u64 layout_of(const shape& view, u32 item_size) {
  if (element_count(view) == 0) return layout_mask;
  const auto dense = [&](bool row_major) {
    i64 stride = item_size;
    for (u32 step = 0; step < view.rank; ++step) {
      const u32 dimension = row_major ? view.rank - 1 - step : step;
      if (view.extents[dimension] > 1 && view.byte_strides[dimension] != stride) return false;
      stride *= view.extents[dimension];
    }
    return true;
  };
  return (dense(true) ? CUVARARGS_ROW_MAJOR : 0) | (dense(false) ? CUVARARGS_COLUMN_MAJOR : 0);
}

inline void require_data(u32 index, const void* data, u64 count, u32 alignment) {
  if (count == 0) return;
  const auto address = reinterpret_cast<u64>(data);
  if (address == 0) throw_fault(CUVARARGS_NULL_VIEW, index, 0, count);
  if ((address & (alignment - 1)) != 0) {
    throw_fault(CUVARARGS_MISALIGNED, index, alignment, address, "address");
  }
}

inline u64 checked_length(const serializer& list, u64 length) {
  if (length > CUVARARGS_LENGTH_MASK) refuse(list, "its length is negative, or 2^54 or more");
  return length;
}

// Readies the list for copies of such elements.
inline u64 copied_element(serializer& list, element_kind element) {
  if (element.alignment > CUVARARGS_MAX_ALIGNMENT) {
    refuse(list, "a list aligns arrays to at most 128 bytes, and these elements need more");
  }
  if (element.alignment > 16) list.over_align();
  return element.type;
}

// Any other byte than 0 or 1 would be undefined behaviour to read.
inline void normalize_bools(u64 element, u8* first, u64 bytes) {
  if (is_bool(element)) std::replace_if(first, first + bytes, [](u8 byte) { return byte > 1; }, 1);
}

// Appends room for `count` elements, has fill(address) write them, and gives their offset.
template <typename Fill>
u32 append_elements(serializer& list, u64 element, u64 count, u32 alignment, const Fill& fill) {
  if (is_struct(element) && list.format_version() > 1) {
    alignment = std::max(alignment, struct_array_alignment(element_size(element)));
  }
  const u64 bytes = checked_product(list, count, element_size(element));
  const u32 offset = list.append(nullptr, bytes, alignment);
  u8* first = list.at(offset);
  if (bytes != 0) fill(first);
  normalize_bools(element, first, bytes);
  return offset;
}

// A reference's `length`: the count itself for a span, else where the shape was put.
inline u64 serialize_shape(serializer& list, const shape& view, u64 layout) {
  if (view.rank == 1 && layout != 0) return checked_length(list, element_count(view));
  const u32 offset = list.append(view.extents, sizeof(i64) * view.rank, 8);
  list.append(view.byte_strides, sizeof(i64) * view.rank, 8);
  return offset | CUVARARGS_SHAPED;
}

inline cuvarargs_reference device_row(const serializer& list, element_kind element,
                                      cuvarargs_row row) {
  checked_product(list, row.length, element_size(element.type));
  require_data(list.count(), row.data, row.length, element.alignment);
  return {reinterpret_cast<u64>(row.data), checked_length(list, row.length)};
}

inline cuvarargs_reference copied_row(serializer& list, u64 element, cuvarargs_row row,
                                      u32 alignment) {
  const u64 bytes = checked_product(list, row.length, element_size(element));
  require_data(list.count(), row.data, row.length, 1);
  // They may be this list's own bytes.
  const auto fill = [&](u8* target) { std::memmove(target, row.data, bytes); };
  return {append_elements(list, element, row.length, alignment, fill),
          row.length | CUVARARGS_IN_LIST};
}

inline void push_array(serializer& list, u64 element, cuvarargs_row array) {
  list.push_reference(view_type(element, true, 1, layout_mask),
                      copied_row(list, element, array, 16));
}

inline void push_address_view(serializer& list, element_kind element, const void* data,
                              const shape& view) {
  const u64 count = element_count(view);
  require_data(list.count(), data, count, element.alignment);
  for (u32 dimension = 0; dimension < view.rank; ++dimension) {
    const auto stride = static_cast<u64>(view.byte_strides[dimension]);
    if ((stride & (element.alignment - 1)) != 0) {
      throw_fault(CUVARARGS_MISALIGNED, list.count(), element.alignment, stride, "byte stride");
    }
  }
  const u64 layout = layout_of(view, element_size(element.type));
  list.push_reference(
      view_type(element.type, element.read_only, view.rank, layout),
      {reinterpret_cast<u64>(data),
       serialize_shape(list, view, layout) | u64{element.device} << CUVARARGS_DEVICE_SHIFT});
  list.note_device(element.device);
}

// Copies the dimensions from `dimension` inward in row-major order, and gives the copy's end.
inline u8* gather(u8* target, const u8* source, const shape& view, u32 dimension, u32 item_size) {
  const i64 extent = view.extents[dimension];
  const i64 stride = view.byte_strides[dimension];
  const bool last = dimension + 1 == view.rank;
  if (last && stride == item_size) return std::copy_n(source, extent * stride, target);
  for (i64 index = 0; index < extent; ++index) {
    const u8* item = source + index * stride;
    target = last ? std::copy_n(item, item_size, target)
                  : gather(target, item, view, dimension + 1, item_size);
  }
  return target;
}

// Whatever the source's strides, the copy is row-major.
inline void push_copy(serializer& list, u64 element, const void* data, const shape& view) {
  const u32 item_size = element_size(element);
  const u64 count = element_count(view);
  require_data(list.count(), data, count, 1);
  const shape dense = make_shape(list, item_size, view.rank, view.extents, nullptr);
  const u64 layout = layout_of(dense, item_size);
  const u64 length = serialize_shape(list, dense, layout);
  const u32 offset = append_elements(list, element, count, 16, [&](u8* target) {
    if ((layout_of(view, item_size) & CUVARARGS_ROW_MAJOR) != 0) {
      std::memmove(target, data, count * item_size);
    } else {
      gather(target, static_cast<const u8*>(data), view, 0, item_size);
    }
  });
  list.push_reference(view_type(element, true, view.rank, layout),
                      {offset, length | CUVARARGS_IN_LIST});
}

// memcpy, with no call for the usual sizes.
inline void copy_value(void* target, const void* source, size_t size) {
  size == 4   ? std::memcpy(target, source, 4)
  : size == 8 ? std::memcpy(target, source, 8)
              : std::memcpy(target, source, size);
}

// For a type that is a number only at run time.
inline void push_value(serializer& list, u64 type, const void* value) {
  if (is_tensor_map(type) && list.format_version() > 1) {
    list.over_align();
    return push_copy(list, type, value, shape{});
  }
  const u32 size = value_size(type);
  auto* slot = static_cast<u8*>(list.push_slot(type, size));
  copy_value(slot, value, size);
  normalize_bools(type, slot, size);
}

// Whether it lies in a list that is being read on the host. Mostly none is, which takes no call.
[[gnu::always_inline]] CUVARARGS_LOCAL inline bool is_watched(const void* address) {
  static const size_t* const count = cuvarargs_watched_count();
  return rarely(__atomic_load_n(count, __ATOMIC_RELAXED) != 0) &&
         cuvarargs_is_watched(address) != 0;
}

// A view that a reader on the host gave points into its list, which the device cannot see. So these
// two copy such a view's elements, and the third refuses it.

inline void push_view(serializer& list, element_kind element, const void* data, const shape& view) {
  if (is_watched(data)) return push_copy(list, copied_element(list, element), data, view);
  push_address_view(list, element, data, view);
}

inline void push_span(serializer& list, element_kind element, cuvarargs_row span) {
  if (is_watched(span.data)) return push_array(list, copied_element(list, element), span);
  list.push_reference(view_type(element.type, element.read_only, 1, layout_mask),
                      device_row(list, element, span));
}

inline cuvarargs_row outside_lists(const serializer& list, cuvarargs_row row) {
  if (row.length != 0 && is_watched(row.data)) {
    refuse(list,
           "a row lies within a list on the host: push the rows as vectors, which are copied");
  }
  return row;
}

// `reference_to(i)` serializes row i.
template <typename ReferenceTo>
void push_rows(serializer& list, u64 type, u64 count, const ReferenceTo& reference_to) {
  const u32 table =
      list.append(nullptr, checked_product(list, count, sizeof(cuvarargs_reference)), 16);
  for (u64 index = 0; index < count; ++index) {
    const cuvarargs_reference row = reference_to(index);
    std::memcpy(list.at(table) + index * sizeof row, &row, sizeof row);
  }
  list.push_reference(type | CUVARARGS_FORM_JAGGED, {table, count | CUVARARGS_IN_LIST});
}

// `row_at(i)` gives a cuvarargs_row.
template <typename RowAt>
void push_jagged(serializer& list, u64 element, u64 count, const RowAt& row_at) {
  const u32 alignment = 16U >> lane_of(element_size(element));
  push_rows(list, element | CUVARARGS_READ_ONLY | CUVARARGS_ROW_MAJOR, count,
            [&](u64 index) { return copied_row(list, element, row_at(index), alignment); });
}

template <typename RowAt>
void push_jagged_view(serializer& list, element_kind element, u64 count, const RowAt& row_at) {
  push_rows(list, element.type | (element.read_only ? CUVARARGS_READ_ONLY : 0), count,
            [&](u64 index) { return device_row(list, element, row_at(index)); });
}

inline void push_text(serializer& list, text characters) {
  require_data(list.count(), characters.data(), characters.size(), 1);
  const u32 offset = list.append(characters.data(), characters.size(), 1);
  list.append("", 1, 1);
  list.push_reference(CUVARARGS_FORM_TEXT, {offset, characters.size() | CUVARARGS_IN_LIST});
}

// A record's values come first, so that they lie at a constant offset. Gives the place for them.
inline u8* begin_record(serializer& record, const field_table& fields, u32 value_bytes) {
  const u32 offset = record.append(nullptr, value_bytes, 16);
  record.push_reference(view_type(type_of<u8>, true, 1, layout_mask),
                        {offset, value_bytes | CUVARARGS_IN_LIST});
  push_array(record, type_of<u64>, {fields.types, fields.count});
  push_text(record, fields.names);
  return record.at(offset);
}

}  // namespace cuvarargs::detail
