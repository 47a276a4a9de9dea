// A struct that goes into a list whole, and is read by its fields' names.
#pragma once

#include <cuvarargs/format/record.hpp>
#include <cuvarargs/reader/varargs_reader.cuh>

// At namespace scope, in the struct's own namespace or the global one, with 1 to 256 fields:
//   CUVARARGS_FIELDS(model, start, steps, rates);
#define CUVARARGS_FIELDS(Struct, ...)                                                     \
  [[maybe_unused]] CUVARARGS_HOST_DEVICE inline auto cuvarargs_fields(                    \
      ::cuvarargs_fields_of<Struct>) {                                                    \
    using cuvarargs_owner = Struct;                                                       \
    struct cuvarargs_as_read {                                                            \
      CUVARARGS_EACH(CUVARARGS_FIELD_MEMBER, __VA_ARGS__)                                 \
    };                                                                                    \
    struct cuvarargs_names {                                                              \
      CUVARARGS_HOST_DEVICE static void addresses(const cuvarargs_as_read& read,          \
                                                  const void** next){                     \
          CUVARARGS_EACH(CUVARARGS_FIELD_ADDRESS, __VA_ARGS__)}                           \
      CUVARARGS_HOST_DEVICE static constexpr const char* get() {                          \
        return CUVARARGS_EACH(CUVARARGS_FIELD_NAME, __VA_ARGS__);                         \
      }                                                                                   \
    };                                                                                    \
    return ::cuvarargs::detail::field_list<cuvarargs_as_read,                             \
                                           cuvarargs_names CUVARARGS_EACH(                \
                                               CUVARARGS_FIELD_POINTERS, __VA_ARGS__)>{}; \
  }                                                                                       \
  static_assert(true)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUVARARGS_FIELD_MEMBER(name) \
  ::cuvarargs::detail::result<::cuvarargs::detail::read_as<decltype(cuvarargs_owner::name)>> name;
#define CUVARARGS_FIELD_NAME(name) #name ","
#define CUVARARGS_FIELD_ADDRESS(name) *next++ = __builtin_addressof(read.name);
#define CUVARARGS_FIELD_POINTERS(name) , &cuvarargs_owner::name

// Gives action(item) for each item. A macro cannot call itself, so each step leaves the next one
// unexpanded, and each rescan takes one more. The () marks the end.
#define CUVARARGS_EACH(action, ...) \
  CUVARARGS_RESCAN_256(CUVARARGS_STEP(action, __VA_ARGS__, (), ()))
#define CUVARARGS_STEP(action, item, next, ...)                            \
  action(item) CUVARARGS_SECOND(CUVARARGS_AT_END next, CUVARARGS_LATER, ~) \
      CUVARARGS_NOTHING()()(action, next, __VA_ARGS__)
#define CUVARARGS_AT_END() ~, CUVARARGS_LATER_STOP
#define CUVARARGS_LATER() CUVARARGS_STEP
#define CUVARARGS_LATER_STOP() CUVARARGS_NOTHING
#define CUVARARGS_NOTHING(...)
#define CUVARARGS_SECOND(...) CUVARARGS_SECOND_OF(__VA_ARGS__)
#define CUVARARGS_SECOND_OF(first, second, ...) second
#define CUVARARGS_RESCAN(...) __VA_ARGS__
#define CUVARARGS_RESCAN_4(...) \
  CUVARARGS_RESCAN(CUVARARGS_RESCAN(CUVARARGS_RESCAN(CUVARARGS_RESCAN(__VA_ARGS__))))
#define CUVARARGS_RESCAN_16(...) \
  CUVARARGS_RESCAN_4(CUVARARGS_RESCAN_4(CUVARARGS_RESCAN_4(CUVARARGS_RESCAN_4(__VA_ARGS__))))
#define CUVARARGS_RESCAN_64(...) \
  CUVARARGS_RESCAN_16(CUVARARGS_RESCAN_16(CUVARARGS_RESCAN_16(CUVARARGS_RESCAN_16(__VA_ARGS__))))
#define CUVARARGS_RESCAN_256(...) \
  CUVARARGS_RESCAN_64(CUVARARGS_RESCAN_64(CUVARARGS_RESCAN_64(__VA_ARGS__)))
// NOLINTEND(bugprone-macro-parentheses)

// It is global, so that a look-up by it searches the global namespace and the struct's.
template <typename Struct>
struct cuvarargs_fields_of {};

