// List, Resident and LiveList.
#pragma once

#include <cuvarargs/list/replace.hpp>

#include "streams.hpp"
#include "values.hpp"

namespace cuvarargs::python {

inline list_state& changed(list_object& list) {
  if (list.state.use_count() > 1) list.state = std::make_shared<list_state>(*list.state);
  return *list.state;
}

inline std::shared_ptr<const used_arrays> arrays_of(const std::shared_ptr<list_state>& state) {
  return {state, &state->arrays};
}

// Converting runs Python code, which may use the list, so that changes only afterwards.
inline void push_onto(list_object& list, const nb::args& positional, const nb::kwargs& named) {
  serializer added;
  usage used;
  used.allow_gradients();
  push_arguments({added, used}, positional, 0, named);
  list_state& own = changed(list);
  append(own.values, added);
  own.arrays.insert(own.arrays.end(), used.own().begin(), used.own().end());
}

// Keeps the newest arrays of each address, as many as the list has words that are that address.
inline void drop_replaced_arrays(list_state& list) {
  std::unordered_map<const void*, size_t> mentions;
  for (const used_array& each : list.arrays) mentions[each.data] = 0;
  const cuvarargs_bytes bytes = list.values.bytes();
  for (size_t at = 0; at + sizeof(void*) <= bytes.size; at += sizeof(void*)) {
    const auto found = mentions.find(load<const void*>(static_cast<const u8*>(bytes.data) + at));
    if (found != mentions.end() && found->first != nullptr) ++found->second;
  }
  used_arrays earlier = std::exchange(list.arrays, {});
  for (auto each = earlier.rbegin(); each != earlier.rend(); ++each) {
    if (size_t& left = mentions[each->data]; left != 0)
      --left, list.arrays.push_back(std::move(*each));
  }
  std::reverse(list.arrays.begin(), list.arrays.end());
}

// Another value for an argument or a field. A number takes the old one's type.
class new_value {
 public:
  new_value(const list_state& list, nb::handle which, nb::handle value) {
    if (PyUnicode_Check(which.ptr())) {
      key_ = {text_of(which).data(), 0, text_of(which).size()};
    } else if (!nb::try_cast(which, key_.index)) {
      fail(CUVARARGS_INVALID_ARGUMENT, "`key` is a name, or an index from 0");
    }
    const list_view whole = list_view::of(list.values.bytes().data);
    const place old = place_of(whole, key_);
    was_number_ = form_of(old.value.type) == CUVARARGS_FORM_VALUE && !is_pointer(old.value.type);
    used.allow_gradients();
    blaming([] { return std::string{"`value`"}; },
            [&, type = old.value.type] {
              value_writer{value_, used}.push_one(
                  value,
                  {type, is_number(value) || PyList_Check(value.ptr()) ? CUVARARGS_FORM_MASK : 0,
                   nullptr});
            });
  }

  cuvarargs_key key() const { return key_; }
  cuvarargs_bytes bytes() const { return value_.bytes(); }

  void apply_to(list_object& list) {
    list_state& own = changed(list);
    replace(own.values, key_, list_view::of(bytes().data));
    if (was_number_) return;
    own.arrays.insert(own.arrays.end(), used.own().begin(), used.own().end());
    drop_replaced_arrays(own);
  }

  usage used;

 private:
  cuvarargs_key key_{};
  serializer value_;
  bool was_number_ = false;
};

inline std::string describe(const list_object& list) {
  const cuvarargs_bytes bytes = list.state->values.bytes();
  size_t length = 0;
  check(cuvarargs_to_string(bytes, nullptr, 0, &length));
  std::string described(length, ' ');
  check(cuvarargs_to_string(bytes, described.data(), length + 1, &length));
  return described;
}

inline list_object from_bytes(const nb::bytes& bytes) {
  return {std::make_shared<list_state>(
      list_state{deserializer::open({bytes.c_str(), bytes.size()}), {}})};
}

// A list on the device, with what it was made of.
template <typename Handle>
struct kept_object {
  std::shared_ptr<Handle> handle;
  list_object source;
};
using resident_object = kept_object<cuvarargs_resident>;
using live_object = kept_object<cuvarargs_live_list>;

// Calls send(bytes, stream) on the list's device. The arrays themselves are not touched.
template <typename Send>
void send_list(const list_object& list, nb::handle stream, const Send& send) {
  const std::shared_ptr<list_state> state = list.state;
  usage used;
  used.allow_gradients();
  require_unmoved(used, state->arrays);
  submit(used, given_stream(stream), [&](CUstream on) { return send(state->values.bytes(), on); });
}

inline resident_object upload(const list_object& list, nb::handle stream) {
  const list_object source = list;
  cuvarargs_resident* made = nullptr;
  send_list(source, stream, [&](cuvarargs_bytes bytes, CUstream on) {
    return cuvarargs_upload(bytes, nullptr, on, &made);
  });
  return {{made, cuvarargs_resident_destroy}, source};
}

inline live_object make_live(const list_object& list, size_t capacity, nb::handle stream) {
  const list_object source = list;
  cuvarargs_live_list* made = nullptr;
  send_list(source, stream, [&](cuvarargs_bytes bytes, CUstream on) {
    return cuvarargs_live_list_create(bytes, capacity, on, &made);
  });
  return {{made, cuvarargs_live_list_destroy}, source};
}

inline void assign_live(live_object& live, const list_object& list, nb::handle stream) {
  list_object source = list;
  send_list(source, stream, [&](cuvarargs_bytes bytes, CUstream on) {
    return cuvarargs_live_list_assign(live.handle.get(), bytes, on);
  });
  std::swap(live.source, source);
}

inline void set_live(live_object& live, nb::handle key, nb::handle value, nb::handle stream) {
  new_value change{*std::shared_ptr{live.source.state}, key, value};
  usage used;
  used.allow_gradients();
  used.follow(live.source.state->arrays);
  used.follow(change.used.own());
  submit(used, given_stream(stream), [&](CUstream on) {
    return cuvarargs_live_list_set(live.handle.get(), change.key(), change.bytes(), on);
  });
  change.apply_to(live.source);
}

}  // namespace cuvarargs::python
