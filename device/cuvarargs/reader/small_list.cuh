// Lists that device code makes.
#pragma once

#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/list_view.hpp>

namespace cuvarargs {

class varargs_reader;

// A few scalars and pointers, for a varargs_reader to read. It holds their values alone, so it may
// be copied, or be a child kernel's parameter. The compiler knows its layout.
template <typename... Ts>
class alignas(16) small_list {
  static_assert(
      ((!detail::is_struct(type_of<Ts>) || detail::is_pointer(type_of<Ts>) || __is_enum(Ts)) &&
       ...),
      "cuvarargs: make_list takes numbers, enums and pointers. Pass a pointer to anything else");

 public:
  CUVARARGS_INLINE explicit small_list(const Ts&... values) {
    store(detail::indices_below<count>{}, values...);
  }

 private:
  friend class varargs_reader;
  using u32 = detail::u32;
  static constexpr u32 count = sizeof...(Ts);

  struct layout {
    detail::known_layout known{};
    cuvarargs_entry entries[count + 1] = {{type_of<Ts>, 0, 0}..., {0, 0, 0}};

    CUVARARGS_HOST_DEVICE constexpr layout() {
      cuvarargs_header& header = known.header;
      header.version = CUVARARGS_FORMAT_VERSION;
      header.count = header.entry_count = count;
      header.period = 1;
      header.entries_offset = sizeof known;
      for (u32 lane = 0; lane < detail::lane_count; ++lane) {
        for (cuvarargs_entry& entry : entries) {
          if (detail::lane_of(detail::value_size(entry.type)) != lane) continue;
          entry.offset = header.bytes;
          header.bytes += detail::value_size(entry.type);
        }
        header.lane_ends[lane] = header.bytes;
      }
    }
  };

  CUVARARGS_INLINE detail::list_view view() const {
    static constexpr layout own{};
    return detail::list_view::known(own.known, reinterpret_cast<const detail::u8*>(values_),
                                    nullptr);
  }

  template <detail::size_t... Indices>
  CUVARARGS_INLINE void store(detail::indices<Indices...> /*indices*/, const Ts&... values) {
    [[maybe_unused]] constexpr layout own{};
    ((*reinterpret_cast<Ts*>(reinterpret_cast<detail::u8*>(values_) + own.entries[Indices].offset) =
          values),
     ...);
  }

  u32 values_[(4 + ... + sizeof(Ts)) / 4];
};

template <typename... Ts>
CUVARARGS_INLINE small_list<Ts...> make_list(Ts... values) {
  return small_list<Ts...>{values...};
}

}  // namespace cuvarargs
