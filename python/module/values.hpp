// Python's values as a list's arguments.
#pragma once

#include "abi/push_fields.hpp"
#include "numbers.hpp"
#include "usage.hpp"

namespace cuvarargs::python {

// What a cuvarargs.List holds. A launch shares it, so a change makes a new one if need be.
struct list_state {
  serializer values;
  used_arrays arrays;
};

struct list_object {
  std::shared_ptr<list_state> state = std::make_shared<list_state>();
};

inline bool is_sequence(nb::handle value) {
  return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
}

inline void require_unmoved(usage& used, const used_arrays& arrays) {
  if (!used.revisit(arrays))
    fail(CUVARARGS_LIST_CHANGED,
         "an array of this list has moved or changed its shape since it was pushed: build the list "
         "again");
}

// The types that a kernel wants of its list; none by default.
struct declaration {
  const cuvarargs_accepted_type* members = nullptr;
  size_t count = 0;
  size_t once = 0;

  cuvarargs_accepted_type at(size_t index) const {
    if (index >= once && count == once) return {};
    return members[index < once ? index : once + (index - once) % (count - once)];
  }
};

class value_writer {
 public:
  value_writer(serializer& list, usage& used, declaration declared = {}, u32 depth = 0)
      : list_(list), used_(used), declared_(declared), depth_(depth) {
    if (depth > CUVARARGS_MAX_DEPTH)
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, 0, CUVARARGS_MAX_DEPTH, depth, "levels of nesting");
  }

  // A tuple gives its members in turn, and a dict its items, under their names.
  void push(nb::handle value) {
    if (PyTuple_Check(value.ptr())) {
      for (const nb::handle member : nb::borrow<nb::tuple>(value)) within().push(member);
    } else if (PyDict_Check(value.ptr())) {
      within().push_names(value);
    } else {
      push_one(value, declared_.at(list_.count()));
    }
  }

  void push_names(nb::handle names) {
    for (const nb::handle item : owned(PyDict_Items(names.ptr()))) {
      const std::string_view name = text_of(nb::object{item[0]});
      blaming([&] { return "argument \"" + std::string{name} + '"'; },
              [&] {
                push_one(nb::object{item[1]}, declared_.at(list_.count()));
                list_.name_last({name.data(), name.size()});
              });
    }
  }

  // Exactly one argument. With no mask, `wanted` takes anything.
  void push_one(nb::handle value, cuvarargs_accepted_type wanted) {
    push_as_type(value, wanted.mask == 0 ? 0 : wanted.type);
    if (!matches(list_.last_type(), wanted.type, wanted.mask))
      throw_fault(CUVARARGS_TYPE_MISMATCH, 0, wanted.type, list_.last_type());
  }

 private:
  value_writer within() const { return {list_, used_, declared_, depth_ + 1}; }

  static bool is_address(u64 type) {
    return form_of(type) == CUVARARGS_FORM_VALUE && is_pointer(type);
  }

  void push_as_type(nb::handle value, u64 type) {
    if (is_number(value)) {
      const number made = convert_number(value, type);
      return list_.push_value(made.type, made.bytes, element_size(made.type));
    }
    if (value.is_none()) {
      const void* null = nullptr;
      return type == CUVARARGS_FORM_LIST
                 ? list_.push_nested({})
                 : push_value(list_, is_address(type) ? type : pointer_to(void_type, false), &null);
    }
    const array_type& kind = array_type_of(value);
    if (kind.by == protocol::numpy) return push_host_array(read_numpy(value));
    if (kind.by != protocol::none) return push_device_array(value, kind, type);
    if (PyUnicode_Check(value.ptr()))
      return push_text(list_, {text_of(value).data(), text_of(value).size()});
    if (is_sequence(value)) return push_sequence(nb::tuple{value}, type);
    if (nb::isinstance<list_object>(value))
      return push_list(*std::shared_ptr{nb::cast<const list_object&>(value).state});
    if (PyDict_Check(value.ptr())) return list_.push_nested(list_of(nb::make_tuple(value)));
    const nb::object fields = helper("fields_of")(value);
    if (fields.is_none()) fail(CUVARARGS_TYPE_MISMATCH, "a list cannot hold a " + class_of(value));
    push_fields(list_, list_of(nb::make_tuple(fields)).seal());
  }

  void push_host_array(const array& found) {
    if (found.view.rank == 0) return push_value(list_, found.element.type, found.data);
    push_copy(list_, copied_element(list_, found.element), found.data, found.view);
  }

  static access access_for(u64 type) {
    if (type == 0 || (!is_address(type) && element_of(type) == void_type)) return access::unknown;
    return group_summary::const_bit(type) != 0 ? access::read : access::write;
  }

  // A pointer or a span takes a contiguous array of any rank.
  void push_device_array(nb::handle value, const array_type& kind, u64 type) {
    const array found = used_.take(value, kind, access_for(type));
    const bool is_span = form_of(type) == CUVARARGS_FORM_VIEW && rank_of(type) == 1 &&
                         (type & layout_mask) == CUVARARGS_ROW_MAJOR;
    if (!is_span && !is_address(type))
      return push_address_view(list_, found.element, found.data, found.view);
    const cuvarargs_reference row = device_row(list_, found.element, row_of(found));
    if (is_span)
      return list_.push_reference(
          view_type(found.element.type, found.element.read_only, 1, layout_mask), row);
    list_.push_value(pointer_to(found.element.type, found.element.read_only), &row.data,
                     sizeof row.data);
  }

