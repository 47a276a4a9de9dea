#include "batch/item_maker.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <cuvarargs/batch/table.hpp>
#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/list/push_views.hpp>

#include "batch/extents.hpp"
#include "batch/strides.hpp"
#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

// Without its strides.
shape extents_of(const elements& view, u32 rank) {
  shape found;
  found.rank = rank;
  for (u32 dimension = 0; dimension < rank; ++dimension)
    found.extents[dimension] = view.extent(dimension);
  return found;
}

std::string describe_elements(const cuvarargs_column& column) {
  std::vector<std::string> names(column.type_count);
  for (u32 kind = 0; kind < column.type_count; ++kind)
    names[kind] = describe_type(column.types[kind]);
  return fmt::format("{}", fmt::join(names, " or "));
}

i64 largest_power_of_two_in(i64 extent, size_t most) {
  return std::min(extent & -extent, static_cast<i64>(most));
}

}  // namespace

template <typename... Arguments>
void item_maker::refuse(cuvarargs_status status, u32 column, fmt::format_string<Arguments...> why,
                        Arguments&&... arguments) const {
  fail(status, "item {}, column {}: {}", index_, column,
       fmt::format(why, std::forward<Arguments>(arguments)...));
}

void item_maker::begin(const cuvarargs_item_format& format, size_t index, size_t arguments) {
  format_ = &format;
  index_ = index;
  size_t expected = 0;
  for (size_t column = 0; column < format.column_count; ++column)
    expected += format.columns[column].kind != CUVARARGS_INDEX_COLUMN ? 1 : 0;
  if (arguments != expected)
    fail(CUVARARGS_COUNT_MISMATCH, "item {}: expected {} arguments, found {}", index, expected,
         arguments);
}

void item_maker::require_optional(u32 column) const {
  if (format_->columns[column].is_optional == 0)
    refuse(CUVARARGS_NULL_VIEW, column, "it is absent, and the column is not optional");
}

void item_maker::write_dense(const cuvarargs_item_format& format, size_t index, size_t length,
                             const cuvarargs_typed_data* given, size_t count, u8* item) {
  begin(format, index, count);
  for (u32 column = 0; column < format.column_count; ++column) {
    const cuvarargs_column& own = format.columns[column];
    if (own.kind == CUVARARGS_INDEX_COLUMN) continue;
    const auto [type, data] = *given++;
    if (own.kind != CUVARARGS_ARRAY_COLUMN) {
      take_value(column, type, non_null(data, "a value's data"), item);
      continue;
    }
    u64 kind = 0;
    if (data != nullptr) {
      while (kind != own.type_count && own.types[kind] != type) ++kind;
      if (kind == own.type_count)
        refuse(CUVARARGS_TYPE_MISMATCH, column, "expected an array of {}, found one of {}",
               describe_elements(own), describe_type(type));
      if (reinterpret_cast<u64>(data) % 16 != 0 &&
          (reinterpret_cast<u64>(data) & (natural_alignment(type) - 1)) != 0)
        refuse(CUVARARGS_MISALIGNED, column, "its address is not aligned for {}",
               describe_type(type));
    } else if (length != 0) {
      require_optional(column);
    }
    const u64 address = reinterpret_cast<u64>(data) | kind << kind_shift;
    std::memcpy(item + own.offset, &address, sizeof address);
  }
}

cuvarargs_item item_maker::make(const cuvarargs_item_format& format, size_t index,
                                const list_view& views) {
  begin(format, index, views.header.count);
  bytes_.assign(format.item_size, 0);
  device_ = 0;
  arrays_.clear();
  shape_.clear();
  cursor at;
  for (u32 column = 0; column < format.column_count; ++column) {
    if (format.columns[column].kind == CUVARARGS_INDEX_COLUMN) continue;
    const located given = views.locate(at);
    views.advance(at);
    format.columns[column].kind == CUVARARGS_ARRAY_COLUMN
        ? take_array(column, views, given)
        : take_value(column, given.type, views.base + given.offset, bytes_.data());
  }
  if (arrays_.empty())
    fail(CUVARARGS_INVALID_ARGUMENT, "item {}: it has no array, and so no shape", index);
  require_one_shape();

  const u64 length = arrays_[0].view.count(arrays_[0].rank);
  if (length > 1) {
    merge_dimensions();
    const auto is_dense = [](const indexed& each) { return each.strides[0] == each.element_size; };
    if (rank_ != 1 || !std::all_of(arrays_.begin(), arrays_.end(), is_dense)) {
      require_no_self_overlap();
      make_tiles();
      write_shape();
    }
  }
  for (const indexed& each : arrays_) {
    if (format.columns[each.column].kind == CUVARARGS_ARRAY_COLUMN)
      std::memcpy(bytes_.data() + format.columns[each.column].offset, &each.address,
                  sizeof each.address);
  }
  return {bytes_.data(), length, shape_.data(), shape_.size(), device_};
}

