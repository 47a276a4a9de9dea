// How each type is read. A codec<T> has
//   type      what a read of T asks for; accepting_mask gives what it accepts
//   demands   a hash of that and of all that `inspect` asks for
//   element   the C++ type to name in a message
//   inspect   finds a problem that the type alone cannot rule out, if it `inspects`
//   decode    makes the T
#pragma once

#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/strided.hpp>
#include <cuvarargs/format/varargs.hpp>
#include <cuvarargs/reader/fault.cuh>

namespace cuvarargs::detail {

struct argument {
  source list;
  u32 index;
  size_t offset;
  bool is_inspected = false;  // by the host, as the type that is read

  CUVARARGS_INLINE u64 type() const { return list.locate(list.seek(index)).type; }

  CUVARARGS_INLINE elements referred() const {
    list.require_unchanged();
    return list.elements_at(offset);
  }
};

template <u64 Type, typename Element = void>
struct codec_base {
  static constexpr u64 type = Type;
  static constexpr u64 demands = Type;
  using element = Element;
  static constexpr bool inspects = false;
  CUVARARGS_INLINE static problem inspect(const argument& /*argument*/) { return {}; }
};

template <typename T, size_t Rank, u64 Layout>
using view_codec = codec_base<view_type(type_of<T>, is_const<T>, Rank, Layout), T>;

// Bytes from outside may not say that their list needs more than the usual alignment.
template <typename T>
CUVARARGS_INLINE T* data_of(const elements& view, [[maybe_unused]] const source& list,
                            [[maybe_unused]] u32 index) {
  if constexpr (alignof(T) > 16) {
    const auto address = reinterpret_cast<u64>(view.data());
    if (rarely(view.in_list() && address % alignof(T) != 0)) {
      list.fail(index, {CUVARARGS_MISALIGNED, alignof(T), address}, "address");
    }
  }
  return reinterpret_cast<T*>(view.data());
}

template <typename T>
struct value_codec : codec_base<type_of<T>, T> {
  static_assert(is_its_bytes<T>(),
                "cuvarargs: a list holds no such type. Read a vector or an array as "
                "cuda::std::span<const T>, and a string as cuvarargs::text");
  static_assert(!is_named<T>("cuda::std::span") && !is_named<T>("cuda::std::mdspan"),
                "cuvarargs: include <cuvarargs/reader.cuh> to read a span, or an mdspan with the "
                "default accessor");
  static_assert(!is_named<T>("std::span") && !is_named<T>("std::basic_string_view"),
                "cuvarargs: read an array as cuda::std::span<const T>, and a string as "
                "cuvarargs::text");
  CUVARARGS_INLINE static T decode(const argument& from) { return from.list.fetch<T>(from.offset); }
};

template <typename T>
struct tensor_map_codec : view_codec<const T, 0, 0> {
  CUVARARGS_INLINE static const T& decode(const argument& from) {
    return *data_of<const T>(from.referred(), from.list, from.index);
  }
};

template <typename T>
inline constexpr bool is_read_in_place = is_named<bare<T>>("CUtensorMap_st");

// What a read of T gives.
template <typename T>
using result = choose<is_read_in_place<T>, const T&, T>;

template <typename T>
struct codec : choose<is_read_in_place<T>, tensor_map_codec<T>, value_codec<T>> {};

template <typename T>
struct codec<const T> : codec<T> {};

template <typename T>
struct codec<T&> : codec<T> {
  static_assert(never<T>, "cuvarargs: a list gives values, not references. Leave out the &");
};

template <typename First, typename... Others>
struct codec<once<First, Others...>> : codec_base<void_type> {
  static_assert(never<First>,
                "cuvarargs: once<...> comes first in a varargs' types, and only there");
};

template <>
struct codec<text> : codec_base<CUVARARGS_FORM_TEXT> {
  CUVARARGS_INLINE static text decode(const argument& from) {
    const elements characters = from.referred();
    return {reinterpret_cast<const char*>(from.list.base + characters.reference.data),
            characters.length()};
  }
};

template <typename T, size_t Rank>
struct codec<strided<T, Rank>> : view_codec<T, Rank, 0> {
  CUVARARGS_INLINE static strided<T, Rank> decode(const argument& from) {
    const elements view = from.referred();
    strided<T, Rank> made{data_of<T>(view, from.list, from.index), {}, {}};
    for (u32 dimension = 0; dimension < Rank; ++dimension) {
      made.extents[dimension] = view.extent(dimension);
      made.byte_strides[dimension] = view.byte_stride(dimension, Rank, sizeof(T));
    }
    return made;
  }
};

template <typename T>
inline constexpr u64 mask_for = accepting_mask(codec<T>::type);

template <typename T>
CUVARARGS_INLINE text spelling_of() {
  constexpr size_t length = text{cuvarargs_spelled<T>()}.size();
  return {cuvarargs_spelled<T>(), length};
}

// The library can word every type but a struct by itself.
template <typename T>
CUVARARGS_INLINE text struct_spelling() {
  if constexpr (is_struct(codec<T>::type)) {
    return spelling_of<typename innermost_of<bare<typename codec<T>::element>>::type>();
  } else {
    return {nullptr, 0};
  }
}

template <typename T>
CUVARARGS_INLINE verdict wrong_type(u32 index, u64 found) {
  return {index, {CUVARARGS_TYPE_MISMATCH, codec<T>::type, found}, struct_spelling<T>()};
}

template <typename T>
CUVARARGS_INLINE void require_type(const source& list, u32 index, u64 found) {
  if (rarely(!matches(found, codec<T>::type, mask_for<T>)))
    list.require(wrong_type<T>(index, found));
}

template <typename T>
CUVARARGS_INLINE bool reads_as(const argument& from, u64 found) {
  return matches(found, codec<T>::type, mask_for<T>) &&
         codec<T>::inspect(from).status == CUVARARGS_OK;
}

template <typename T>
CUVARARGS_INLINE void require_sound(const argument& from) {
  const problem why = codec<T>::inspect(from);
  if (rarely(why.status != CUVARARGS_OK)) from.list.fail(from.index, why);
}

// For an argument whose type has been checked.
template <typename T>
CUVARARGS_INLINE result<T> decode(const argument& from) {
  from.list.require_unchanged();
  if (!from.is_inspected) require_sound<T>(from);
  return codec<T>::decode(from);
}

template <typename T>
CUVARARGS_INLINE result<T> read(const source& list, u32 index, located found) {
  require_type<T>(list, index, found.type);
  return decode<T>({list, index, found.offset});
}

}  // namespace cuvarargs::detail