  static cuvarargs_row row_of(const array& found) {
    if (!is_dense(found))
      fail(CUVARARGS_STRIDE_MISMATCH,
           "this array is not contiguous, as a pointer, a span or a row must be: copy it, or read "
           "it as a flat or an mdspan");
    return {found.data, count_of(found)};
  }

  template <typename Test>
  static bool are_all(const nb::tuple& items, const Test& test) {
    PyObject** first = PySequence_Fast_ITEMS(items.ptr());
    return std::all_of(first, first + items.size(), test);
  }
  static bool are_numbers(const nb::tuple& items) { return are_all(items, is_number); }

  // As C++ has its vectors: numbers are an array, arrays or lists of numbers are jagged rows, and
  // anything else is a nested list.
  void push_sequence(const nb::tuple& items, u64 type) {
    const u64 element = form_of(type) != CUVARARGS_FORM_VALUE && element_of(type) != void_type
                            ? element_of(type)
                            : 0;
    if (form_of(type) == CUVARARGS_FORM_LIST) return list_.push_nested(list_of(items));
    const bool wants_rows = form_of(type) == CUVARARGS_FORM_JAGGED;
    if (!wants_rows && are_numbers(items)) {
      const u64 common = element != 0 ? element : widest_of(items, 0);
      return push_array(list_, common, {converted(items, common).data(), items.size()});
    }
    const nb::object gathered =
        wants_rows ? nb::none() : helper("gather_scalars")(items, element != 0);
    if (!gathered.is_none()) return push_as_type(gathered, type);
    const auto is_row = [](nb::handle each) {
      return PyList_Check(each.ptr()) && are_numbers(nb::tuple{each});
    };
    const auto is_on_device = [](nb::handle each) {
      return array_type_of(each).by != protocol::none && array_type_of(each).by != protocol::numpy;
    };
    if (items.size() != 0 && are_all(items, is_on_device))
      return push_device_rows(items, access_for(type));
    if (!are_all(items, is_row)) return list_.push_nested(list_of(items));
    u64 common = 0;
    for (const nb::handle row : items)
      common = nb::len(row) == 0 ? common : widest_of(nb::tuple{row}, common);
    common = element != 0 ? element : common != 0 ? common : type_of<i64>;
    std::vector<u8> bytes;
    push_jagged(list_, common, items.size(), [&](u64 index) {
      bytes = converted(nb::tuple{nb::object{items[index]}}, common);
      return cuvarargs_row{bytes.data(), bytes.size() / element_size(common)};
    });
  }

  void push_device_rows(const nb::tuple& items, access how) {
    std::vector<cuvarargs_row> rows;
    element_kind element{};
    for (const nb::handle item : items) {
      const array found = used_.take(item, array_type_of(item), how);
      if (!rows.empty() && found.element.type != element.type)
        throw_fault(CUVARARGS_TYPE_MISMATCH, 0, element.type, found.element.type);
      element = kind_of(found.element.type, element.read_only || found.element.read_only);
      rows.push_back(row_of(found));
    }
    push_jagged_view(list_, element, rows.size(), [&](u64 index) { return rows[index]; });
  }

  // Of bool, int, float and complex; int if there are none.
  static u64 widest_of(const nb::tuple& numbers, u64 widest) {
    const auto rank = [](u64 type) {
      return element_size(type) + (type == type_of<double> ? 1 : 0);
    };
    for (const nb::handle each : numbers)
      widest = rank(own_type(each)) > rank(widest) ? own_type(each) : widest;
    return widest != 0 ? widest : type_of<i64>;
  }

  static std::vector<u8> converted(const nb::tuple& numbers, u64 type) {
    std::vector<u8> bytes;
    for (const nb::handle each : numbers) {
      if (!is_number(each)) fail(CUVARARGS_LIST_CHANGED, "this list changed while it was read");
      const number made = convert_number(each, type);
      bytes.insert(bytes.end(), made.bytes, made.bytes + element_size(type));
    }
    return bytes;
  }

  serializer list_of(const nb::tuple& items) const {
    serializer inner;
    value_writer writer{inner, used_, {}, depth_ + 1};
    for (const nb::handle item : items) writer.push(item);
    return inner;
  }

  void push_list(const list_state& inner) {
    require_unmoved(used_, inner.arrays);
    list_.push_nested(inner.values);
    used_.own().insert(used_.own().end(), inner.arrays.begin(), inner.arrays.end());
  }

  serializer& list_;
  usage& used_;
  declaration declared_;
  u32 depth_;
};

inline auto position(size_t index) {
  return [index] { return "argument " + std::to_string(index); };
}

// The positional arguments from `first` on, and then the keywords.
inline void push_arguments(value_writer writer, const nb::args& positional, size_t first,
                           const nb::kwargs& named) {
  for (size_t index = first; index < positional.size(); ++index)
    blaming(position(index), [&] { writer.push(PyTuple_GET_ITEM(positional.ptr(), index)); });
  if (named.size() != 0) writer.push_names(named);
}

}  // namespace cuvarargs::python
