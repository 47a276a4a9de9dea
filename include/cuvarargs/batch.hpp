// Any number of tensors, as a table for one launch. apply.cuh runs over it.
#pragma once

#include <cuvarargs/reader.cuh>
#include <cuvarargs/resident.hpp>

namespace cuvarargs {

// A column with one pointer for each item, such as a step count or a norm: per_item<float*>.
template <typename Pointer>
struct per_item;

// The most elements that one block is given.
inline constexpr unsigned chunk_length = 4096;

namespace detail {

// What an item stores for a column. A plain pointer is an array.
template <typename Column>
struct column {
  using stored = Column;
  static constexpr bool is_array = std::is_pointer_v<Column>;
};
template <typename T>
struct column<per_item<T*>> {
  using stored = T*;
  static constexpr bool is_array = false;
};

template <size_t Index, typename T>
struct field {
  T value;
};

template <typename... Fields>
struct batch_item : Fields... {
  batch_item(const decltype(Fields::value)&... values, u32 length)
      : Fields{values}..., first_length(length) {}

  u32 first_length;  // of its first chunk
};

// Block i takes the first chunk of item i, so small tensors need no search. The further chunks of
// the items that have any are numbered on from there.
struct long_item {
  u64 length;
  u32 item;
  u32 first_further_chunk;
};

template <typename... Columns, size_t... Indices>
CUVARARGS_HOST_DEVICE batch_item<field<Indices, typename column<Columns>::stored>...> item_for(
    types<Columns...> /*columns*/, indices<Indices...> /*indices*/);
template <typename... Columns>
using item_of = decltype(item_for(types<Columns...>{}, indices_below<sizeof...(Columns)>{}));

struct chunk {
  u32 item;
  u32 length;
  u64 offset;
};

// The items are the table's first array, so the format puts them right behind its header. A short
// kernel is all latency, and this spares it the loads that would find them.
template <typename Item>
CUVARARGS_INLINE const Item& item_at(const void* table, u32 index) {
  return reinterpret_cast<const Item*>(static_cast<const cuvarargs_header*>(table) + 1)[index];
}

// The chunk of the block that comes `further` after those of the first chunks.
template <typename Item>
CUVARARGS_INLINE chunk further_chunk(varargs_reader table, u32 further) {
  const auto [items, long_items] =
      table.rest<cuda::std::span<const Item>, cuda::std::span<const long_item>>()[0];
  const long_item* found = long_items.data();
  for (auto left = static_cast<u32>(long_items.size()); left > 1; left -= left / 2) {
    if (found[left / 2].first_further_chunk <= further) found += left / 2;
  }
  const u64 offset = (u64{further} - found->first_further_chunk + 1) * chunk_length;
  const u64 left = found->length - offset;
  return {found->item, left < chunk_length ? static_cast<u32>(left) : chunk_length, offset};
}

}  // namespace detail

// So that a column may be of a type with no portable name.
template <typename... Fields>
struct identity<detail::batch_item<Fields...>> {
  static constexpr const char* name = "cuvarargs::batch_item";
};

// Pointer columns are device arrays of the item's length; the others are one value for each item.
// Arrays may be the same array, but may not otherwise overlap if one is written.
template <typename... Columns>
class batch {
  using item = detail::item_of<Columns...>;

 public:
  // If it throws, the batch is as it was.
  [[gnu::always_inline]] void add(std::size_t length,
                                  typename detail::column<Columns>::stored... values) {
    (check<Columns>(length, values), ...);
    if (length > chunk_length || items_.size() == items_.capacity()) prepare_for(length);
    items_.emplace_back(values...,
                        static_cast<detail::u32>(std::min<std::size_t>(length, chunk_length)));
  }

  // Keeps the memory.
  void clear() {
    items_.clear();
    long_items_.clear();
    table_.forget();
  }

  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }

  // How many blocks a launch takes.
  std::size_t blocks() const { return size() + further_chunks(); }

  // What the kernel is given; valid until the batch changes. Any number of threads may ask at once.
  const list& table() const {
    const std::lock_guard lock{table_.mutex};
    if (table_.items != size()) {
      table_.forget();
      table_.serialized.clear();
      table_.serialized.push(items_, long_items_);
      table_.items = size();
    }
    return table_.serialized;
  }

 private:
  // With a list's limit on bytes, this keeps the blocks within a grid's 2^31.
  static constexpr detail::u64 max_further_chunks = 1U << 30;

  // A copy or a move of the batch starts without one.
  struct cached_table {
    cached_table() = default;
    cached_table(const cached_table& /*other*/) noexcept {}
    cached_table(cached_table&& other) noexcept { other.forget(); }
    cached_table& operator=(const cached_table& /*other*/) noexcept { return forget(), *this; }
    cached_table& operator=(cached_table&& other) noexcept {
      return other.forget(), forget(), *this;
    }
    ~cached_table() = default;

    void forget() { items = ~std::size_t{0}; }

    std::mutex mutex;
    list serialized;
    std::size_t items = ~std::size_t{0};
  };

  detail::u32 index() const { return static_cast<detail::u32>(size()); }

  detail::u64 further_chunks() const {
    if (long_items_.empty()) return 0;
    return long_items_.back().first_further_chunk + (long_items_.back().length - 1) / chunk_length;
  }

  // All of add that can fail.
  [[gnu::noinline]] void prepare_for(std::size_t length) {
    if (items_.size() == items_.capacity()) items_.reserve(2 * size() + 16);
    if (length <= chunk_length) return;
    const detail::u64 further = further_chunks() + (length - 1) / chunk_length;
    if (further > max_further_chunks) {
      detail::throw_fault(CUVARARGS_INVALID_ARGUMENT, index(), 0, 0,
                          "its length is negative, or takes the batch past 2^30 chunks");
    }
    long_items_.push_back({length, index(), static_cast<detail::u32>(further_chunks())});
  }

  template <typename Column, typename Stored>
  void check([[maybe_unused]] std::size_t length, [[maybe_unused]] const Stored& value) const {
    if constexpr (detail::column<Column>::is_array) {
      detail::require_data(index(), value, length, alignof(decltype(*value)));
    } else if constexpr (!std::is_pointer_v<Stored>) {
      static_assert(!detail::holds_host_address<Stored>(),
                    "cuvarargs: this column's type holds a host address");
    }
  }

  std::vector<item> items_;
  std::vector<detail::long_item> long_items_;
  mutable cached_table table_;
};

// A batch on the device, to be applied many times.
template <typename... Columns>
class resident_batch {
 public:
  resident_batch(resident table, const batch<Columns...>& source)
      : table_(std::move(table)), size_(source.size()), blocks_(source.blocks()) {}

  std::size_t size() const { return size_; }
  std::size_t blocks() const { return blocks_; }
  const resident& table() const { return table_; }

 private:
  resident table_;
  std::size_t size_;
  std::size_t blocks_;
};

template <typename... Columns>
static resident_batch<Columns...> upload(const batch<Columns...>& tensors,
                                         cudaStream_t stream = nullptr) {
  return {cuvarargs::upload(tensors.table(), stream), tensors};
}

}  // namespace cuvarargs
