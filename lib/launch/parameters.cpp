#include "launch/parameters.hpp"

#include "finished_list.hpp"
#include "launch/pointer_check.hpp"

namespace cuvarargs::lib {
namespace {

list_view list_of(const cuvarargs_arguments& arguments, const context& here) {
  if ((arguments.resident == nullptr) == (arguments.list.data == nullptr)) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "give a list or a resident, and not both; a resident that was moved from is empty");
  }
  if (arguments.resident != nullptr) {
    here.require_own(arguments.resident->home());
    return arguments.resident->types();
  }
  const list_view list = finished_list(arguments.list, "list");
  check_pointers_if_asked(list);
  return list;
}

// What varargs_reader::rest checks, while a wrong list can still be refused.
void check_group(const list_view& list, const cuvarargs_pattern* group, u32 size) {
  const u32 horizon = list.group_horizon(0, size);
  u32 member = 0;
  for (cursor at; at.index < horizon; list.advance(at)) {
    const cuvarargs_pattern& wanted = group[member];
    const u64 found = list.locate(at).type;
    if (!matches(found, wanted.type, wanted.mask)) {
      throw_fault(CUVARARGS_TYPE_MISMATCH, at.index, wanted.type, found,
                  wanted.spelling == nullptr ? "" : wanted.spelling);
    }
    member = member + 1 == size ? 0 : member + 1;
  }
  if (list.header.count % size != 0) {
    throw_fault(CUVARARGS_INCOMPLETE_GROUP, 0, size, list.header.count);
  }
}

}  // namespace

parameters::parameters(kernel& target, const cuvarargs_arguments& given, const context& here)
    : target_(target), resident_(given.resident), list_(list_of(given, here)) {
  if (given.compiled != nullptr && given.compiled->group_size != 0) {
    check_group(list_, non_null(given.compiled->group, "compiled.group"),
                static_cast<u32>(given.compiled->group_size));
  }
  put_ordinary(given);
  varargs_ = target.list_parameter(ordinary_count_);

  const cuvarargs_envelope envelope =
      resident_ != nullptr ? resident_->envelope()
                           : cuvarargs_envelope{here.mailbox_address(), 0, list_.header};
  std::memset(bytes_ + used_, 0, varargs_.offset - used_);
  std::memcpy(bytes_ + varargs_.offset, &envelope, sizeof envelope);
  used_ = varargs_.offset + sizeof envelope;

  const size_t body = list_.header.bytes - sizeof(cuvarargs_header);
  inline_ = resident_ == nullptr && body <= varargs_.size - sizeof envelope;
  if (inline_) {
    std::memcpy(bytes_ + used_, list_.base + sizeof(cuvarargs_header), body);
    used_ += body;
  }
}

void parameters::point_to(CUdeviceptr address) {
  std::memcpy(bytes_ + varargs_.offset + offsetof(cuvarargs_envelope, address), &address,
              sizeof address);
}

void parameters::put_ordinary(size_t index, cuvarargs_bytes value) {
  const kernel::extent place = target_.parameter(index);
  // A __host__ __device__ lambda is longer on the host; <<<>>> too sends only its start.
  target_.require_size(index, place.size, std::min(value.size, place.size));
  std::fill(bytes_ + used_, bytes_ + place.offset, u8{0});
  std::memcpy(bytes_ + place.offset, non_null(value.data, "a parameter's data"), place.size);
  used_ = place.offset + place.size;
}

void parameters::put_ordinary(const cuvarargs_arguments& arguments) {
  if (arguments.compiled != nullptr) {
    ordinary_count_ = arguments.compiled->parameter_count;
    for (size_t index = 0; index < ordinary_count_; ++index) {
      put_ordinary(index, non_null(arguments.compiled->parameters, "compiled.parameters")[index]);
    }
    return;
  }
  const bool none = arguments.parameters.data == nullptr && arguments.parameters.size == 0;
  const list_view values = none ? list_view{} : finished_list(arguments.parameters, "parameters");
  check_pointers_if_asked(values);
  ordinary_count_ = values.header.count;
  const signature& types = target_.require_count(ordinary_count_, true);
  for (cursor at; at.index < ordinary_count_; values.advance(at)) {
    put_ordinary(at.index, target_.checked_argument(types, values, at));
  }
}

void parameters::complete(void** each) {
  std::memset(bytes_ + used_, 0, varargs_.offset + varargs_.size - used_);
  for (size_t index = 0; index <= ordinary_count_; ++index) {
    each[index] = bytes_ + target_.parameter(index).offset;
  }
}

}  // namespace cuvarargs::lib
