// A batch's items on the host, and the order that their overlaps call for.
#pragma once

#include <cuvarargs/batch/batch_items.hpp>
#include <cuvarargs/list/list.hpp>
#include <numeric>
#include <optional>
#include <tuple>

namespace cuvarargs::detail {

template <typename Item>
class item_table {
 public:
  size_t size() const { return items_.size(); }
  const Item& operator[](size_t index) const { return items_[index]; }
  const std::vector<long_item>& long_items() const { return long_items_; }

  item_range all() const {
    const u64 long_items_offset = items_offset<Item> + round_up(size() * sizeof(Item), 16);
    return {0,
            count(),
            0,
            static_cast<u32>(further_chunks()),
            static_cast<u32>(long_items_offset),
            static_cast<u32>(long_items_.size())};
  }

  u64 length(u32 index) const {
    const auto is_before = [](const long_item& each, u32 wanted) { return each.item < wanted; };
    const auto found = std::lower_bound(long_items_.begin(), long_items_.end(), index, is_before);
    return found != long_items_.end() && found->item == index ? found->length
                                                              : items_[index].first_length;
  }

  // If it throws, the table is as it was.
  template <typename... Values>
  [[gnu::always_inline]] void add(size_t length, const Values&... values) {
    if (length > chunk_length || items_.size() == items_.capacity()) prepare_for(length);
    items_.emplace_back(values..., static_cast<u32>(std::min<size_t>(length, chunk_length)));
  }

  void clear() {
    items_.clear();
    long_items_.clear();
  }

  void serialize(list& table) const {
    table.clear();
    table.push(items_, long_items_);
  }

 private:
  // With a list's limit on bytes, this keeps the blocks within a grid's 2^31.
  static constexpr u64 max_further_chunks = 1U << 30;

  u32 count() const { return static_cast<u32>(size()); }

  u64 further_chunks() const {
    if (long_items_.empty()) return 0;
    return long_items_.back().first_further_chunk + (long_items_.back().length - 1) / chunk_length;
  }

  // All of add that can fail.
  [[gnu::noinline]] void prepare_for(size_t length) {
    allocating(count(), [&] {
      if (items_.size() == items_.capacity()) items_.reserve(2 * size() + 16);
      if (length <= chunk_length) return;
      if (further_chunks() + (length - 1) / chunk_length > max_further_chunks) {
        throw_fault(CUVARARGS_INVALID_ARGUMENT, count(), 0, 0,
                    "its length is negative, or takes the batch past 2^30 chunks");
      }
      long_items_.push_back({length, count(), static_cast<u32>(further_chunks())});
    });
  }

  std::vector<Item> items_;
  std::vector<long_item> long_items_;
};

// How apply covers a batch.
struct launch_plan {
  std::vector<item_range> launches;  // of the reordered items; empty if one launch serves
  std::optional<error> refusal;
  u64 elements = 0;
};

template <typename Item, typename... Columns>
class batch_table;

// What batch has for the columns that take a value.
template <size_t... Indices, typename... Stored, typename... Columns>
class batch_table<batch_item<field<Indices, Stored>...>, Columns...> {
  using item = item_of<Columns...>;
  template <size_t Index>
  using column_at = std::tuple_element_t<Index, std::tuple<column<Columns>...>>;

 public:
  // Takes a value for each column but element_index. If it throws, the batch is as it was.
  [[gnu::always_inline]] void add(std::size_t length, Stored... values) {
    (check<Indices>(length, values), ...);
    items_.add(length, values...);
  }

  // Keeps the memory.
  void clear() {
    items_.clear();
    derived_.forget();
  }

  std::size_t size() const { return items_.size(); }
  bool empty() const { return size() == 0; }

  // How many blocks cover it.
  std::size_t blocks() const { return size() + all().further_chunks; }
  item_range all() const { return items_.all(); }

  // What the kernel is given; valid until the batch changes. Any number of threads may ask at once.
  const list& table() const {
    const std::lock_guard lock{derived_.mutex};
    if (derived_.items_in_table != size()) {
      derived_.items_in_table = none;
      items_.serialize(derived_.table);
      derived_.items_in_table = size();
    }
    return derived_.table;
  }

