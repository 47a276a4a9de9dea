// Lists of arrays as a batch, for cuvarargs.elementwise and cuvarargs.reduction.
#pragma once

#include "batch/extents.hpp"
#include "kernels.hpp"

namespace cuvarargs::python {

struct parameter {
  std::string name;
  u64 type;
  bool is_array;
  bool is_written;
  bool is_optional;
};

// How a parameter is given. _functors.py writes the source for a string of these.
enum class given_as : char {
  arrays = 'a',
  number = 'n',
  numbers = 'N',
  device_value = 'd',
  device_values = 'D'
};

// A functor for one way of giving the arguments.
struct variant {
  std::string columns;
  std::shared_ptr<cuvarargs_functor> functor;
  std::shared_ptr<cuvarargs_batch> spare;  // keeps its memory from one call to the next
};

inline u64 parsed_type(const char* spelling) {
  cuvarargs_type type = 0;
  check(cuvarargs_parse_type(spelling, &type));
  return type;
}

// One call's arguments, one for each parameter.
class batch_arguments {
 public:
  batch_arguments(const std::vector<parameter>& parameters, usage& used)
      : parameters_(parameters), used_(used) {}

  const std::string& kinds() const { return kinds_; }
  size_t items() const { return items_.value_or(0); }
  bool has_item_values() const { return kinds_.find_first_of("ND") != std::string::npos; }
  cuvarargs_bytes state() const { return {state_.data(), state_.size()}; }
  // Those on the device that all items share, by their parameters' indices.
  const auto& shared_values() const { return shared_values_; }
  std::string label(size_t index) const { return "argument \"" + parameters_[index].name + '"'; }

  // The arrays come first, since they tell how many items there are.
  void read(const std::vector<nb::object>& given) {
    columns_.resize(parameters_.size());
    cells_.resize(parameters_.size());
    kinds_.assign(parameters_.size(), static_cast<char>(given_as::arrays));
    for (const bool arrays : {true, false}) {
      for (size_t index = 0; index < parameters_.size(); ++index) {
        if (parameters_[index].is_array != arrays) continue;
        blaming(
            [&] { return label(index); },
            [&] { arrays ? read_arrays(index, given[index]) : read_value(index, given[index]); });
      }
    }
    state_.resize(round_up(state_.size(), state_alignment_));
  }

  // False if a float column has a narrower array, and the batch is not `mixed`.
  bool fill(cuvarargs_batch* batch, bool is_mixed, usage& used) {
    used.own().reserve(used.own().size() + (items() + 1) * parameters_.size());
    for (size_t item = 0; item < items(); ++item) {
      row made;
      for (size_t index = 0; index < parameters_.size(); ++index) {
        blaming([&] { return label(index) + ", item " + std::to_string(item); },
                [&] { read_cell(index, item, used, made); });
      }
      if (made.needs_mixed && !is_mixed) return false;
      if (made.are_dense && made.first != nullptr) {
        check(cuvarargs_batch_add_dense(batch, count_of(*made.first), cells_.data(), made.count));
      } else {
        add_strided(batch);
      }
    }
    return true;
  }

 private:
  struct column {
    nb::object items;            // a tuple; or nothing if all are absent, or lie in `values`
    const u8* values = nullptr;  // on the device
    i64 stride = 0;
    array found;   // of the item that is being read
    number value;  // likewise
  };

  // An item, as far as it has been read into `cells_`.
  struct row {
    const array* first = nullptr;
    bool are_dense = true;
    bool needs_mixed = false;
    size_t count = 0;
  };

  given_as kind_of_column(size_t index) const { return static_cast<given_as>(kinds_[index]); }
  bool is_in_state(size_t index) const {
    return kind_of_column(index) == given_as::number ||
           kind_of_column(index) == given_as::device_value;
  }

  void read_cell(size_t index, size_t item, usage& used, row& made) {
    if (is_in_state(index)) return;
    column& own = columns_[index];
    cuvarargs_typed_data& cell = cells_[made.count++] = {};
    if (kind_of_column(index) != given_as::arrays) {
      own.value = item_value(index, item, used);
      cell = {own.value.type, own.value.bytes};
    } else if (read_item(index, item, used, own.found)) {
      cell = {own.found.element.type, own.found.data};
      made.needs_mixed |= cell.type != parameters_[index].type;
      made.are_dense = made.are_dense && cell.data != nullptr && is_dense(own.found);
      if (made.first == nullptr) made.first = &own.found;
      require_shape(own.found.view, made.first->view);
    }
  }

  void keep_items(size_t index, nb::object items) {
    const size_t count = nb::len(items);
    if (count != items_.value_or(count))
      fail(CUVARARGS_COUNT_MISMATCH, "it has " + std::to_string(count) +
                                         " items, and an earlier list has " +
                                         std::to_string(*items_));
    items_ = count;
    columns_[index].items = std::move(items);
  }

  void read_arrays(size_t index, nb::handle given) {
    if (!given.is_none() || !parameters_[index].is_optional)
      keep_items(index, is_sequence(given) ? nb::tuple{given} : nb::make_tuple(given));
  }

  static bool is_on_host(nb::handle value) {
    return is_number(value) || array_type_of(value).by == protocol::numpy;
  }

