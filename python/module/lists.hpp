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
  list_state added;
  usage used;
  used.allow_gradients();
  value_writer writer{added.values, used};
  // The arrays of a tuple or a dict of several count as no argument's, and so stay.
  const auto push = [&](const auto& work) {
    const u32 first = added.values.count();
    work();
    added.holders.resize(used.own().size(),
                         added.values.count() == first + 1 ? first : CUVARARGS_MAX_ARGUMENTS);
  };
  for (size_t index = 0; index < positional.size(); ++index)
    blaming(position(index), [&] { push([&] { writer.push(nb::object{positional[index]}); }); });
  for (const auto [name, value] : named) {
    nb::dict one;
    one[name] = value;
    push([&] { writer.push_names(one); });
  }
  list_state& own = changed(list);
  const u32 earlier = own.values.count();
  append(own.values, added.values);
  own.arrays.insert(own.arrays.end(), used.own().begin(), used.own().end());
  for (const u32 holder : added.holders) own.holders.push_back(earlier + holder);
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
    holder_ = old.index;
    is_whole_argument_ = old.origin == 0;
    used.allow_gradients();
    blaming([] { return std::string{"`value`"}; },
            [&, type = old.value.type] {
              value_writer{value_, used}.push_one(value,
                                                  {type, is_number(value) ? ~u64{0} : 0, nullptr});
            });
  }

  cuvarargs_key key() const { return key_; }
  cuvarargs_bytes bytes() const { return value_.bytes(); }

  void apply_to(list_object& list) {
    used_arrays dropped;  // last, since that may run Python code
    list_state& own = changed(list);
    replace(own.values, key_, list_view::of(bytes().data));
    for (size_t at = own.arrays.size(); is_whole_argument_ && at-- > 0;) {
      if (own.holders[at] != holder_) continue;
      dropped.push_back(std::move(own.arrays[at]));
      own.arrays.erase(own.arrays.begin() + static_cast<i64>(at));
      own.holders.erase(own.holders.begin() + static_cast<i64>(at));
    }
    own.arrays.insert(own.arrays.end(), used.own().begin(), used.own().end());
    own.holders.resize(own.arrays.size(), holder_);
  }

  usage used;

 private:
  cuvarargs_key key_{};
  serializer value_;
  u32 holder_ = 0;
  bool is_whole_argument_ = false;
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
      list_state{deserializer::open({bytes.c_str(), bytes.size()}), {}, {}})};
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
  require_unmoved(used, change.used.own());
  submit(used, given_stream(stream), [&](CUstream on) {
    return cuvarargs_live_list_set(live.handle.get(), change.key(), change.bytes(), on);
  });
  change.apply_to(live.source);
}

}  // namespace cuvarargs::python
