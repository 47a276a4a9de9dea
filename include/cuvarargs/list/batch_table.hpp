// A batch's items on the host, for columns that are described at run time; and the launches that
// cover them. C++'s batch and C's both are this.
#pragma once

#include <cuvarargs/batch/table.hpp>
#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/list/push_views.hpp>
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

namespace cuvarargs::detail {

// Sets the columns' offsets, as a C struct of them and an ending has them. The result borrows them.
inline cuvarargs_item_format lay_out_item(cuvarargs_column* columns, size_t count) {
  u64 size = 0;
  u32 alignment = alignof(u32);
  for (cuvarargs_column* each = columns; each != columns + count; ++each) {
    if (each->kind == CUVARARGS_INDEX_COLUMN) continue;
    each->offset = static_cast<u32>(round_up(size, each->alignment));
    size = each->offset + each->size;
    alignment = std::max(alignment, each->alignment);
  }
  size = round_up(size, alignof(u32));
  return {columns, count, round_up(size + sizeof(u32), alignment), alignment, size};
}

class item_table {
 public:
  explicit item_table(const cuvarargs_item_format& format) : format_(&format) {}

  const cuvarargs_item_format& format() const { return *format_; }
  u32 size() const { return static_cast<u32>(items_.size() / format_->item_size); }
  const u8* item(u32 index) const { return items_.data() + index * format_->item_size; }
  u32 ending(u32 index) const { return load<u32>(item(index) + format_->ending_offset); }

  cuvarargs_items described() const {
    return {sizeof(cuvarargs_items), format_,        items_.data(), size(), long_items_.data(),
            long_items_.size(),      shapes_.data(), shapes_.size()};
  }

  item_range all() const {
    const auto long_items = static_cast<u32>(long_items_.size());
    const auto long_items_offset = static_cast<u32>(
        items_offset(static_cast<u32>(format_->item_size)) + round_up(items_.size(), 16));
    return {0,
            size(),
            0,
            static_cast<u32>(further_chunks()),
            long_items_offset,
            long_items,
            long_items_offset + 16 * long_items,
            0,
            static_cast<float>(long_items) / static_cast<float>(std::max<u64>(further_chunks(), 1)),
            most_chunks_};
  }

  u64 length(u32 index) const {
    const auto is_before = [](const long_item& each, u32 wanted) { return each.item < wanted; };
    const auto found = std::lower_bound(long_items_.begin(), long_items_.end(), index, is_before);
    return found != long_items_.end() && found->item == index ? found->length
                                                              : first_length(ending(index));
  }

  std::optional<u32> first_strided() const {
    for (u32 index = 0; !shapes_.empty() && index < size(); ++index) {
      if (is_strided(ending(index))) return index;
    }
    return std::nullopt;
  }

  // Gives the place for an item of `bytes`, which the caller then writes whole. If it throws, the
  // table is as it was.
  [[gnu::always_inline]] u8* add(size_t length, size_t bytes) {
    if (length > chunk_length || !items_.has_room(bytes)) prepare_for(length);
    return items_.extend(bytes);
  }

  // The same, where write(place) checks and writes the columns.
  template <typename Write>
  void add_dense(size_t length, const Write& write) {
    if (!items_.has_room(format_->item_size)) prepare_for(0);
    write(items_.data() + items_.size());
    const u32 ending = ending_for(length);
    std::memcpy(add(length, format_->item_size) + format_->ending_offset, &ending, sizeof ending);
  }

  // The same for one that the library has worked out from its views.
  void add(const cuvarargs_item& made) {
    if (made.device != 0 && device_ != 0 && made.device != device_) {
      throw_fault(CUVARARGS_INVALID_ARGUMENT, size(), 0, 0,
                  "this item's DLPack tensors are on another device than an earlier item's");
    }
    const u64* end = made.shape + made.shape_words;
    // Neighbours tend to share a shape.
    const bool is_new =
        made.shape_words != 0 &&
        !std::equal(made.shape, end, shapes_.data() + last_shape_, shapes_.data() + shapes_.size());
    if (is_new && shapes_.size() + made.shape_words > most_shape_words) {
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, size(), sizeof(u64) * most_shape_words,
                  sizeof(u64) * (shapes_.size() + made.shape_words), "bytes of strided shapes");
    }
    if (is_new && shapes_.size() + made.shape_words > shapes_.capacity())
      allocating(size(), [&] { shapes_.reserve(2 * shapes_.size() + made.shape_words); });
    u8* added = add(made.length, format_->item_size);
    if (is_new) last_shape_ = shapes_.size(), shapes_.insert(shapes_.end(), made.shape, end);
    const u64 place = made.shape_words == 0 ? 0 : last_shape_ / 2 + 1;
    const u32 ending = ending_for(made.length, place);
    std::memcpy(added, made.bytes, format_->item_size);
    std::memcpy(added + format_->ending_offset, &ending, sizeof ending);
    if (made.device != 0) device_ = static_cast<u8>(made.device);
  }

