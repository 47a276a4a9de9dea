// Describes C++ columns as the library takes them.
#pragma once

#include <cuvarargs/batch/columns.hpp>
#include <cuvarargs/list/batch_table.hpp>
#include <cuvarargs/list/storable.hpp>

namespace cuvarargs::detail {

struct array_start {
  const void* address;
  u32 alignment;
};

template <typename T>
array_start start_of(T* array) {
  return {const_cast<const bare<T>*>(array), alignof(T)};
}
template <typename... Ts>
array_start start_of(mixed_pointer<Ts...> array) {
  constexpr u32 alignments[] = {alignof(Ts)...};
  return {to_pointer(array.address()), alignments[array.kind()]};
}

// Only views need the elements' types, which a type with no portable name lacks.
template <bool WithTypes, typename... Ts>
void describe_elements(cuvarargs_column& described, types<Ts...> /*elements*/) {
  const auto add = [&](auto type) {
    using element = typename decltype(type)::type;
    if constexpr (WithTypes) described.types[described.type_count] = view_element<element>();
    described.sizes[described.type_count++] = sizeof(element);
  };
  (add(tag<Ts>{}), ...);
}

template <bool WithTypes, typename Column>
cuvarargs_column describe_column() {
  using own = column<Column>;
  static_assert(
      std::is_trivially_copyable_v<stored_as<Column>> || is_its_bytes<stored_as<Column>>(),
      "cuvarargs: a column's values must be trivially copyable");
  cuvarargs_column described{own::kind,
                             0,
                             sizeof(stored_as<Column>),
                             alignof(stored_as<Column>),
                             own::is_written,
                             own::is_optional,
                             0,
                             {},
                             {}};
  if constexpr (own::is_array) describe_elements<WithTypes>(described, typename own::elements{});
  return described;
}

template <bool WithTypes, typename... Columns>
const cuvarargs_item_format& item_format() {
  struct described {
    cuvarargs_column columns[sizeof...(Columns) + 1] = {describe_column<WithTypes, Columns>()...,
                                                        {}};
    cuvarargs_item_format format = lay_out_item(columns, sizeof...(Columns));
  };
  static const described known;
  return known.format;
}

}  // namespace cuvarargs::detail
