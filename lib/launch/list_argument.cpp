#include "launch/list_argument.hpp"

#include "launch/live_list.hpp"
#include "launch/pointer_check.hpp"
#include "launch/resident.hpp"

namespace cuvarargs::lib {

const kept_list* given_arguments::kept() const {
  if (count_given(list.data, resident, live_list) != 1) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "give one list, resident or live list; one that was moved from is empty");
  }
  if (resident != nullptr) return resident;
  return live_list;
}

given_arguments::given_arguments(const cuvarargs_arguments* given)
    : cuvarargs_arguments(read_options(given, "arguments")) {
  if (from_cpp != nullptr) from_cpp = &(from_cpp_ = read_options(from_cpp, "arguments.from_cpp"));
}

list_argument::list_argument(const given_arguments& given, const context& here)
    : kept_(given.kept()), mailbox_(here.mailbox_address()) {
  if (kept_ != nullptr) {
    kept_->require_home(here);
  } else {
    list_ = {given.list, "list"};
    check_addresses(list_);
  }
  const cuvarargs_cpp_launch* known = given.from_cpp;
  if (known == nullptr) return;
  if (known->group_size != 0) non_null(known->group, "from_cpp.group");
  require({known->group, static_cast<u32>(known->group_size),
           static_cast<u32>(std::min(known->once_size, known->group_size)),
           known->never_spills != 0});
  inspected_ = known->inspected;
}

void list_argument::require(const declared_group& group) {
  group_ = group;
  if (group.size == 0) return;
  kept_ != nullptr ? kept_->check(group) : group.check(list_);
}

std::string list_argument::why_not_inline(size_t varargs_size) const {
  if (kept_ != nullptr) return "a list on the device";
  if (list_.header.is_over_aligned != 0)
    return "one that needs more alignment than parameters have";
  return fmt::format("one of {} bytes, for a parameter that holds {}", list_.header.bytes,
                     varargs_size - offsetof(cuvarargs_envelope, header));
}

void list_argument::require_room(size_t varargs_size) const {
  if (!group_.never_spills || fits(varargs_size)) return;
  fail(CUVARARGS_DOES_NOT_FIT,
       "an inline_varargs takes only a list that fits it, and this is {}: declare a larger one, or "
       "a varargs",
       why_not_inline(varargs_size));
}

void list_argument::stamp(cuvarargs_envelope& envelope) const {
  if (group_.size != 0) envelope.header.group_hash = inspected_stamp(group_.stamp(), inspected_);
}

size_t list_argument::write(u8* varargs, size_t size) const {
  cuvarargs_envelope envelope{mailbox_, 0, kept_ != nullptr ? kept_->header() : list_.header};
  stamp(envelope);
  std::memcpy(varargs, &envelope, sizeof envelope);
  if (known_ != nullptr) return write_values(varargs, size);
  if (!fits(size)) return sizeof envelope;
  const size_t body = list_.header.bytes - sizeof(cuvarargs_header);
  std::memcpy(varargs + sizeof envelope, list_.base + sizeof(cuvarargs_header), body);
  return sizeof envelope + body;
}

// As format/known_layout.hpp has it.
size_t list_argument::write_values(u8* varargs, size_t size) const {
  const cuvarargs_header& known = known_->known_header();
  if (!known_values_fit(known, size)) return sizeof(cuvarargs_envelope);
  const list_view list =
      kept_ != nullptr ? kept_->fixed_values().value_or(list_view{}) : list_view{list_};
  const u8* end = list.values + list.header.bytes;
  u8* next = std::copy(end - known.lane_ends[4], end, varargs + sizeof(cuvarargs_envelope));
  next = std::fill_n(next, known_value_bytes(known) - known.lane_ends[4], 0);
  if (fits(size))
    next = std::copy(list.base + sizeof(cuvarargs_header), list.base + list.header.entries_offset,
                     next);
  return next - varargs;
}

}  // namespace cuvarargs::lib
