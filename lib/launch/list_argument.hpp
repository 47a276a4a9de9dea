// The list of one launch, and how it goes into a kernel's varargs.
#pragma once

#include "launch/finished_list.hpp"
#include "launch/kept_list.hpp"
#include "launch/layout.hpp"

namespace cuvarargs::lib {

// A caller's cuvarargs_arguments and what it points to, each in today's size.
class given_arguments : public cuvarargs_arguments {
 public:
  explicit given_arguments(const cuvarargs_arguments* given);
  given_arguments(const given_arguments&) = delete;
  given_arguments& operator=(const given_arguments&) = delete;

  // Null if the list is given as bytes.
  const kept_list* kept() const;

 private:
  cuvarargs_cpp_launch from_cpp_;
};

// Making it runs every check of the list.
class list_argument {
 public:
  list_argument(const given_arguments& given, const context& here);

  // Null if the list was given as bytes.
  const kept_list* kept() const { return kept_; }
  // Only if it was.
  const finished_list& list() const { return list_; }
  const declared_group& group() const { return group_; }

  // Parameters are aligned to 16 and no more.
  bool fits(size_t varargs_size) const {
    const u32 bytes = known_ == nullptr
                          ? list_.header.bytes
                          : list_.header.entries_offset + known_value_bytes(known_->known_header());
    return kept_ == nullptr && list_.header.is_over_aligned == 0 &&
           offsetof(cuvarargs_envelope, header) + bytes <= varargs_size;
  }

  // From now on, for a kernel that was compiled for the list's layout, unless that is null.
  void pack_for(const layout* known) { known_ = known; }

  // Throws unless the list is what the kernel declares.
  void require(const declared_group& group);

  // "one of 5000 bytes, for a parameter that holds 3568"
  std::string why_not_inline(size_t varargs_size) const;
  // Throws if the kernel declares an inline_varargs, and the list does not fit it.
  void require_room(size_t varargs_size) const;
  // Tells the kernel what has been checked.
  void stamp(cuvarargs_envelope& envelope) const;

  // Writes the start of a varargs, and gives its length. Unless the list fits, that lacks its
  // address.
  size_t write(u8* varargs, size_t size) const;

 private:
  size_t write_values(u8* varargs, size_t size) const;

  const kept_list* kept_;
  const layout* known_ = nullptr;
  finished_list list_;
  declared_group group_;
  u64 inspected_ = 0;
  CUdeviceptr mailbox_;
};

}  // namespace cuvarargs::lib
