#pragma once

#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/reader/codec.cuh>

namespace cuvarargs {

class varargs_reader;

namespace detail {

template <bool NeverSpills, typename Head, typename... Group>
struct declaration;

// What one group is handed out as. reader.cuh adds the tuple, for several types.
template <typename Types>
struct group_of {
  static_assert(never<Types>,
                "cuvarargs: include <cuvarargs/reader.cuh> to read groups as tuples, or use "
                "for_each");
};
template <typename T>
struct group_of<types<T>> {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a reference is one into the list
  CUVARARGS_INLINE result<T> operator()(result<T> value) const { return value; }
};

template <typename Range>
class index_iterator {
 public:
  CUVARARGS_INLINE index_iterator(const Range& range, u32 index) : range_(range), index_(index) {}

  CUVARARGS_INLINE decltype(auto) operator*() const { return range_.unchecked(index_); }
  CUVARARGS_INLINE index_iterator& operator++() {
    ++index_;
    return *this;
  }
  CUVARARGS_INLINE bool operator==(const index_iterator& other) const {
    return index_ == other.index_;
  }
  CUVARARGS_INLINE bool operator!=(const index_iterator& other) const { return !(*this == other); }

 private:
  Range range_;
  u32 index_;
};

}  // namespace detail

// The arguments that remain, in groups of Ts. Their types were checked when it was made.
template <typename... Ts>
class group_range {
  static_assert(sizeof...(Ts) > 0, "cuvarargs: name the group's types, as in rest<float, int>()");

 public:
  using iterator = detail::index_iterator<group_range>;

  CUVARARGS_INLINE detail::size_t size() const { return size_; }
  CUVARARGS_INLINE bool empty() const { return size_ == 0; }
  CUVARARGS_INLINE iterator begin() const { return {*this, 0}; }
  CUVARARGS_INLINE iterator end() const { return {*this, size_}; }

  // The one T, or a cuda::std::tuple<Ts...>.
  CUVARARGS_INLINE decltype(auto) operator[](detail::size_t group) const {
    if (detail::rarely(group >= size_))
      list_.fail(first_, {CUVARARGS_OUT_OF_RANGE, size_, group}, "group");
    return unchecked(static_cast<u32>(group));
  }

 private:
  friend class varargs_reader;
  template <bool, typename, typename...>
  friend struct detail::declaration;
  friend iterator;
  using u32 = detail::u32;
  using members = detail::indices_below<sizeof...(Ts)>;
  static constexpr u32 width = sizeof...(Ts);

  // The bytes that the group's first `count` members put in the lane of `member`.
  CUVARARGS_HOST_DEVICE static constexpr u32 lane_bytes(u32 member, u32 count) {
    const u32 sizes[] = {detail::value_size(detail::codec<Ts>::type)...};
    u32 total = 0;
    for (u32 other = 0; other < count; ++other) {
      if (detail::lane_of(sizes[other]) == detail::lane_of(sizes[member])) total += sizes[other];
    }
    return total;
  }
  CUVARARGS_HOST_DEVICE static constexpr u32 lane(u32 member) {
    const u32 sizes[] = {detail::value_size(detail::codec<Ts>::type)...};
    return detail::lane_of(sizes[member]);
  }

  // Of the group's first `period` members.
  CUVARARGS_HOST_DEVICE static constexpr detail::group_summary summary(u32 period) {
    const detail::u64 wanted[] = {detail::codec<Ts>::type...};
    detail::group_summary first;
    for (u32 member = 0; member < period; ++member) first.add(wanted[member]);
    return first;
  }
  CUVARARGS_HOST_DEVICE static constexpr bool is_uniform() {
    const detail::u64 wanted[] = {detail::codec<Ts>::type...};
    bool same = true;
    for (const detail::u64 each : wanted) same = same && each == wanted[0];
    return same;
  }

  // Unchecked: the reader goes on to is_summarized, and failing that to check.
  CUVARARGS_INLINE group_range(const detail::source& list, u32 first, bool is_inspected = false)
      : list_(list),
        first_(first),
        size_((list.header.count - first) / width),
        is_inspected_(is_inspected) {
    list_.load_generically();
  }

  // The same groups, read through `bytes` alone.
  CUVARARGS_INLINE group_range through(const detail::u8* bytes) const {
    return {list_.with({bytes, list_.header}), first_, is_inspected_};
  }

  // Whether the header alone shows that the arguments are such groups.
  CUVARARGS_INLINE bool is_summarized() const {
    constexpr u32 period = is_uniform() ? 1 : width;
    constexpr detail::group_summary wanted = summary(period <= CUVARARGS_MAX_PERIOD ? period : 0);
    if (wanted.size == 0) return false;
    const cuvarargs_header& header = list_.header;
    // One branch for all four.
    return static_cast<bool>(
        (header.group_hash == wanted.hash) & ((header.group_const & ~wanted.const_members) == 0) &
        (header.entry_count <= first_ + period) & ((header.count - first_) % width == 0));
  }