  void clear() {
    items_.resize(0);
    long_items_.clear();
    shapes_.clear();
    last_shape_ = device_ = 0;
    most_chunks_ = 1;
  }

  // The same items, in this order.
  item_table reordered(const std::vector<u32>& order) const {
    item_table made{*format_};
    made.shapes_ = shapes_;
    made.device_ = device_;
    for (const u32 index : order)
      std::memcpy(made.add(length(index), format_->item_size), item(index), format_->item_size);
    return made;
  }

  void serialize(serializer& table) const {
    table.clear();
    const auto alignment = static_cast<u32>(format_->item_alignment);
    table.transaction([&] {
      const u64 type =
          struct_type(hash_text("cuvarargs::batch_item"), format_->item_size, alignment);
      push_array(table, copied_element(table, {type, alignment, true}), {items_.data(), size()});
      push_array(table, type_of<long_item>, {long_items_.data(), long_items_.size()});
      push_array(table, type_of<u64>, {shapes_.data(), shapes_.size()});
      if (device_ != 0)
        push_address_view(table, {type_of<u8>, 1, true, device_}, nullptr, {1, {0}, {1}});
    });
  }

 private:
  // With a list's limit on bytes, this keeps the blocks within a grid's 2^31.
  static constexpr u64 max_further_chunks = 1U << 30;

  u64 further_chunks() const {
    if (long_items_.empty()) return 0;
    return long_items_.back().first_further_chunk + (long_items_.back().length - 1) / chunk_length;
  }

  // All of add that can fail.
  [[gnu::noinline]] void prepare_for(size_t length) {
    items_.reserve(format_->item_size, size());
    if (length <= chunk_length) return;
    if (further_chunks() + (length - 1) / chunk_length > max_further_chunks) {
      throw_fault(CUVARARGS_INVALID_ARGUMENT, size(), 0, 0,
                  "its length is negative, or takes the batch past 2^30 chunks");
    }
    allocating(size(), [&] {
      long_items_.push_back({length, size(), static_cast<u32>(further_chunks())});
    });
    most_chunks_ = std::max(most_chunks_, static_cast<u32>((length - 1) / chunk_length + 1));
  }

  const cuvarargs_item_format* format_;
  buffer<64> items_;
  std::vector<long_item> long_items_;
  std::vector<u64> shapes_;
  size_t last_shape_ = 0;
  u32 most_chunks_ = 1;
  u8 device_ = 0;
};

// How the kernels cover a batch.
struct launch_plan {
  item_range all{};
  std::vector<item_range> launches;  // of the reordered items; empty if one launch serves
  std::optional<error> refusal;
  u64 bytes = 0;  // of all the arrays

  // Calls launch(range, threads) for each launch of apply, or of apply_on_copies.
  template <typename Launch>
  CUVARARGS_LOCAL void for_each_launch(bool is_in_place, const Launch& launch) const {
    if (refusal) raise(refusal->status(), refusal->what());
    const auto launch_one = [&](item_range range) {
      range.prefetches = bytes >= tuning::least_prefetched_bytes ? 1 : 0;
      const bool is_small = range.blocks() <= tuning::blocks_in_small_grid;
      launch(range, !is_in_place ? chunk_threads
                    : is_small   ? tuning::in_place_threads_in_small_grid
                                 : tuning::in_place_threads);
    };
    if (launches.empty() && all.items != 0) launch_one(all);
    std::for_each(launches.begin(), launches.end(), launch_one);
  }
};