void item_maker::take_array(u32 column, const list_view& views, located given) {
  const cuvarargs_column& own = format_->columns[column];
  if (form_of(given.type) == CUVARARGS_FORM_VALUE && is_pointer(given.type) &&
      views.fetch<u64>(given.offset) == 0) {
    return require_optional(column);
  }
  const u64* end = own.types + own.type_count;
  const u64* type = std::find_if(own.types, end, [&](u64 each) {
    const u64 wanted = view_type(each, own.is_written == 0, 0, 0) | any_shape;
    return matches(given.type, wanted, accepting_mask(wanted));
  });
  if (type == end) {
    refuse(CUVARARGS_TYPE_MISMATCH, column, "expected a {}view of {}, found {}",
           own.is_written != 0 ? "writable " : "", describe_elements(own),
           describe_type(given.type));
  }
  const elements view = views.elements_at(given.offset);
  if (view.in_list())
    refuse(CUVARARGS_NOT_DEVICE_ACCESSIBLE, column, "this array is in host memory");
  if (view.device() != 0 && device_ != 0 && view.device() != device_) {
    refuse(CUVARARGS_NOT_DEVICE_ACCESSIBLE, column,
           "this DLPack tensor is on device {}, and an earlier column's is on {}",
           view.device() - 1, device_ - 1);
  }
  device_ = std::max(device_, view.device());
  const auto kind = static_cast<u64>(type - own.types);
  const u64 address = view.reference.data == 0 ? 0 : view.reference.data | kind << kind_shift;
  indexed& added = arrays_.emplace_back();
  added.column = column, added.view = view, added.rank = rank_of(given.type),
  added.element_size = own.sizes[kind], added.address = address;
}

void item_maker::take_value(u32 column, u64 type, const void* value, u8* item) const {
  const cuvarargs_column& own = format_->columns[column];
  const u64 wanted = own.type_count != 0 ? own.types[0] : CUVARARGS_BYTES(own.size);
  if (type != wanted && !matches(type, wanted, accepting_mask(wanted))) {
    refuse(CUVARARGS_TYPE_MISMATCH, column, "expected {}, found {}", describe_type(wanted),
           describe_type(type));
  }
  copy_value(item + own.offset, value, own.size);
}

void item_maker::require_one_shape() const {
  const shape first = extents_of(arrays_[0].view, arrays_[0].rank);
  for (auto other = arrays_.begin() + 1; other != arrays_.end(); ++other) {
    const shape own = extents_of(other->view, other->rank);
    if (have_same_extents(own, first)) continue;
    refuse(CUVARARGS_EXTENT_MISMATCH, other->column, "its shape is {}, and that of column {} is {}",
           spell_extents(own), arrays_[0].column, spell_extents(first));
  }
}

// The first written array is walked in the order of its memory, since scattered stores cost the
// most.
void item_maker::merge_dimensions() {
  const auto written = std::find_if(arrays_.begin(), arrays_.end(), [&](const indexed& each) {
    return format_->columns[each.column].is_written != 0;
  });
  if (written != arrays_.end() && written != arrays_.begin()) std::swap(*written, arrays_[0]);
  const size_t views = arrays_.size();
  for (u32 column = 0; column < format_->column_count; ++column) {
    if (format_->columns[column].kind == CUVARARGS_INDEX_COLUMN)
      arrays_.push_back({column, {}, 0, 1, 0, {}});
  }

  const elements shape = arrays_[0].view;
  const u32 rank = arrays_[0].rank;
  rank_ = 0;
  i64 logical_stride = 1;
  for (u32 dimension = rank; dimension-- > 0;) {
    const i64 extent = shape.extent(dimension);
    if (extent == 1) continue;
    extents_[rank_] = extent;
    bool runs_backward = true;
    for (size_t which = 0; which < arrays_.size(); ++which) {
      indexed& each = arrays_[which];
      each.strides[rank_] = which < views
                                ? each.view.byte_stride(dimension, rank, each.element_size)
                                : logical_stride;
      runs_backward = runs_backward && each.strides[rank_] <= 0;
    }
    for (indexed& each : arrays_) {
      if (!runs_backward) break;
      each.address += static_cast<u64>((extent - 1) * each.strides[rank_]);
      each.strides[rank_] = -each.strides[rank_];
    }
    logical_stride *= extent;
    const auto length_of = [&](u32 which) { return std::abs(arrays_[0].strides[which]); };
    u32 place = rank_;
    while (place > 0 && length_of(rank_) != 0 &&
           (length_of(place - 1) > length_of(rank_) || length_of(place - 1) == 0))
      --place;
    move_dimension(rank_++, place);
  }

  u32 last = 0;
  for (u32 next = 1; next < rank_; ++next) {
    const auto goes_on = [&](const indexed& each) {
      return each.strides[next] == each.strides[last] * extents_[last];
    };
    if (std::all_of(arrays_.begin(), arrays_.end(), goes_on)) {
      extents_[last] *= extents_[next];
    } else {
      move_dimension(next, ++last);
    }
  }
  rank_ = last + 1;
}