  // For apply, and likewise. The table is for a plan with several launches.
  const launch_plan& plan() const {
    const std::lock_guard lock{derived_.mutex};
    if (derived_.items_in_plan != size()) {
      derived_.items_in_plan = none;
      allocating(0, [&] { make_plan(); });
      derived_.items_in_plan = size();
    }
    return derived_.plan;
  }
  const list& reordered_table() const { return derived_.reordered; }

 private:
  static constexpr size_t none = ~size_t{0};
  static constexpr size_t pointer_count = (0 + ... + (column_at<Indices>::element_size != 0));

  // Made when asked for. A copy or a move of the batch starts without them.
  struct derived {
    derived() = default;
    derived(const derived& /*other*/) noexcept {}
    derived(derived&& other) noexcept { other.forget(); }
    derived& operator=(const derived& /*other*/) noexcept { return forget(), *this; }
    derived& operator=(derived&& other) noexcept { return other.forget(), forget(), *this; }
    ~derived() = default;

    void forget() { items_in_table = items_in_plan = none; }

    std::mutex mutex;
    size_t items_in_table = none;
    list table;
    size_t items_in_plan = none;
    launch_plan plan;
    list reordered;
  };

  template <size_t Index, typename Value>
  void check([[maybe_unused]] size_t length, [[maybe_unused]] const Value& value) const {
    if constexpr (column_at<Index>::is_array) {
      require_data(static_cast<u32>(size()), value, length, alignof(decltype(*value)));
    } else if constexpr (!std::is_pointer_v<Value>) {
      static_assert(!holds_host_address<Value>(),
                    "cuvarargs: this column's type holds a host address");
    }
  }

  u32 offset_of(const void* in_first_item) const {
    return static_cast<u32>(static_cast<const u8*>(in_first_item) -
                            reinterpret_cast<const u8*>(&items_[0]));
  }

  template <size_t Index>
  void describe([[maybe_unused]] cuvarargs_column*& next) const {
    using own = column_at<Index>;
    if constexpr (own::element_size != 0) {
      *next++ = {Index, offset_of(&value_in<Index>(items_[0])), own::element_size, own::is_written,
                 !own::is_array};
    }
  }

  void make_plan() const {
    derived_.plan = {};
    if (empty()) return;
    std::array<cuvarargs_column, pointer_count> columns;
    [[maybe_unused]] cuvarargs_column* next = columns.data();
    (describe<Indices>(next), ...);
    const cuvarargs_items described{sizeof described,
                                    columns.data(),
                                    pointer_count,
                                    &items_[0],
                                    size(),
                                    sizeof(item),
                                    offset_of(&items_[0].first_length),
                                    items_.long_items().data(),
                                    items_.long_items().size()};
    const u32* launches = nullptr;
    const cuvarargs_status status =
        cuvarargs_order_items(&described, &launches, &derived_.plan.elements);
    if (status == CUVARARGS_INVALID_ARGUMENT) {
      derived_.plan.refusal.emplace(status, cuvarargs_last_message());
    } else {
      detail::check(status);
    }
    if (launches != nullptr) reorder(launches);
  }

  void reorder(const u32* launches) const {
    std::vector<u32> order(size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](u32 left, u32 right) {
      return std::pair{launches[left], left} < std::pair{launches[right], right};
    });
    std::vector<item_range>& ranges = derived_.plan.launches;
    item_table<item> reordered;
    for (const u32 index : order) {
      const item_range before = reordered.all();
      if (launches[index] == ranges.size())
        ranges.push_back(
            {before.items, 0, before.further_chunks, 0, all().long_items_offset, all().long_items});
      reordered.add(items_.length(index), value_in<Indices>(items_[index])...);
      ++ranges.back().items;
      ranges.back().further_chunks += reordered.all().further_chunks - before.further_chunks;
    }
    reordered.serialize(derived_.reordered);
  }

  item_table<item> items_;
  mutable derived derived_;
};

}  // namespace cuvarargs::detail