  struct accepts {
    CUVARARGS_INLINE bool operator()(u32 member, detail::u64 type) const {
      u32 each = 0;
      bool found = false;
      ((found |= static_cast<int>(each++ == member) &
                 detail::matches(type, detail::codec<Ts>::type, detail::mask_for<Ts>)),
       ...);
      return found;
    }
  };

  // Of the arguments from `from` on.
  CUVARARGS_INLINE static detail::verdict check(const detail::list_view& list,
                                                detail::cursor from) {
    detail::verdict made = detail::check_version(list);
    if (made.why.status != CUVARARGS_OK) return made;
    const u32 first = from.index;
    const u32 remaining = list.header.count - first;
    if (remaining % width != 0) return {first, {CUVARARGS_INCOMPLETE_GROUP, width, remaining}};
    const detail::misfit found = list.first_misfit(from, width, accepts{});
    if (found.type == 0) return made;
    u32 member = 0;
    ((made = member++ == (found.index - first) % width
                 ? detail::wrong_type<Ts>(found.index, found.type)
                 : made),
     ...);
    return made;
  }

  // Its registers and code would otherwise slow the kernels that never need it.
  CUVARARGS_HOST_DEVICE __attribute__((noinline)) static detail::verdict check_out_of_line(
      const detail::u8* bytes, detail::cursor from) {
    return check(detail::list_view::of(bytes), from);
  }

  // The groups end where each lane does.
  template <typename T, u32 Member>
  CUVARARGS_INLINE detail::result<T> member(u32 group) const {
    constexpr u32 own_lane = lane(Member);
    constexpr u32 stride = lane_bytes(Member, width);
    constexpr u32 within = lane_bytes(Member, Member);
    const detail::size_t start = list_.header.lane_ends[own_lane] - size_ * stride;
    return detail::decode<T>({list_, first_ + group * width + Member,
                              start + within + detail::size_t{group} * stride, is_inspected_});
  }

  CUVARARGS_ANY_CALLER
  template <typename Function, detail::size_t... Members>
  CUVARARGS_INLINE decltype(auto) invoke(Function&& function, u32 group,
                                         detail::indices<Members...> /*members*/) const {
    return function(member<Ts, Members>(group)...);
  }

  CUVARARGS_INLINE decltype(auto) unchecked(u32 group) const {
    return invoke(detail::group_of<detail::types<Ts...>>{}, group, members{});
  }

  // Each member's place and type is a constant only if the loop is unrolled whole.
  template <typename Function>
  CUVARARGS_INLINE void for_each_known(Function& function) const {
    CUVARARGS_UNROLL()
    for (u32 group = 0; group < size_; ++group) invoke(function, group, members{});
  }

  // `twin` is the list again, through another cache. With no `Unrolling` the compiler chooses.
  template <u32 Unrolling = 0, typename Function>
  CUVARARGS_INLINE void for_each(Function& function,
                                 [[maybe_unused]] const detail::u8* twin = nullptr) const {
    if constexpr (width == 1 && lane_bytes(0, 1) == 4 && (__is_trivially_copyable(Ts) && ...)) {
      if (twin != nullptr && detail::grid_width() >= tuning::blocks_that_fill_a_gpu) {
        for_each_word<Ts...>(function, twin);
      } else {
        for_each_word<Ts...>(function, list_.base);
      }
    } else if constexpr (Unrolling != 0) {
      const int whole = static_cast<int>(size_ / Unrolling * Unrolling);
      CUVARARGS_UNROLL(Unrolling)
      for (int group = 0; group < whole; ++group)
        invoke(function, static_cast<u32>(group), members{});
      // One at a time, the rest of a short list would wait for each load in turn.
      CUVARARGS_UNROLL((Unrolling / 2))
      for (int group = whole; group < static_cast<int>(size_); ++group)
        invoke(function, static_cast<u32>(group), members{});
    } else {
      for (int group = 0; group < static_cast<int>(size_); ++group)
        invoke(function, static_cast<u32>(group), members{});
    }
  }

  // Loads limit a loop over 4-byte values. So each fetches two, and they take turns with `twin`.
  CUVARARGS_ANY_CALLER
  template <typename T, typename Function>
  CUVARARGS_INLINE void for_each_word(Function& function, const detail::u8* twin) const {
    CUVARARGS_UNROLL(1)
    for (u32 index = 0; index < size_ % 4; ++index) function(member<T, 0>(index));
    const detail::size_t start = list_.header.lane_ends[detail::word_lane] - size_ / 4 * 16;
    CUVARARGS_UNROLL(4)
    for (int index = 0; index < static_cast<int>(size_ / 4); ++index) {
      const detail::size_t offset = start + detail::size_t{16} * index;
      list_.require_unchanged();
      const auto low = list_.fetch<detail::u64>(offset);
      const auto high = detail::load<detail::u64>(twin + offset + 8);
      function(__builtin_bit_cast(T, static_cast<u32>(low)));
      function(__builtin_bit_cast(T, static_cast<u32>(low >> 32)));
      function(__builtin_bit_cast(T, static_cast<u32>(high)));
      function(__builtin_bit_cast(T, static_cast<u32>(high >> 32)));
    }
  }

  detail::source list_;
  u32 first_;
  u32 size_;
  bool is_inspected_;
};

}  // namespace cuvarargs