void item_maker::move_dimension(u32 from, u32 to) {
  if (from == to) return;
  std::rotate(extents_ + to, extents_ + from, extents_ + from + 1);
  for (indexed& each : arrays_)
    std::rotate(each.strides + to, each.strides + from, each.strides + from + 1);
}

void item_maker::split_dimension(u32 dimension, i64 extent) {
  if (extent == extents_[dimension]) return;
  extents_[rank_] = extents_[dimension] / extent;
  extents_[dimension] = extent;
  for (indexed& each : arrays_) each.strides[rank_] = each.strides[dimension] * extent;
  move_dimension(rank_++, dimension + 1);
}

void item_maker::require_no_self_overlap() const {
  for (const indexed& each : arrays_) {
    if (format_->columns[each.column].is_written == 0) continue;
    i64 reach = each.element_size;
    u32 nested = 0;
    for (; nested < rank_ && std::abs(each.strides[nested]) >= reach; ++nested)
      reach += (extents_[nested] - 1) * std::abs(each.strides[nested]);
    if (nested == rank_) continue;
    std::vector<axis> axes(rank_);
    for (u32 dimension = 0; dimension < rank_; ++dimension)
      axes[dimension] = {extents_[dimension], each.strides[dimension]};
    if (overlaps_itself({0, each.element_size, axes})) {
      refuse(CUVARARGS_INVALID_ARGUMENT, each.column,
             "the view is written, and its strides give two elements one address, so threads would "
             "race: copy it");
    }
  }
}

void item_maker::make_tiles() {
  for (const indexed& each : arrays_) {
    const i64* end = each.strides + rank_;
    auto across = static_cast<u32>(
        std::find_if(each.strides, end,
                     [&](i64 stride) { return std::abs(stride) == each.element_size; }) -
        each.strides);
    if (format_->columns[each.column].kind != CUVARARGS_ARRAY_COLUMN || across == 0 ||
        across == rank_ || rank_ + 2 > CUVARARGS_MAX_RANK)
      continue;
    const i64 width = extents_[0] < 2 * static_cast<i64>(tuning::tile_width)
                          ? extents_[0]
                          : largest_power_of_two_in(extents_[0], tuning::tile_width);
    const i64 height = largest_power_of_two_in(extents_[across], tuning::tile_height);
    if (width * arrays_[0].element_size < 32 || height * each.element_size < 32) return;
    split_dimension(across, height);
    move_dimension(across, 1);
    const bool splits = width != extents_[0];
    split_dimension(0, width);
    if (splits) move_dimension(2, 1);
    return;
  }
}

// As shape_view reads it.
void item_maker::write_shape() {
  const size_t stride = 2 + format_->column_count;
  shape_.assign(round_up(1 + rank_ * stride, 2), 0);
  shape_[0] = rank_;
  for (u32 dimension = 0; dimension < rank_; ++dimension) {
    u64* words = &shape_[1 + dimension * stride];
    words[0] = static_cast<u64>(extents_[dimension]);
    words[1] = ~u64{0} / words[0];
    for (const indexed& each : arrays_) {
      const i64 passed = dimension == 0 ? 0 : extents_[dimension - 1] * each.strides[dimension - 1];
      words[2 + each.column] = static_cast<u64>(each.strides[dimension]) - static_cast<u64>(passed);
    }
  }
}

}  // namespace cuvarargs::lib
