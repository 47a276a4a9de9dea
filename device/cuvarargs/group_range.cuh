#pragma once

#include <cuvarargs/detail/codec.cuh>

namespace cuvarargs {

class varargs_reader;

namespace detail {

// What one group is handed out as. reader.cuh adds the tuple, for several types.
template <typename Types>
struct group_of {
  static_assert(never<Types>,
                "cuvarargs: include <cuvarargs/reader.cuh> to read groups as tuples, or use "
                "for_each");
};
template <typename T>
struct group_of<types<T>> {
  CUVARARGS_INLINE T operator()(const T& value) const { return value; }
};

template <typename Range>
class index_iterator {
 public:
  CUVARARGS_INLINE index_iterator(const Range& range, u32 index) : range_(range), index_(index) {}

  CUVARARGS_INLINE auto operator*() const { return range_.unchecked(index_); }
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
  CUVARARGS_INLINE auto operator[](detail::size_t group) const {
    if (group >= size_) list_.fail(first_, {CUVARARGS_OUT_OF_RANGE, size_, group}, "group");
    return unchecked(static_cast<u32>(group));
  }

 private:
  friend class varargs_reader;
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

  CUVARARGS_INLINE group_range(const detail::source& list, detail::cursor at)
      : list_(list), first_(at.index), size_((list.header.count - at.index) / width) {
    const u32 remaining = list.header.count - first_;
    if (remaining % width != 0) list.fail(first_, {CUVARARGS_INCOMPLETE_GROUP, width, remaining});
    if (remaining == 0) return;
    check_first_group(at, members{});
    const u32 horizon = list.group_horizon(first_, width);
    CUVARARGS_UNROLL(1)
    while (at.index < horizon) (check<Ts>(at), ...);
  }

  template <typename T>
  CUVARARGS_INLINE u32 check(detail::cursor& at) const {
    const detail::located found = list_.locate(at);
    detail::require_type<T>(list_, at.index, found.type);
    list_.advance(at);
    return found.offset;
  }

  template <typename T, u32 Member>
  CUVARARGS_INLINE void check_first(detail::cursor& at) {
    const u32 offset = check<T>(at);
    constexpr u32 own_lane = lane(Member);
    if constexpr (lane_bytes(Member, Member) == 0) lane_starts_[own_lane] = offset;
  }

  template <detail::size_t... Members>
  CUVARARGS_INLINE void check_first_group(detail::cursor& at,
                                          detail::indices<Members...> /*members*/) {
    (check_first<Ts, Members>(at), ...);
  }

  template <typename T, u32 Member>
  CUVARARGS_INLINE T member(u32 group) const {
    constexpr u32 own_lane = lane(Member);
    constexpr detail::u64 stride = lane_bytes(Member, width);
    constexpr u32 within = lane_bytes(Member, Member);
    const detail::u8* first = list_.base + lane_starts_[own_lane] + within;
    return detail::decode<T>({list_, first_ + group * width + Member, first + group * stride});
  }

  CUVARARGS_ANY_CALLER
  template <typename Function, detail::size_t... Members>
  CUVARARGS_INLINE auto invoke(Function&& function, u32 group,
                               detail::indices<Members...> /*members*/) const {
    return function(member<Ts, Members>(group)...);
  }

  CUVARARGS_INLINE auto unchecked(u32 group) const {
    return invoke(detail::group_of<detail::types<Ts...>>{}, group, members{});
  }

  template <typename Function>
  CUVARARGS_INLINE void for_each(Function& function) const {
    for (u32 group = 0; group < size_; ++group) invoke(function, group, members{});
  }

  detail::source list_;
  u32 first_;
  u32 size_;
  u32 lane_starts_[detail::lane_count] = {};
};

}  // namespace cuvarargs
