// Lists that device code makes.
#pragma once

#include <cuvarargs/format/identity.hpp>

namespace cuvarargs {

// A few scalars and pointers, for a varargs_reader to read. It holds no address of its own, so it
// may be copied, or be a child kernel's parameter. Its layout is fixed at compile time: it has the
// format's header and lanes and an entry for each argument, and never reaches the host.
template <typename... Ts>
class alignas(16) small_list {
  static_assert(
      ((!detail::is_struct(type_of<Ts>) || detail::is_pointer(type_of<Ts>) || __is_enum(Ts)) &&
       ...),
      "cuvarargs: make_list takes numbers, enums and pointers. Pass a pointer to anything else");

 public:
  CUVARARGS_INLINE explicit small_list(const Ts&... values) {
    constexpr layout known;
    header_ = known.header;
    store(detail::indices_below<count>{}, values...);
  }

 private:
  using u32 = detail::u32;
  static constexpr u32 count = sizeof...(Ts);
  static constexpr u32 values_offset =
      sizeof(cuvarargs_header) + sizeof(cuvarargs_entry) * (count + 1);

  struct layout {
    cuvarargs_header header{CUVARARGS_MAGIC,
                            CUVARARGS_FORMAT_VERSION,
                            count,
                            values_offset,
                            sizeof(cuvarargs_header),
                            count,
                            count == 0 ? 0 : 1,
                            0,
                            0,
                            0,
                            sizeof(cuvarargs_header) + sizeof(cuvarargs_entry) * count,
                            0,
                            0,
                            0,
                            {}};
    u32 offsets[count + 1] = {};

    CUVARARGS_HOST_DEVICE constexpr layout() {
      const u32 sizes[] = {sizeof(Ts)..., 0};
      for (u32 lane = 0; lane < detail::lane_count; ++lane) {
        u32 total = 0;
        for (u32 index = 0; index != count; ++index)
          total += detail::lane_of(sizes[index]) == lane ? sizes[index] : 0;
        if (lane == detail::word_lane) header.bytes += total % 8;
        for (u32 index = 0; index != count; ++index) {
          if (detail::lane_of(sizes[index]) != lane) continue;
          offsets[index] = header.bytes;
          header.bytes += sizes[index];
        }
        header.lane_ends[lane] = header.bytes;
      }
      // Where all are of one type, the header says so, and rest and for_each need no scan.
      const detail::u64 types[] = {type_of<Ts>..., 0};
      bool is_uniform = count != 0;
      for (u32 index = 0; index != count; ++index)
        is_uniform = is_uniform && types[index] == types[0];
      if (!is_uniform) return;
      detail::group_summary group;
      group.add(types[0]);
      header.entry_count = 1;
      header.names_offset = sizeof(cuvarargs_header) + sizeof(cuvarargs_entry);
      header.group_hash = group.hash;
      header.group_const = group.const_members;
    }
  };

  template <detail::size_t... Indices>
  CUVARARGS_INLINE void store(detail::indices<Indices...> /*indices*/, const Ts&... values) {
    (store_one<Indices>(values), ...);
  }

  template <u32 Index, typename T>
  CUVARARGS_INLINE void store_one(const T& value) {
    constexpr u32 offset = layout{}.offsets[Index];
    entries_[Index] = {type_of<T>, offset, sizeof(T)};
    *reinterpret_cast<T*>(values_ + (offset - values_offset)) = value;
  }

  cuvarargs_header header_;
  cuvarargs_entry entries_[count + 1];
  detail::u8 values_[(4 + ... + sizeof(Ts))];
};

template <typename... Ts>
CUVARARGS_INLINE small_list<Ts...> make_list(Ts... values) {
  return small_list<Ts...>{values...};
}

}  // namespace cuvarargs
