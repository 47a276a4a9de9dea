#include "launch/live_list.hpp"

#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/list/replace.hpp>

#include "launch/pointer_check.hpp"
#include "memory/graph_holds.hpp"

namespace cuvarargs::lib {
namespace {

list_view view_of(const list_bytes& list) { return list_view::of(list.data()); }

// The lanes behind the first hold only values, which no check reads.
list_bytes without_numbers(const list_view& list) { return {list.base, list.header.lane_ends[0]}; }

std::optional<patches> patches_in(const list_view& list, cuvarargs_key argument,
                                  const list_view& value) {
  return patches_for(place_of(list, argument), value, layout_bits_may::gain);
}

// Whether `set` would write `wanted` to this list too.
bool takes(const list_view& list, cuvarargs_key argument, const list_view& value,
           const patches& wanted) {
  try {
    const std::optional<patches> found = patches_in(list, argument, value);
    const auto same_place = [](patch left, patch right) { return left.offset == right.offset; };
    return found &&
           std::equal(found->begin(), found->end(), wanted.begin(), wanted.end(), same_place);
  } catch (const error&) {
    return false;
  }
}

// The references, which say where the payload lies, end with the first lane.
bool have_one_layout(const list_view& left, const list_view& right) {
  const cuvarargs_header& header = left.header;
  if (std::memcmp(&header, &right.header, sizeof header) != 0 ||
      !std::equal(left.base + header.entries_offset, left.base + header.lane_ends[0],
                  right.base + header.entries_offset)) {
    return false;
  }
  for (cursor at; at.index != header.count; left.advance(at)) {
    const located value = left.locate(at);
    const auto record_in = [&](const list_view& list) {
      return list_view::of(list.elements_at(value.offset).data());
    };
    if (is_record(value.type) && !have_one_layout(record_in(left), record_in(right))) return false;
  }
  return true;
}

std::string name_or_empty(cuvarargs_key argument) {
  const text name = argument.name != nullptr ? name_in(argument) : text{};
  return {name.data(), name.size()};
}

std::string describe(cuvarargs_key argument) {
  return argument.name != nullptr ? fmt::format("argument {:?}", name_or_empty(argument))
                                  : fmt::format("argument {}", argument.index);
}

}  // namespace

live_list::live_list(context& here, const list_view& list, size_t capacity)
    : kept_list(here, "live list"),
      capacity_(std::max<size_t>(capacity, list.header.bytes)),
      memory_(here, {list.base, list.header.bytes},
              std::max<size_t>(capacity_, tuning::live_bytes_fetched_ahead)),
      assigned_(without_numbers(list)) {}

cuvarargs_header live_list::header() const {
  cuvarargs_header stand_in{};
  stand_in.magic = CUVARARGS_LIVE_MAGIC;
  stand_in.version = CUVARARGS_FORMAT_VERSION;
  return stand_in;
}

void live_list::check(const declared_group& group) const {
  const std::lock_guard lock{mutex_};
  group.check(view_of(assigned_));
  for (const list_bytes& each : captured_lists_) group.check(view_of(each));
}

void live_list::note_node(const declared_group& group) const {
  if (group.size == 0) return;
  const cuvarargs_accepted_type* end = group.members + group.size;
  const auto is_same = [&](const captured_group& known) {
    return group.once == known.once && group.spelled == known.spelled &&
           std::equal(group.members, end, known.members.begin(), known.members.end(),
                      [](const auto& left, const auto& right) { return left.type == right.type; });
  };
  const std::lock_guard lock{mutex_};
  if (std::any_of(captured_groups_.begin(), captured_groups_.end(), is_same)) return;
  captured_group added{
      {group.members, end}, std::vector<std::string>(group.size), group.once, group.spelled};
  for (u32 member = 0; member < group.size; ++member) {
    const char*& spelling = added.members[member].spelling;
    if (spelling != nullptr) spelling = (added.spellings[member] = spelling).c_str();
  }
  captured_groups_.push_back(std::move(added));
}

void live_list::require_suits_graphs(const list_view& list) const {
  for (const captured_group& each : captured_groups_) {
    try {
      declared_group{each.members.data(), static_cast<u32>(each.members.size()), each.once, false,
                     each.spelled}
          .check(list);
    } catch (const error& refusal) {
      fail(refusal.status(),
           "a kernel that was captured with this live list refuses the new list: {}",
           refusal.what());
    }
  }
  for (const auto& [key, value] : captured_sets_) {
    const cuvarargs_key argument{key.first.empty() ? nullptr : key.first.c_str(), key.second,
                                 key.first.size()};
    if (!takes(list, argument, view_of(value),
               patches_in(view_of(assigned_), argument, view_of(value)).value_or(patches{}))) {
      fail(CUVARARGS_INVALID_ARGUMENT,
           "{}: a captured `set` writes it where it lies now, and the new list moves or lacks it: "
           "keep the list's types and lengths, or make another live list",
           describe(argument));
    }
  }
}

void live_list::assign(const list_view& list, CUstream handle) {
  require_home(context::current());
  const cuvarargs_bytes bytes{list.base, list.header.bytes};
  if (bytes.size > capacity_) {
    fail(CUVARARGS_DOES_NOT_FIT,
         "the list takes {} bytes, and the live list has {}: reserve more when you make it",
         bytes.size, capacity_);
  }
  const relaxed_capture relaxed;
  check_addresses(list);
  const std::optional<stream> on = home().enter(handle);
  const trace_range traced{"upload"};
  if (on) home().blocks().admit(*on, bytes.size);
  list_bytes kept = without_numbers(list);

  const std::lock_guard lock{mutex_};
  require_suits_graphs(list);
  if (!on) captured_lists_.reserve(captured_lists_.size() + 1);
  write(0, bytes, handle, on);
  const auto is_alike = [&](const list_bytes& each) {
    return have_one_layout(view_of(each), list);
  };
  if (on) {
    assigned_ = std::move(kept);
  } else if (std::none_of(captured_lists_.begin(), captured_lists_.end(), is_alike)) {
    captured_lists_.push_back(std::move(kept));
  }
}

void live_list::set(cuvarargs_key argument, const list_view& value, CUstream handle) {
  require_home(context::current());
  const relaxed_capture relaxed;
  check_addresses(value);
  const std::optional<stream> on = home().enter(handle);

  const std::lock_guard lock{mutex_};
  const std::optional<patches> changes = patches_in(view_of(assigned_), argument, value);
  if (!changes) {
    fail(
        CUVARARGS_DOES_NOT_FIT,
        "{}: the new value cannot take the old one's place, as its size or layout differs or it is "
        "rows or a list: assign the whole list",
        describe(argument));
  }
  for (const list_bytes& each : captured_lists_) {
    if (takes(view_of(each), argument, value, *changes)) continue;
    fail(CUVARARGS_INVALID_ARGUMENT,
         "{}: a captured `assign` moves or lacks it, so only the graph knows where it lies: assign "
         "the whole list",
         describe(argument));
  }
  for (const patch& each : *changes) write(each.offset, each.bytes, handle, on);
  if (on) return;
  captured_sets_[{name_or_empty(argument), argument.index}] = {value.base, value.header.bytes};
}

// A captured copy reads its source at each replay, so the graph gets one of its own.
void live_list::write(size_t offset, cuvarargs_bytes bytes, CUstream handle,
                      std::optional<stream> on) {
  if (bytes.size == 0) return;
  const CUdeviceptr target = memory_.address() + offset;
  if (on) return memory_.use_on(*on, [&] { send(home().blocks(), bytes, target, *on); });
  const device_copy source{home(), bytes};
  CUgraph graph = capturing_graph(handle);
  add_hold(graph) = memory_.for_graph();
  add_hold(graph) = source.for_graph();
  lib::check(cuda().cuMemcpyDtoDAsync(target, source.address(), bytes.size, handle),
             "capturing the copy");
}

}  // namespace cuvarargs::lib