#ifndef __CUDACC_RTC__
extern "C" cuvarargs_status cuvarargs_register_record(const char* spelled, const char* names,
                                                      const cuvarargs_type* types, size_t count);
#endif

namespace cuvarargs {

namespace detail {

template <typename T, typename = void>
inline constexpr bool has_fields = false;
template <typename T>
inline constexpr bool has_fields<T, void_t<decltype(cuvarargs_fields(cuvarargs_fields_of<T>{}))>> =
    true;

template <typename Struct, bool = has_fields<Struct>>
struct found_fields {
  static_assert(
      never<Struct>,
      "cuvarargs: name this struct's fields with CUVARARGS_FIELDS, before this and in its "
      "own namespace or the global one");
};
template <typename Struct>
struct found_fields<Struct, true> {
  using type = decltype(cuvarargs_fields(cuvarargs_fields_of<Struct>{}));
};
template <typename Struct>
using fields_of = typename found_fields<Struct>::type;

template <typename Struct>
CUVARARGS_HOST_DEVICE constexpr u64 record_type_of() {
  if constexpr (has_fields<Struct>) {
    return typename fields_of<Struct>::stored{}.table().record_type();
  } else {
    return 0;
  }
}

}  // namespace detail

// Has the fields of Struct under their names, each as the type that it reads as. It borrows the
// list. `Type` puts its identity in a kernel's name, where a launch from C finds it.
template <typename Struct, cuvarargs_type Type = detail::record_type_of<Struct>()>
struct record : detail::fields_of<Struct>::as_read {};

namespace detail {

// What a field is read as. list/push_record.hpp adds the types that only the host has.
template <typename T, typename = void>
struct reading {
  using type = choose<has_fields<T>, record<T>, T>;
};
template <typename T>
using read_as = typename reading<bare<T>>::type;

template <typename Pointer>
struct pointed_member;
template <typename T, typename Owner>
struct pointed_member<T Owner::*> {
  using type = T;
};
template <auto Member>
using member_type = typename pointed_member<decltype(Member)>::type;

template <typename AsRead, typename Names, auto... Members>
struct field_list {
  using as_read = AsRead;
  using read_types = types<read_as<member_type<Members>>...>;
  static constexpr u32 count = sizeof...(Members);
  static_assert(count <= CUVARARGS_MAX_FIELDS, "cuvarargs: a record has at most 256 fields");

  CUVARARGS_HOST_DEVICE static constexpr u64 demands() {
    const u64 each[] = {codec<read_as<member_type<Members>>>::demands...};
    u64 hash = 0;
    for (const u64 own : each) hash = mix(hash, own);
    return hash;
  }

  // Device code can use a constant array only within a constant expression.
  struct stored {
    u64 types[count] = {field_type(codec<read_as<member_type<Members>>>::type)...};
    CUVARARGS_HOST_DEVICE constexpr field_table table() const {
      return {types, count, Names::get()};
    }
  };
};

#ifndef __CUDACC_RTC__
// Lets the library's messages name the field in which two records differ.
template <typename Struct>
CUVARARGS_LOCAL inline const cuvarargs_status record_registration = [] {
  constexpr typename fields_of<Struct>::stored fields{};
  return cuvarargs_register_record(cuvarargs_spelled<Struct>(), fields.table().names.data(),
                                   fields.types, fields.table().count);
}();
#endif

template <typename Struct, u64 Type>
struct codec<record<Struct, Type>> : codec_base<Type, Struct> {
  using fields = fields_of<Struct>;
  // Reading it checks what its type leaves open, such as extents.
  static constexpr bool inspects = true;
  static constexpr u64 demands = fields::demands();

  CUVARARGS_INLINE static record<Struct> decode(const argument& from) {
    // A constant offset lets a loop use the values as operands, as it does a struct's.
    const u64 offset = from.list.is_inline && from.index == 0 ? sizeof(cuvarargs_header)
                                                              : from.referred().reference.data;
    source inner = from.list.with(list_view::of(from.list.base + offset));
    inner.is_inline = false;  // its fields go by the argument's index, and none comes first
#ifndef __CUDA_ARCH__
    static_cast<void>(&record_registration<Struct>);
    require_same_fields(inner, from.index);
#endif
    return assemble(inner, from.index, from.is_inspected, typename fields::read_types{},
                    indices_below<fields::count>{});
  }

#ifndef __CUDA_ARCH__
  // Bytes from outside could hold another record whose hash is the same.
  static void require_same_fields(const source& inner, u32 index) {
    constexpr typename fields::stored wanted{};
    const field_table found = record_view{inner}.fields();
    if (found.count != fields::count ||
        __builtin_memcmp(found.types, wanted.types, sizeof wanted.types) != 0) {
      inner.fail(index, {CUVARARGS_INVALID_ARGUMENT}, "it is another record, with the same hash");
    }
  }
#endif

