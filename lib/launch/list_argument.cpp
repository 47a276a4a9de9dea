#include "launch/list_argument.hpp"

#include "launch/live_list.hpp"
#include "launch/pointer_check.hpp"
#include "launch/resident.hpp"

namespace cuvarargs::lib {
namespace {

const kept_list* kept_list_of(const cuvarargs_arguments& given) {
  const auto count = [](const void* source) { return source != nullptr ? 1 : 0; };
  if (count(given.list.data) + count(given.resident) + count(given.live_list) != 1) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "give one list, resident or live list; one that was moved from is empty");
  }
  if (given.resident != nullptr) return given.resident;
  return given.live_list;
}

}  // namespace

given_arguments::given_arguments(const cuvarargs_arguments* given)
    : cuvarargs_arguments(read_options(given, "arguments")) {
  if (from_cpp != nullptr) from_cpp = &(from_cpp_ = read_options(from_cpp, "arguments.from_cpp"));
}

list_argument::list_argument(const given_arguments& given, const context& here)
    : kept_(kept_list_of(given)), mailbox_(here.mailbox_address()) {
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
  if (!fits(size)) return sizeof envelope;
  const size_t body = list_.header.bytes - sizeof(cuvarargs_header);
  std::memcpy(varargs + sizeof envelope, list_.base + sizeof(cuvarargs_header), body);
  return sizeof envelope + body;
}

}  // namespace cuvarargs::lib
