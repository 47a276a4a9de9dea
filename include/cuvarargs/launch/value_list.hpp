// Makes the list of a launch whose arguments are all plain values, without the serializer.
#pragma once

#include <cstring>
#include <cuvarargs/format/error.hpp>
#include <cuvarargs/list/storable.hpp>

namespace cuvarargs::detail {

// Lists of the same types differ only in their values. So the library lays one out once, and each
// launch stores its own values in a copy.
template <typename... Ts>
class value_list {
 public:
  // Gives what use(cuvarargs_bytes) does.
  template <typename Use>
  CUVARARGS_LOCAL static cuvarargs_status with_bytes(const Use& use, const Ts&... values) {
    const value_list& blank = laid_out();
    alignas(16) u8 filled[capacity];
    std::memcpy(filled, blank.bytes_, capacity);
    [[maybe_unused]] const u32* offset = blank.offsets_;
    (std::memcpy(filled + *offset++, static_cast<const void*>(__builtin_addressof(values)),
                 sizeof(Ts)),
     ...);
    return use(cuvarargs_bytes{filled, blank.size_});
  }

 private:
  static constexpr size_t capacity =
      ((sizeof(cuvarargs_header) + 4) + ... +
       (sizeof(cuvarargs_entry) + (sizeof...(Ts) > 8 ? sizeof(cuvarargs_run) / 2 : 0) +
        sizeof(Ts)));

  value_list() {
    const cuvarargs_type types[] = {stored_value<Ts>()..., 0};
    check(cuvarargs_lay_out_values(types, sizeof...(Ts), bytes_, &size_, offsets_));
  }

  CUVARARGS_LOCAL static const value_list& laid_out() {
    static const value_list blank;
    return blank;
  }

  alignas(16) u8 bytes_[capacity] = {};
  size_t size_ = capacity;
  u32 offsets_[sizeof...(Ts) + 1] = {};
};

}  // namespace cuvarargs::detail