  template <typename... Ts, size_t... Fields>
  CUVARARGS_INLINE static record<Struct> assemble(const source& inner, u32 index, bool is_inspected,
                                                  types<Ts...> /*types*/,
                                                  indices<Fields...> /*fields*/) {
    // No load can move past a check, so with the checks first a value takes no register until it is
    // used.
    if (placed_later(!is_inspected)) {
      bool any_layout_in_doubt = false;
      ((any_layout_in_doubt |= is_layout_in_doubt<Ts, Fields>(inner)), ...);
      if (rarely(any_layout_in_doubt))
        inner.require(check_layouts(inner.base, index, types<Ts...>{}, indices<Fields...>{}));
      (inspect_field<Ts, Fields>(inner, index), ...);
    }
    return {{field<Ts, Fields>(inner, index, is_inspected)...}};
  }

  template <u32 Field>
  CUVARARGS_INLINE static argument reference(const source& inner, u32 index,
                                             bool is_inspected = false) {
    constexpr typename fields::stored known{};
    constexpr u32 from_end =
        known.table().argument_index(fields::count) - known.table().argument_index(Field);
    return {inner, index, inner.header.lane_ends[0] - sizeof(cuvarargs_reference) * from_end,
            is_inspected};
  }

  template <typename T>
  static constexpr bool has_layout =
      (codec<T>::type & layout_mask) != 0 || form_of(codec<T>::type) == CUVARARGS_FORM_JAGGED;

  // The record's type leaves out its views' layouts. One of rank 1 with no shape has every layout.
  template <typename T, u32 Field>
  CUVARARGS_INLINE static bool is_layout_in_doubt([[maybe_unused]] const source& inner) {
    if constexpr (has_layout<T> && rank_of(codec<T>::type) == 1) {
      return reference<Field>(inner, 0).referred().shaped();
    } else {
      return has_layout<T>;
    }
  }

  // Out of line, as a short kernel waits for every line of instructions that it fetches.
  template <typename... Ts, size_t... Fields>
  CUVARARGS_HOST_DEVICE __attribute__((noinline)) static verdict check_layouts(
      const u8* bytes, u32 index, types<Ts...> /*types*/, indices<Fields...> /*fields*/) {
    verdict made;
    (check_layout<Ts, Fields>(list_view::of(bytes), index, made), ...);
    return made;
  }

  template <typename T, u32 Field>
  CUVARARGS_INLINE static void check_layout([[maybe_unused]] const list_view& inner,
                                            [[maybe_unused]] u32 index,
                                            [[maybe_unused]] verdict& made) {
    if constexpr (has_layout<T>) {
      constexpr u32 own = typename fields::stored{}.table().argument_index(Field);
      const u64 type = inner.locate(inner.seek(own)).type;
      if (!matches(type, codec<T>::type, mask_for<T>)) made = wrong_type<T>(index, type);
    }
  }

  template <typename T, u32 Field>
  CUVARARGS_INLINE static void inspect_field([[maybe_unused]] const source& inner,
                                             [[maybe_unused]] u32 index) {
    if constexpr (codec<T>::inspects && form_of(codec<T>::type) != CUVARARGS_FORM_VALUE) {
      require_sound<T>(reference<Field>(inner, index));
    }
  }

  template <typename T, u32 Field>
  CUVARARGS_INLINE static result<T> field(const source& inner, [[maybe_unused]] u32 index,
                                          [[maybe_unused]] bool is_inspected) {
    if constexpr (form_of(codec<T>::type) == CUVARARGS_FORM_VALUE) {
      constexpr u32 offset = typename fields::stored{}.table().value_offset(Field);
      return inner.fetch<T>(sizeof(cuvarargs_header) + offset);
    } else {
      return codec<T>::decode(reference<Field>(inner, index, is_inspected));
    }
  }
};

// A vector of records: a nested list of them.
template <typename... Ts>
struct codec<group_range<Ts...>> : codec_base<CUVARARGS_FORM_LIST> {
  static constexpr bool inspects = true;
  CUVARARGS_INLINE static group_range<Ts...> decode(const argument& from) {
    return codec<varargs_reader>::decode(from).rest<Ts...>();
  }
};

}  // namespace detail
}  // namespace cuvarargs
