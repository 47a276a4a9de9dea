// Fills a struct of the host's from a list's named arguments.
#pragma once

#include <cuvarargs/list/list.hpp>

namespace cuvarargs {
namespace detail {

template <typename T>
using resize_call = decltype(std::declval<plain<T>&>().resize(0));

// The reverse of pushing `field`, from what it reads as.
template <typename T, typename Read>
void assign_field(T& field, const Read& read, text name);

template <typename Struct, typename AsRead, typename Names, auto... Members, typename... Reads,
          size_t... Fields>
void assign_fields(Struct& target, const varargs_reader& reader,
                   field_list<AsRead, Names, Members...> /*fields*/, types<Reads...> /*reads*/,
                   indices<Fields...> /*indices*/) {
  constexpr typename field_list<AsRead, Names, Members...>::stored known{};
  const auto assign = [&](auto& field, auto read_type, text name) {
    using read = typename decltype(read_type)::type;
    if (is_optional<plain<decltype(field)>> && !reader.has(name)) return true;
    return assign_field(field, reader.get<read>(name), name), true;
  };
  const bool assigned[] = {
      assign(target.*Members, choice<true, Reads, void>{}, known.table().name(Fields))...};
  static_cast<void>(assigned);
}

template <typename Struct, typename AsRead, typename Names, auto... Members>
void assign_record(Struct& target, const record<Struct>& read, text name,
                   field_list<AsRead, Names, Members...> /*fields*/) {
  const void* members[sizeof...(Members)];
  Names::addresses(read, members);
  const void** next = members;
  const bool assigned[] = {
      (assign_field(target.*Members, *static_cast<const read_as<member_type<Members>>*>(*next++),
                    name),
       true)...};
  static_cast<void>(assigned);
}

template <typename T, typename Read>
void assign_field(T& field, const Read& read, text name) {
  if constexpr (std::is_same_v<T, Read>) {
    field = read;
  } else if constexpr (has_fields<T>) {
    assign_record(field, read, name, fields_of<T>{});
  } else if constexpr (is_optional<T>) {
    field.reset();
    if (read) assign_field(field.emplace(), *read, name);
  } else if constexpr (offers<resize_call, T> || offers<iterator_type, T>) {
    if constexpr (offers<resize_call, T>) field.resize(read.size());
    const size_t room = std::size(field);
    if (std::is_same_v<Read, text> ? read.size() > room : read.size() != room) {
      throw_fault(CUVARARGS_EXTENT_MISMATCH, 0, room, read.size(), name);
    }
    auto next = std::begin(field);
    for (const auto& item : read) {
      typename std::iterator_traits<decltype(next)>::value_type element{};
      assign_field(element, item, name);
      *next++ = std::move(element);
    }
  } else {
    static_assert(never<T>, "cuvarargs: from_names cannot make this field from what it reads as");
  }
}

}  // namespace detail

// Throws, naming a field that the list lacks or has with another type. An optional field may be
// missing. Views of copied arrays borrow the list.
template <typename Struct>
Struct from_names(const list& arguments) {
  using fields = detail::fields_of<Struct>;
  Struct made{};
  detail::assign_fields(made, varargs_reader{arguments}, fields{}, typename fields::read_types{},
                        detail::indices_below<fields::count>{});
  return made;
}

}  // namespace cuvarargs
