// The kinds of a batch's columns, and what an item stores for each.
#pragma once

#include <cuda/std/type_traits>
#include <cuvarargs/batch/table.hpp>
#include <cuvarargs/format/identity.hpp>

namespace cuvarargs {

// A column with one pointer for each item, such as a step count or a norm: per_item<float*>.
template <typename Pointer>
struct per_item;

// A column that takes no value in `add`, and gives the functor a std::size_t: the element's
// row-major index in its item.
struct element_index;

// An array of any of these numbers, item by item. The functor sees the first, which is converted on
// loading and rounded to nearest on storing. With const ones it is read-only.
template <typename First, typename... Others>
struct mixed;

// An array, as T* or mixed<...>, that an item may lack. The functor gets a pointer to the element,
// or null.
template <typename Array>
struct optional_column;

namespace detail {

template <typename... Ts>
class mixed_pointer {
 public:
  CUVARARGS_INLINE mixed_pointer(decltype(nullptr) /*absent*/) {}
  template <typename T,
            typename = cuda::std::enable_if_t<
                ((cuda::std::is_same_v<T, Ts> || cuda::std::is_same_v<const T, Ts>) || ...)>>
  CUVARARGS_INLINE mixed_pointer(T* array) : bits_(reinterpret_cast<u64>(array)) {
    u64 kind = 0;
    static_cast<void>(((cuda::std::is_same_v<const T, const Ts> || (++kind, false)) || ...));
    if (array != nullptr) bits_ |= kind << kind_shift;
  }

  CUVARARGS_INLINE u64 address() const { return address_in(bits_); }
  CUVARARGS_INLINE u32 kind() const { return static_cast<u32>(bits_ >> kind_shift); }

 private:
  u64 bits_ = 0;
};

template <typename Column>
struct column {
  using stored = Column;
  using read_only = Column;
  static constexpr cuvarargs_column_kind kind = CUVARARGS_VALUE_COLUMN;
  static constexpr bool is_array = false;
  static constexpr bool is_written = false;
  static constexpr bool is_mixed = false;
  static constexpr bool is_optional = false;
  static constexpr u32 widest = 0;  // of its elements
};
template <typename T>
struct column<per_item<T*>> : column<size_t> {
  using stored = T*;
  using read_only = per_item<T*>;
  static constexpr cuvarargs_column_kind kind = CUVARARGS_PER_ITEM_COLUMN;
};
template <>
struct column<element_index> : column<size_t> {
  using read_only = element_index;
  static constexpr cuvarargs_column_kind kind = CUVARARGS_INDEX_COLUMN;
};

template <typename First, typename... Others>
struct array_column : column<size_t> {
  using element = First;  // as the functor sees it
  using elements = types<First, Others...>;
  static constexpr cuvarargs_column_kind kind = CUVARARGS_ARRAY_COLUMN;
  static constexpr bool is_array = true;
  static constexpr bool is_written = !is_const<First>;

  CUVARARGS_HOST_DEVICE static constexpr u32 largest_size() {
    const u32 sizes[] = {sizeof(First), sizeof(Others)...};
    u32 found = sizes[0];
    for (const u32 size : sizes) found = size > found ? size : found;
    return found;
  }
  static constexpr u32 widest = largest_size();
};

template <typename T>
struct column<T*> : array_column<T> {
  using stored = T*;
  using read_only = const T*;
};
template <typename First, typename... Others>
struct column<mixed<First, Others...>> : array_column<First, Others...> {
  static_assert(((is_const<First> == is_const<Others>) && ...),
                "cuvarargs: make all of a mixed column's types const, or none");
  static_assert(sizeof...(Others) < CUVARARGS_MAX_MIXED_TYPES,
                "cuvarargs: a mixed column has at most 8 types");
  using stored = mixed_pointer<First, Others...>;
  using read_only = mixed<const First, const Others...>;
  static constexpr bool is_mixed = true;
};
template <typename Array>
struct column<optional_column<Array>> : column<Array> {
  static_assert(column<Array>::is_array,
                "cuvarargs: write optional_column<T*> or optional_column<mixed<...>>");
  using read_only = optional_column<typename column<Array>::read_only>;
  static constexpr bool is_optional = true;
};

template <typename Column>
using stored_as = typename column<Column>::stored;

template <size_t Index, typename T>
struct field {
  T value;
};

// `Index` counts all the batch's columns.
template <size_t Index, typename T>
CUVARARGS_INLINE const T& value_in(const field<Index, T>& item) {
  return item.value;
}

// It is laid out as a C struct of the same members is.
template <typename... Fields>
struct batch_item : Fields... {
  CUVARARGS_HOST_DEVICE batch_item(const decltype(Fields::value)&... values, u32 length)
      : Fields{values}..., ending(length) {}

  u32 ending;
};

// Gives every column but element_index a field.
template <size_t Index, typename Fields, typename... Columns>
struct item_builder;
template <size_t Index, typename... Fields>
struct item_builder<Index, types<Fields...>> {
  using type = batch_item<Fields...>;
};
template <size_t Index, typename... Fields, typename Column, typename... Others>
struct item_builder<Index, types<Fields...>, Column, Others...>
    : item_builder<Index + 1,
                   choose<column<Column>::kind == CUVARARGS_INDEX_COLUMN, types<Fields...>,
                          types<Fields..., field<Index, stored_as<Column>>>>,
                   Others...> {};
template <typename... Columns>
using item_of = typename item_builder<0, types<>, Columns...>::type;

}  // namespace detail

// So that a column may be of a type with no portable name.
template <typename... Fields>
struct identity<detail::batch_item<Fields...>> {
  static constexpr const char* name = "cuvarargs::batch_item";
};

}  // namespace cuvarargs
