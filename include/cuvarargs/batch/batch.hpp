// Any number of tensors, as a table for one launch. apply.cuh and transform_reduce.cuh run over it.
#pragma once

#include <cuvarargs/batch/dense_views.hpp>
#include <cuvarargs/batch/item_format.hpp>
#include <cuvarargs/launch/resident.hpp>
#include <cuvarargs/list/batch_table.hpp>

namespace cuvarargs {
namespace detail {

// Its fields are those of the columns that take a value.
template <size_t... Indices, typename... Stored, typename... Columns>
class typed_batch<batch_item<field<Indices, Stored>...>, Columns...> {
  using item = item_of<Columns...>;
  template <size_t Index>
  using column_at = column<std::tuple_element_t<Index, std::tuple<Columns...>>>;

 public:
  // Each `add` takes something for each column but element_index. If it throws, the batch is as it
  // was.

  // Arrays of `length` elements, end to end.
  [[gnu::always_inline]] void add(std::size_t length, Stored... values) {
    (check_stored<Indices>(length, values), ...);
    const u32 ending = ending_for(length);
    u8* place = table_.add(length, sizeof(item));
    if constexpr (alignof(item) <= 16) {
      ::new (place) item{values..., ending};
    } else {
      const item made{values..., ending};
      std::memcpy(place, static_cast<const void*>(&made), sizeof made);
    }
  }

  // Views of device memory, of one shape and any strides: whatever a list holds as a view. Elements
  // pair up by their indices. An optional_column takes nullptr or an empty optional too.
  template <typename... Views, typename = std::enable_if_t<sizeof...(Views) == sizeof...(Stored)>>
  void add(Views&&... views) {
    if constexpr ((may_be_dense<column_at<Indices>, Views>() && ...)) {
      dense_views found;
      const std::tuple<Stored...> values{found.take<column_at<Indices>>(views)...};
      if (found.agree())
        return std::apply([&](auto&... each) { add(found.length(), each...); }, values);
    }
    add_any(std::forward<Views>(views)...);
  }

  // Keeps the memory.
  void clear() { table_.clear(); }

  std::size_t size() const { return table_.items().size(); }
  bool empty() const { return size() == 0; }

  // How many blocks cover it.
  std::size_t blocks() const { return all().blocks(); }
  item_range all() const { return table_.items().all(); }
  const batch_table& on_host() const { return table_; }

  // What the kernel is given; valid until the batch changes. Any number of threads may ask at once.
  const list& table() const { return table_.update(lists_.table.serializer_), lists_.table; }

  // For apply, and likewise. The table is for a plan with several launches.
  const launch_plan& plan() const { return table_.plan(lists_.reordered.serializer_); }
  const list& reordered_table() const { return lists_.reordered; }

 private:
  // Made when asked for. A copy or a move of the batch starts without them.
  struct derived {
    derived() = default;
    derived(const derived& /*other*/) noexcept {}
    derived& operator=(const derived& /*other*/) noexcept { return *this; }
    ~derived() = default;

    list table;
    list reordered;
  };

  template <typename... Views>
  void add_any(Views&&... views) {
    serializer row;
    (push_column<Indices, Stored>(row, std::forward<Views>(views)), ...);
    table_.add(item_format<true, Columns...>(), row.seal());
  }

  template <size_t Index, typename Value>
  void check_stored([[maybe_unused]] size_t length, [[maybe_unused]] const Value& value) const {
    using own = column_at<Index>;
    if constexpr (own::is_array) {
      const array_start start = start_of(value);
      // The index takes a division, so it is worked out only for a refusal.
      if (start.address == nullptr ? !own::is_optional
                                   : reinterpret_cast<u64>(start.address) % start.alignment != 0)
        require_data(table_.items().size(), start.address, length, start.alignment);
    } else if constexpr (!std::is_pointer_v<Value>) {
      static_assert(!holds_host_address<Value>(),
                    "cuvarargs: this column's type holds a host address");
    }
  }

  template <size_t Index, typename Value, typename Given>
  void push_column(serializer& row, Given&& given) const {
    if constexpr (!column_at<Index>::is_array) {
      const Value value = std::forward<Given>(given);
      check_stored<Index>(0, value);
      row.push_value(CUVARARGS_BYTES(sizeof value), std::addressof(value), sizeof value);
    } else if constexpr (std::is_null_pointer_v<plain<Given>> ||
                         is_named<plain<Given>>("std::nullopt_t")) {
      push_argument(row, static_cast<void*>(nullptr));
    } else if constexpr (is_optional<plain<Given>>) {
      given ? push_column<Index, Value>(row, *std::forward<Given>(given))
            : push_column<Index, Value>(row, nullptr);
    } else {
      static_assert(!is_plain_value<Given>,
                    "cuvarargs: give a view for each array, such as a span; or the length first, "
                    "and then pointers");
      push_argument(row, std::forward<Given>(given));
    }
  }

  batch_table table_{item_format<false, Columns...>()};
  mutable derived lists_;
};

}  // namespace detail

// Pointer, mixed and optional columns are device arrays of the item's shape; the others are one
// value for each item. It has add(length, values...), add(views...), clear(), size() and empty().
// Threads may share a const one.
template <typename... Columns>
class batch : public detail::typed_batch<detail::item_of<Columns...>, Columns...> {};

// A batch on the device, to be applied many times.
template <typename... Columns>
class resident_batch {
 public:
  // `reordered` is for a plan with several launches.
  resident_batch(const batch<Columns...>& source, resident table, resident reordered)
      : table_(std::move(table)), reordered_(std::move(reordered)) {
    detail::allocating(0, [&] { on_host_ = source.on_host(), plan_ = source.plan(); });
  }

  std::size_t size() const { return all().items; }
  std::size_t blocks() const { return all().blocks(); }
  detail::item_range all() const { return plan_.all; }
  const detail::batch_table& on_host() const { return on_host_; }
  const resident& table() const { return table_; }
  const detail::launch_plan& plan() const { return plan_; }
  const resident& reordered_table() const { return reordered_; }

 private:
  resident table_;
  resident reordered_;
  detail::batch_table on_host_{detail::item_format<false, Columns...>()};
  detail::launch_plan plan_;
};

template <typename... Columns>
CUVARARGS_LOCAL resident_batch<Columns...> upload(const batch<Columns...>& tensors,
                                                  any_stream stream = {}) {
  const bool is_reordered = !tensors.plan().launches.empty();
  return {tensors, cuvarargs::upload(tensors.table(), stream),
          is_reordered ? cuvarargs::upload(tensors.reordered_table(), stream) : resident{}};
}

}  // namespace cuvarargs
