// One thread's share of a column, as its functor gets it.
#pragma once

#include <cuvarargs/batch/parts.cuh>

namespace cuvarargs::detail {

template <typename To, typename From>
__device__ To to_nearest(const From& value) {
  if constexpr (cuda::std::is_integral_v<To> && !cuda::std::is_same_v<To, bool> &&
                !cuda::std::is_integral_v<From>) {
    return static_cast<To>(rint(static_cast<choose<sizeof(From) <= 4, float, double>>(value)));
  } else {
    return static_cast<To>(value);
  }
}

// What the functor gets for an array's element.
template <typename Column, typename T>
__device__ decltype(auto) argument_for([[maybe_unused]] const part<Column>& array, T* element) {
  if constexpr (column<Column>::is_optional) {
    return array.is_present() ? element : nullptr;
  } else {
    return *element;
  }
}

// The same for a copy in a register, before call_on_copies has made a pointer of it.
template <typename T>
struct maybe {
  T* element;
  bool is_present;
};
template <typename Column, typename T>
__device__ decltype(auto) copy_for([[maybe_unused]] const part<Column>& array, T* element) {
  if constexpr (column<Column>::is_optional) {
    return maybe<T>{element, array.is_present()};
  } else {
    return *element;
  }
}

// A choice between a pointer and null would put the copy in memory, so this has a call for each,
// for the first few. Each step moves one argument to the end.
template <u32 Left, u32 Branches = 3>
struct call_on_copies {
  template <typename Function, typename First, typename... Others>
  __device__ static void call(Function& function, First&& first, Others&&... others) {
    if constexpr (Left == 0) {
      function(first, others...);
    } else {
      step(function, first, others...);
    }
  }

  template <typename Function, typename First, typename... Others>
  __device__ static void step(Function& function, First& first, Others&... others) {
    call_on_copies<Left - 1, Branches>::call(function, others..., first);
  }
  template <typename Function, typename T, typename... Others>
  __device__ static void step(Function& function, maybe<T>& first, Others&... others) {
    using next = call_on_copies<Left - 1, Branches == 0 ? 0 : Branches - 1>;
    T* none = nullptr;
    if constexpr (Branches == 0) {
      next::call(function, others..., first.is_present ? first.element : none);
    } else {
      first.is_present ? next::call(function, others..., first.element)
                       : next::call(function, others..., none);
    }
  }
};

// One element, where it lies. Only that of a mixed column's later types is a copy.
template <typename Column, typename Place, cuvarargs_column_kind Kind = column<Column>::kind>
struct in_memory {
  const part<Column>& own;
  Place place;

  __device__ decltype(auto) argument() const {
    if constexpr (Kind == CUVARARGS_INDEX_COLUMN) {
      return static_cast<size_t>(own.first + index_at(place));
    } else {
      return (own.value);
    }
  }
  template <typename... Others>
  __device__ void share(Others&... /*others*/) {}
  __device__ void store() const {}
};

template <typename Column, typename Place>
struct in_memory<Column, Place, CUVARARGS_ARRAY_COLUMN> {
  using element = typename column<Column>::element;
  static constexpr bool is_mixed = column<Column>::is_mixed;

  __device__ in_memory(const part<Column>& array, Place at)
      : own(array), place(at), seen(at_place<bare<element>>(array.data, at)) {
    if constexpr (is_mixed) {
      if (own.kind == 0) return;
      own.with_type([&](auto type) {
        copy = to_nearest<bare<element>>(*at_place<typename decltype(type)::type>(own.data, place));
      });
      seen = &copy;
    }
  }

  __device__ decltype(auto) argument() const {
    return argument_for(own, static_cast<element*>(seen));
  }

  // Columns that are the same array see each other's writes.
  template <typename... Others>
  __device__ void share([[maybe_unused]] Others&... others) {
    if constexpr (is_mixed) (share_with(others, 0), ...);
  }

  __device__ void store() const {
    if constexpr (is_mixed && column<Column>::is_written) {
      if (own.kind == 0) return;
      own.with_type([&](auto type) {
        using stored = typename decltype(type)::type;
        *at_place<stored>(own.data, place) = to_nearest<stored>(*seen);
      });
    }
  }

  template <typename Other, typename = cuda::std::enable_if_t<
                                Other::is_mixed &&
                                cuda::std::is_same_v<const typename Other::element, const element>>>
  __device__ void share_with(Other& other, int /*preferred*/) {
    if (column<Column>::is_written && other.own.data == own.data && own.kind != 0 &&
        other.own.kind != 0)
      other.seen = seen;
  }
  template <typename Other>
  __device__ void share_with(Other& /*other*/, long /*otherwise*/) {}

  const part<Column>& own;
  Place place;
  bare<element>* seen;
  choose<is_mixed, bare<element>, char> copy{};
};

// `Depth` packets of `Width` elements each, if it is an array.
template <typename Column, u32 Width, u32 Depth, cuvarargs_column_kind = column<Column>::kind,
          bool = column<Column>::is_mixed>
struct registers {
  const part<Column>& own;

