// What a varargs declares, as constants. Once a list is known to be that, a read of a declared type
// needs no check and no look-up.
#pragma once

#include <cuvarargs/reader/group_range.cuh>

namespace cuvarargs::detail {

// It lies `from_group` bytes after the start of its group's part of the lane. What comes once
// counts back from the first group.
struct declared_member {
  u64 type;
  u64 demands;
  int from_group;
  u32 stride;
};

template <bool NeverSpills, typename Head, typename... Group>
struct declaration;

template <bool NeverSpills, typename... Head, typename... Group>
struct declaration<NeverSpills, types<Head...>, Group...> {
  using head = types<Head...>;
  using group = types<Group...>;
  static constexpr bool never_spills = NeverSpills;
  static constexpr u32 once = sizeof...(Head);
  static constexpr u32 width = sizeof...(Group);
  static constexpr bool inspects =
      (codec<Head>::inspects || ...) || (codec<Group>::inspects || ...);

  // For format/described.hpp.
  template <template <u64...> class Numbers, u64 First>
  using then_types = Numbers<First, NeverSpills, once, codec<Head>::type..., codec<Group>::type...>;

  struct table {
    // The last matches no read.
    declared_member members[once + width + 1] = {
        {codec<Head>::type, codec<Head>::demands, 0, 0}...,
        {codec<Group>::type, codec<Group>::demands, 0, 0}...,
        {0, 0, 0, 0}};
    u64 checked = stamp_seed(once, NeverSpills);
    u64 demands = 0;

    CUVARARGS_HOST_DEVICE constexpr table() {
      for (u32 own = 0; own != once + width; ++own) {
        declared_member& member = members[own];
        checked = mix(checked, member.type);
        demands = inspects ? mix(demands, member.demands) : 0;
        for (u32 other = 0; other != once + width; ++other) {
          const u32 size = value_size(members[other].type);
          if (lane_of(size) != lane_of(value_size(member.type))) continue;
          const bool repeats = other + 1 > once;
          if (repeats) member.stride += size;
          if (repeats && other < own) member.from_group += static_cast<int>(size);
          if (!repeats && other >= own) member.from_group -= static_cast<int>(size);
        }
      }
    }
  };

  // For a list that the host has not stamped. Out of line, as few launches need it.
  CUVARARGS_HOST_DEVICE __attribute__((noinline)) static verdict check(const u8* bytes,
                                                                       u64 address) {
    if (NeverSpills && address != 0) return {0, {CUVARARGS_DOES_NOT_FIT}};
    const source list{list_view::of(bytes), 0};
    verdict made = check_version(list);
    cursor at;
    (check_next<Head>(list, at, made), ...);
    if (made.why.status != CUVARARGS_OK) return made;
    if constexpr (width != 0) {
      if (!group_range<Group...>{list, once}.is_summarized())
        return group_range<Group...>::check(list, at);
    } else if (list.header.count != once) {
      return {once, {CUVARARGS_COUNT_MISMATCH, once, list.header.count}};
    }
    return made;
  }

  template <typename T>
  CUVARARGS_INLINE static void check_next(const list_view& list, cursor& at, verdict& made) {
    if (made.why.status != CUVARARGS_OK) return;
    if (at.index == list.header.count) {
      made = {0, {CUVARARGS_OUT_OF_ARGUMENTS, at.index, at.index}};
    } else if (const u64 type = list.locate(at).type; !matches(type, codec<T>::type, mask_for<T>)) {
      made = wrong_type<T>(at.index, type);
    }
    list.advance(at);
  }
};

template <bool NeverSpills, typename... Group>
struct declared_by : declaration<NeverSpills, types<>, Group...> {};
template <bool NeverSpills, typename First, typename... Others, typename... Group>
struct declared_by<NeverSpills, once<First, Others...>, Group...>
    : declaration<NeverSpills, types<First, Others...>, Group...> {};

template <typename Parameter>
struct declaration_of;
template <size_t Bytes, typename... Group>
struct declaration_of<basic_varargs<Bytes, Group...>> : declared_by<false, Group...> {};
template <size_t Bytes, typename... Group>
struct declaration_of<inline_varargs<Bytes, Group...>> : declared_by<true, Group...> {};

// A reader's place in a declaration. Its member is a constant to the compiler wherever each turn of
// a loop reads whole groups, so the tests on it cost nothing.
class declared_place {
 public:
  declared_place() = default;

