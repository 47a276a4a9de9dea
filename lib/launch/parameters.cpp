#include "launch/parameters.hpp"

#include "launch/pointer_check.hpp"

namespace cuvarargs::lib {

parameters::parameters(kernel& target, const given_arguments& given, const context& here)
    : list_argument(given, here), target_(target) {
  put_ordinary(given);
  varargs_ = target.list_parameter(ordinary_count_);
  require_room(varargs_.size);
  if (target.compiled() != nullptr) pack_for(target.compiled()->known());
  std::memset(bytes_ + used_, 0, varargs_.offset - used_);
  used_ = varargs_.offset + write(bytes_ + varargs_.offset, varargs_.size);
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
  if (arguments.from_cpp != nullptr) {
    ordinary_count_ = arguments.from_cpp->parameter_count;
    for (size_t index = 0; index < ordinary_count_; ++index) {
      put_ordinary(index, non_null(arguments.from_cpp->parameters, "from_cpp.parameters")[index]);
    }
    return;
  }
  const bool none = arguments.parameters.data == nullptr && arguments.parameters.size == 0;
  const finished_list values =
      none ? finished_list{} : finished_list{arguments.parameters, "parameters"};
  check_addresses(values);
  ordinary_count_ = values.header.count;
  const signature& types = target_.require_count(ordinary_count_, true);
  require(target_.declared(types));
  for (cursor at; at.index < ordinary_count_; values.advance(at)) {
    cuvarargs_reference scratch;
    put_ordinary(at.index, target_.checked_argument(types, values, at, scratch));
  }
}

void parameters::complete(void** each) {
  std::memset(bytes_ + used_, 0, varargs_.offset + varargs_.size - used_);
  for (size_t index = 0; index <= ordinary_count_; ++index) {
    each[index] = bytes_ + target_.parameter(index).offset;
  }
}

}  // namespace cuvarargs::lib