// Any number of threads may share a const one.
class batch_table {
 public:
  explicit batch_table(const cuvarargs_item_format& format) : items_(format) {}
  batch_table(const batch_table& other) : items_(other.items_) {}
  batch_table(batch_table&& other) noexcept : items_(std::move(other.items_)) { other.clear(); }
  batch_table& operator=(const batch_table& other) { return *this = batch_table{other}; }
  batch_table& operator=(batch_table&& other) noexcept {
    if (this == &other) return *this;
    clear();
    items_ = std::move(other.items_);
    other.clear();
    return *this;
  }
  ~batch_table() = default;

  const item_table& items() const { return items_; }

  [[gnu::always_inline]] u8* add(size_t length, size_t bytes) { return items_.add(length, bytes); }

  // `views` is a list with an argument for each column but element_index. `format` is the items',
  // with its types.
  void add(const cuvarargs_item_format& format, cuvarargs_bytes views) {
    cuvarargs_item made;
    check(cuvarargs_make_item(&format, items_.size(), views, &made));
    items_.add(made);
  }

  template <typename Write>
  void add_dense(size_t length, const Write& write) {
    items_.add_dense(length, write);
  }

  // Keeps the memory.
  void clear() {
    items_.clear();
    items_in_table_ = items_in_plan_ = items_apart_ = none;
  }

  // Not OK if a kernel that also uses `memory` would race. It remembers the last that passed.
  cuvarargs_status check_apart(cuvarargs_bytes memory, bool is_written) const {
    const std::lock_guard lock{mutex_};
    const std::tuple asked{memory.data, memory.size, is_written};
    if (items_apart_ == items_.size() && apart_from_ == asked) return CUVARARGS_OK;
    const cuvarargs_items described = items_.described();
    const cuvarargs_status status = cuvarargs_require_apart(&described, memory, is_written ? 1 : 0);
    if (status == CUVARARGS_OK) items_apart_ = items_.size(), apart_from_ = asked;
    return status;
  }

  // Each is valid until the batch changes.

  // What the kernel is given, unless the plan has several launches. `table` is always the same.
  void update(serializer& table) const {
    const std::lock_guard lock{mutex_};
    if (items_in_table_ == items_.size()) return;
    items_in_table_ = none;
    items_.serialize(table);
    items_in_table_ = items_.size();
  }

  // If it has several launches, `reordered` gets their table; and is always the same too.
  const launch_plan& plan(serializer& reordered) const {
    const std::lock_guard lock{mutex_};
    if (items_in_plan_ == items_.size()) return plan_;
    items_in_plan_ = none;
    allocating(0, [&] { make_plan(reordered); });
    items_in_plan_ = items_.size();
    return plan_;
  }

 private:
  static constexpr size_t none = ~size_t{0};

  void make_plan(serializer& reordered) const {
    plan_ = {};
    plan_.all = items_.all();
    const cuvarargs_items described = items_.described();
    const u32* launches = nullptr;
    const cuvarargs_status status = cuvarargs_order_items(&described, &launches, &plan_.bytes);
    if (status == CUVARARGS_INVALID_ARGUMENT) {
      plan_.refusal.emplace(status, cuvarargs_last_message());
    } else {
      check(status);
    }
    if (launches != nullptr) reorder(launches, reordered);
  }

  void reorder(const u32* launches, serializer& reordered) const {
    std::vector<u32> order(items_.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](u32 left, u32 right) {
      return std::pair{launches[left], left} < std::pair{launches[right], right};
    });
    item_range next = plan_.all;
    next.items = next.further_chunks = 0;
    for (const u32 index : order) {
      if (launches[index] == plan_.launches.size()) plan_.launches.push_back(next);
      const auto further =
          static_cast<u32>((std::max<u64>(items_.length(index), 1) - 1) / chunk_length);
      ++plan_.launches.back().items, ++next.first_item;
      plan_.launches.back().further_chunks += further, next.first_further_chunk += further;
    }
    items_.reordered(order).serialize(reordered);
  }

  item_table items_;
  mutable std::mutex mutex_;
  mutable size_t items_in_table_ = none;
  mutable size_t items_in_plan_ = none;
  mutable launch_plan plan_;
  mutable size_t items_apart_ = none;
  mutable std::tuple<const void*, size_t, bool> apart_from_;
};

}  // namespace cuvarargs::detail