  // Checks the list, unless the envelope's stamp says that the host has.
  template <typename Declaration>
  CUVARARGS_INLINE static declared_place first_in(const source& list,
                                                  const cuvarargs_envelope& envelope) {
    const u64 stamp = envelope.header.group_hash;
    static constexpr typename Declaration::table known{};
    constexpr u64 checked = typename Declaration::table{}.checked;
    constexpr u64 inspected = inspected_stamp(checked, typename Declaration::table{}.demands);
    if (placed_later(stamp != inspected) && stamp != checked) {
      list.require(Declaration::check(list.base, envelope.address));
    }
    declared_place first;
    first.members_ = known.members;
    first.once_ = Declaration::once;
    first.width_ = Declaration::width;
    if constexpr (Declaration::width != 0)
      first.groups_ = (list.header.count - Declaration::once) / Declaration::width;
    first.is_inspected_ = Declaration::inspects && stamp == inspected;
    return first;
  }

  CUVARARGS_INLINE bool exists() const { return once_ + width_ != 0; }
  CUVARARGS_INLINE size_t remaining() const {
    return size_t{groups_ - lap_} * width_ + once_ - member_;
  }
  CUVARARGS_INLINE bool is_at_end() const { return member_ == once_ && lap_ == groups_; }

  // Whether the next argument, if there is one, has the type that a read of T asks for.
  template <typename T>
  CUVARARGS_INLINE bool holds() const {
    return exists() && members_[member_].type == codec<T>::type;
  }

  // Given that it holds one.
  template <typename T>
  CUVARARGS_INLINE argument next(source list, u32 index) const {
    if (member_ + 1 > once_) list.load_generically();
    const declared_member& own = members_[member_];
    constexpr u32 lane = lane_of(value_size(codec<T>::type));
    const size_t start = list.header.lane_ends[lane] - groups_ * own.stride;
    return {list, index, start + own.from_group + size_t{lap_} * own.stride,
            is_inspected_ && own.demands == codec<T>::demands};
  }

  // Whether all that remain are groups of Ts.
  template <typename... Ts>
  CUVARARGS_INLINE bool holds_groups() const {
    declared_place ahead = *this;
    return width_ != 0 && member_ + 1 > once_ && sizeof...(Ts) % width_ == 0 &&
           ((ahead.holds<Ts>() ? ahead.advance(), true : false) && ...) &&
           remaining() % sizeof...(Ts) == 0;
  }

  // Given that they are: whether the host has inspected them as such.
  template <typename... Ts>
  CUVARARGS_INLINE bool are_inspected() const {
    declared_place ahead = *this;
    return is_inspected_ &&
           ((members_[ahead.member_].demands == codec<Ts>::demands ? ahead.advance(),
             true                                                  : false) &&
            ...);
  }

  CUVARARGS_INLINE void advance() {
    if (!exists()) return;
    const bool wraps = ++member_ == once_ + width_ && width_ != 0;
    member_ = wraps ? once_ : member_;
    lap_ += wraps ? 1 : 0;
  }

  CUVARARGS_INLINE void seek(u32 index) {
    const bool repeats = width_ != 0 && index > once_;
    member_ = repeats ? once_ + (index - once_) % width_ : index;
    lap_ = repeats ? (index - once_) / width_ : 0;
  }

  CUVARARGS_INLINE void go_to_end() { member_ = once_, lap_ = groups_; }

 private:
  const declared_member* members_ = nullptr;
  u32 once_ = 0;
  u32 width_ = 0;
  u32 groups_ = 0;
  u32 member_ = 0;
  u32 lap_ = 0;
  bool is_inspected_ = false;
};

}  // namespace cuvarargs::detail