  template <typename Place>
  __device__ void load(u32 /*slot*/, Place /*place*/) {}
  __device__ void open(u32 /*slot*/) {}
  __device__ const auto& argument(u32 /*slot*/, u32 /*lane*/) const { return own.value; }
  template <typename Place>
  __device__ void store(u32 /*slot*/, Place /*place*/) const {}
};

template <typename Column, u32 Width, u32 Depth>
struct registers<Column, Width, Depth, CUVARARGS_INDEX_COLUMN, false> {
  __device__ explicit registers(const part<Column>& of_chunk) : first(of_chunk.first) {}

  template <typename Place>
  __device__ void load(u32 slot, Place place) {
    packets[slot] = index_at(place);
  }
  __device__ void open(u32 /*slot*/) {}
  __device__ size_t argument(u32 slot, u32 lane) const {
    return first + packets[slot] * Width + lane;
  }
  template <typename Place>
  __device__ void store(u32 /*slot*/, Place /*place*/) const {}

  size_t first;
  u64 packets[Depth];
};

template <typename T, u32 Width>
struct alignas(Width == 1               ? alignof(T)
               : Width * sizeof(T) < 16 ? Width * sizeof(T)
                                        : 16) packet {
  T lanes[Width];
};

template <typename Column, u32 Width, u32 Depth>
struct registers<Column, Width, Depth, CUVARARGS_ARRAY_COLUMN, false> {
  using element = typename column<Column>::element;
  using whole = packet<bare<element>, Width>;

  __device__ explicit registers(const part<Column>& array) : own(array) {}

  template <typename Place>
  __device__ void load(u32 slot, Place place) {
    if (own.is_present()) slots[slot] = *at_place<whole>(own.data, place);
  }
  __device__ void open(u32 /*slot*/) {}
  __device__ decltype(auto) argument(u32 slot, u32 lane) {
    return copy_for(own, static_cast<element*>(&slots[slot].lanes[lane]));
  }
  template <typename Place>
  __device__ void store([[maybe_unused]] u32 slot, [[maybe_unused]] Place place) const {
    if constexpr (column<Column>::is_written) {
      if (own.is_present()) *at_place<whole>(own.data, place) = slots[slot];
    }
  }

  const part<Column>& own;
  whole slots[Depth];
};

// It loads plain words and converts them later, as converting would wait for each load in turn.
template <typename Column, u32 Width, u32 Depth>
struct registers<Column, Width, Depth, CUVARARGS_ARRAY_COLUMN, true> {
  using element = typename column<Column>::element;
  template <typename T, u32 Bytes = Width * sizeof(T),
            typename Word =
                choose<Width == 1 && alignof(T) < 4, choose<alignof(T) == 1, u8, unsigned short>,
                       choose<Bytes % 4 == 0, u32, unsigned short>>>
  struct alignas(alignof(packet<T, Width>)) words_of {
    static constexpr u32 count = Bytes / sizeof(Word);
    Word each[count];
  };

  __device__ explicit registers(const part<Column>& array) : own(array) {}

  template <typename Place>
  __device__ void load(u32 slot, Place place) {
    if (!own.is_present()) return;
    own.with_type([&](auto type) {
      using words = words_of<typename decltype(type)::type>;
      static_assert(words::count <= most_words, "cuvarargs: a mixed column's types are numbers");
      const words loaded = *at_place<words>(own.data, place);
      for (u32 word = 0; word < words::count; ++word) raw[slot][word] = loaded.each[word];
    });
  }

  __device__ void open(u32 slot) {
    own.with_type([&](auto type) {
      using stored = typename decltype(type)::type;
      words_of<stored> loaded;
      for (u32 word = 0; word < words_of<stored>::count; ++word)
        loaded.each[word] = raw[slot][word];
      packet<stored, Width> typed;
      memcpy(static_cast<void*>(&typed), &loaded, sizeof typed);
      for (u32 lane = 0; lane < Width; ++lane)
        lanes[lane] = to_nearest<bare<element>>(typed.lanes[lane]);
    });
  }

  __device__ decltype(auto) argument(u32 /*slot*/, u32 lane) {
    return copy_for(own, static_cast<element*>(&lanes[lane]));
  }

  template <typename Place>
  __device__ void store(u32 /*slot*/, [[maybe_unused]] Place place) const {
    if constexpr (column<Column>::is_written) {
      if (!own.is_present()) return;
      own.with_type([&](auto type) {
        using stored = typename decltype(type)::type;
        packet<stored, Width> typed;
        for (u32 lane = 0; lane < Width; ++lane)
          typed.lanes[lane] = to_nearest<stored>(lanes[lane]);
        words_of<stored> whole;
        memcpy(&whole, static_cast<const void*>(&typed), sizeof whole);
        *at_place<words_of<stored>>(own.data, place) = whole;
      });
    }
  }

  static constexpr u32 most_words = (Width * column<Column>::widest + 3) / 4;
  const part<Column>& own;
  u32 raw[Depth][most_words] = {};
  bare<element> lanes[Width];
};

}  // namespace cuvarargs::detail
