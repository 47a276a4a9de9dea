// Pushes a struct that has CUVARARGS_FIELDS, and says what each of its fields reads as.
#pragma once

#include <cuvarargs/list/push_copies.hpp>
#include <cuvarargs/list/push_wrappers.hpp>
#include <cuvarargs/reader.cuh>

namespace cuvarargs::detail {

template <typename T>
struct elements_read_as {
  using type = choose<has_fields<T>, group_range<record<T>>, cuda::std::span<const T>>;
};
template <typename T, typename Allocator>
struct elements_read_as<std::vector<T, Allocator>> {
  using type = jagged<T>;
};
template <>
struct elements_read_as<std::string> : elements_read_as<std::vector<char>> {};
template <typename T>
struct elements_read_as<cuda::std::span<T>> {
  using type = cuda::std::span<const cuda::std::span<T>>;
};

template <typename Array, size_t... Dimensions>
cuda::std::mdspan<const std::remove_all_extents_t<Array>,
                  cuda::std::extents<int, std::extent_v<Array, Dimensions>...>>
    matrix_read_as(std::index_sequence<Dimensions...> /*dimensions*/);

template <typename T>
struct reading<T, std::enable_if_t<has_conversion<const T&>>>
    : reading<typename fully_converted<const T&>::type> {};
template <typename T>
struct reading<T, std::enable_if_t<is_optional<T> && !has_conversion<const T&>>> {
  using type = cuda::std::optional<read_as<typename T::value_type>>;
};
template <typename T, size_t N>
struct reading<T[N]> {
  using type = choose<std::is_same_v<T, char>, text, typename elements_read_as<T>::type>;
};
template <typename T, size_t Rows, size_t Columns>
struct reading<T[Rows][Columns]> {
  using type =
      decltype(matrix_read_as<T[Rows][Columns]>(std::make_index_sequence<std::rank_v<T> + 2>{}));
};
template <typename View>
struct reading<copied<View>>
    : elements_read_as<plain<decltype(*std::begin(std::declval<View&>()))>> {};
template <typename T>
struct reading<pitched_image<T>> {
  using type = strided<T, 2>;
};
template <typename List>
struct reading<nested_list<List>> {
  using type = varargs_reader;
};

template <typename Struct>
struct pusher<Struct, std::enable_if_t<has_fields<Struct>>> {
  using fields = fields_of<Struct>;
  static constexpr typename fields::stored known{};

  template <typename Given>
  static void push(serializer& list, Given&& given) {
    static_assert(std::is_lvalue_reference_v<Given> || !borrows_device_memory<const Struct&>,
                  "cuvarargs: a list borrows device memory, and this temporary would free it. Give "
                  "it a name");
    static_cast<void>(&record_registration<Struct>);
    serializer record;
    push_fields(record, given, fields{}, indices_below<fields::count>{});
    list.push_nested(record, codec<cuvarargs::record<Struct>>::type);
  }

  template <typename AsRead, typename Names, auto... Members, size_t... Fields>
  static void push_fields(serializer& record, const Struct& given,
                          field_list<AsRead, Names, Members...> /*fields*/,
                          indices<Fields...> /*indices*/) {
    constexpr u32 value_bytes = known.table().value_offset(fields::count);
    u8* values = begin_record(record, known.table(), value_bytes);
    const bool stored[] = {(store_value<Fields>(record, values, given.*Members), true)...};
    const bool pushed[] = {(push_reference<Fields>(record, given.*Members), true)...};
    static_cast<void>(stored), static_cast<void>(pushed);
  }

  template <u32 Field, typename T>
  static void store_value([[maybe_unused]] const serializer& record, [[maybe_unused]] u8* values,
                          [[maybe_unused]] const T& field) {
    if constexpr (known.table().is_value(Field)) {
      static_assert(
          is_plain_value<const T&> || is_function_pointer<T>,
          "cuvarargs: a record's field must read as one type. Give this one a cuvarargs::push_as");
      stored_value<read_as<T>>();
      if constexpr (is_function_pointer<T>) require_device_function(record, field);
      constexpr u32 offset = known.table().value_offset(Field);
      const auto value = value_after_conversions(field);
      std::memcpy(values + offset, static_cast<const void*>(std::addressof(value)), sizeof value);
    }
  }

  template <u32 Field, typename T>
  static void push_reference([[maybe_unused]] serializer& record, [[maybe_unused]] const T& field) {
    if constexpr (!known.table().is_value(Field)) {
      push_argument(record, field);
      // A view that was read from a list on the host is copied, and so becomes read-only.
      const u64 pushed = record.last_type();
      if (field_type(pushed) != known.types[Field]) {
        throw_fault(CUVARARGS_TYPE_MISMATCH, record.count() - 1, codec<read_as<T>>::type, pushed,
                    known.table().name(Field));
      }
    }
  }
};

template <typename AsRead, typename Names, auto... Members>
constexpr bool any_borrows_device_memory(field_list<AsRead, Names, Members...> /*fields*/) {
  const bool each[] = {borrows_device_memory<member_type<Members>&>...};
  bool any = false;
  for (const bool borrows : each) any = any || borrows;
  return any;
}
template <typename Struct>
inline constexpr bool borrows_device_memory<Struct, std::enable_if_t<has_fields<Struct>>> =
    any_borrows_device_memory(fields_of<Struct>{});

template <typename Struct>
struct sequence<Struct, std::enable_if_t<has_fields<Struct>>> {
  static void push(serializer& list, const Struct* records, size_t count) {
    serializer all;
    for (size_t index = 0; index < count; ++index) push_argument(all, records[index]);
    list.push_nested(all);
  }
};

}  // namespace cuvarargs::detail