  void read_value(size_t index, nb::handle given) {
    given_as kind = given_as::number;
    if (is_sequence(given)) {
      keep_items(index, nb::tuple{given});
      kind = items() == 0 || is_on_host(nb::object{columns_[index].items[0]})
                 ? given_as::numbers
                 : given_as::device_values;
    } else if (is_on_host(given)) {
      keep_in_state(host_value(index, given));
    } else {
      const array values = device_values(index, given, used_);
      kind = count_of(values) == 1 ? given_as::device_value : given_as::device_values;
      if (count_of(values) != 1 && (values.view.rank != 1 || count_of(values) != items()))
        fail(CUVARARGS_COUNT_MISMATCH,
             "a value is one number, or one for each of the " + std::to_string(items()) + " items");
      columns_[index].values = static_cast<const u8*>(values.data);
      columns_[index].stride = count_of(values) == 1 ? 0 : values.view.byte_strides[0];
      if (kind == given_as::device_value) {
        keep_in_state(address_of(index, values.data));
        shared_values_.push_back({index, {values.data, element_size(values.element.type)}});
      }
    }
    kinds_[index] = static_cast<char>(kind);
  }

  void keep_in_state(const number& value) {
    const u32 alignment = natural_alignment(value.type);
    state_.resize(round_up(state_.size(), alignment));
    state_.insert(state_.end(), value.bytes, value.bytes + element_size(value.type));
    state_alignment_ = std::max(state_alignment_, alignment);
  }

  number host_value(size_t index, nb::handle given) const {
    if (is_number(given)) return convert_number(given, parameters_[index].type);
    const nb::object plain = is_on_host(given) ? given.attr("item")() : nb::none();
    if (!is_number(plain))
      fail(CUVARARGS_TYPE_MISMATCH, "expected a number, found " + class_of(given));
    return convert_number(plain, parameters_[index].type);
  }

  array device_values(size_t index, nb::handle given, usage& used) const {
    array values = used.take(given, array_type_of(given), access::read);
    if (values.element.type != parameters_[index].type)
      throw_fault(CUVARARGS_TYPE_MISMATCH, 0, parameters_[index].type, values.element.type);
    require_data(0, values.data, count_of(values), values.element.alignment);
    return values;
  }

  number address_of(size_t index, const void* data) const {
    number made{pointer_to(parameters_[index].type, true), {}};
    std::memcpy(made.bytes, static_cast<const void*>(&data), sizeof data);
    return made;
  }

  number item_value(size_t index, size_t item, usage& used) const {
    const column& own = columns_[index];
    if (!own.items) return address_of(index, own.values + static_cast<i64>(item) * own.stride);
    const nb::handle given = PyTuple_GET_ITEM(own.items.ptr(), item);
    if (kind_of_column(index) == given_as::numbers) return host_value(index, given);
    const array value = device_values(index, given, used);
    if (count_of(value) != 1)
      fail(CUVARARGS_COUNT_MISMATCH, "an item's value is an array of one element");
    return address_of(index, value.data);
  }

  // False if it is absent.
  bool read_item(size_t index, size_t item, usage& used, array& found) const {
    const parameter& own = parameters_[index];
    const nb::handle given =
        columns_[index].items ? PyTuple_GET_ITEM(columns_[index].items.ptr(), item) : Py_None;
    if (own.is_optional && given.is_none()) return false;
    const array_type& kind = array_type_of(given);
    if (kind.is_torch) {
      pytorch::fetch_ahead(item, items(), [&](size_t place) {
        const nb::handle later = PyTuple_GET_ITEM(columns_[index].items.ptr(), place);
        return later.type().is(given.type()) ? later : nb::handle{};
      });
    }
    new (&found) array{
        used.take(given, kind, own.is_written ? access::write : access::read)};  // with no copy
    const u64 type = found.element.type;
    const bool is_narrower = type == CUVARARGS_SCALAR(CUVARARGS_FLOAT, 16, 1) ||
                             type == CUVARARGS_SCALAR(CUVARARGS_BFLOAT, 16, 1);
    if (type != own.type && !(own.type == type_of<float> && is_narrower))
      throw_fault(CUVARARGS_TYPE_MISMATCH, 0, own.type, type);
    return true;
  }

  static void require_shape(const shape& found, const shape& first) {
    if (have_same_extents(found, first)) return;
    fail(CUVARARGS_EXTENT_MISMATCH, "its shape is " + spell_extents(found) +
                                        ", and that of the item's first array is " +
                                        spell_extents(first));
  }

  void add_strided(cuvarargs_batch* batch) const {
    serializer item;
    for (size_t index = 0; index < parameters_.size(); ++index) {
      if (is_in_state(index)) continue;
      const auto [type, data] = cells_[item.count()];
      if (kind_of_column(index) != given_as::arrays) {
        push_value(item, type, data);
      } else if (type == 0) {
        push_value(item, pointer_to(void_type, false), static_cast<const void*>(&data));
      } else {
        push_address_view(item, columns_[index].found.element, data, columns_[index].found.view);
      }
    }
    check(cuvarargs_batch_add(batch, item.seal()));
  }

  const std::vector<parameter>& parameters_;
  usage& used_;
  std::vector<column> columns_;
  std::vector<cuvarargs_typed_data> cells_;
  std::string kinds_;
  std::optional<size_t> items_;
  std::vector<std::pair<size_t, cuvarargs_bytes>> shared_values_;
  std::vector<u8> state_;
  u32 state_alignment_ = 1;
};

}  // namespace cuvarargs::python
