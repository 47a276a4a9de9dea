#include "launch/parameters.hpp"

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

parameters::parameters(kernel& target, const cuvarargs_arguments& given, const context& here)
    : target_(target), kept_(kept_list_of(given)) {
  if (given.compiled != nullptr && given.compiled->group_size != 0) {
    group_ = {non_null(given.compiled->group, "compiled.group"),
              static_cast<u32>(given.compiled->group_size)};
  }
  if (kept_ != nullptr) {
    kept_->require_home(here);
    kept_->check(group_);
  } else {
    list_ = {given.list, "list"};
    check_pointers_if_asked(list_);
    group_.check(list_);
  }
  put_ordinary(given);
  varargs_ = target.list_parameter(ordinary_count_);

  const cuvarargs_envelope envelope{here.mailbox_address(), 0,
                                    kept_ != nullptr ? kept_->header() : list_.header};
  std::memset(bytes_ + used_, 0, varargs_.offset - used_);
  std::memcpy(bytes_ + varargs_.offset, &envelope, sizeof envelope);
  used_ = varargs_.offset + sizeof envelope;
  if (kept_ != nullptr) return;

  const size_t body = list_.header.bytes - sizeof(cuvarargs_header);
  inline_ = list_.header.bytes <= inline_capacity();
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
  const finished_list values =
      none ? finished_list{} : finished_list{arguments.parameters, "parameters"};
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
