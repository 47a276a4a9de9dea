#pragma once

#include <cuvarargs/format/list_view.hpp>

#include "types/declared_types.hpp"

namespace cuvarargs::lib {

// The types that a kernel's list must have; none if it declares nothing. It borrows them.
struct declared_group {
  const cuvarargs_accepted_type* members = nullptr;
  u32 size = 0;
  u32 once = 0;  // so many of them come first, and the others repeat
  bool never_spills = false;
  const declared_types* spelled = nullptr;  // if that is where they come from

  // What the reader checks, while a wrong list can still be refused.
  void check(const list_view& list) const {
    const u32 count = list.header.count;
    cursor at;
    for (; at.index != once; list.advance(at)) {
      if (at.index == count) throw_fault(CUVARARGS_OUT_OF_ARGUMENTS, 0, count, count);
      const u64 type = list.locate(at).type;
      if (!accepts(at.index, type)) refuse(at.index, {type, at.index});
    }
    const u32 width = size - once;
    if (width == 0 && count == once) return;
    if (width == 0) throw_fault(CUVARARGS_COUNT_MISMATCH, once, once, count);
    const auto repeats = [&](u32 member, u64 type) { return accepts(once + member, type); };
    if (const misfit found = list.first_misfit(at, width, repeats); found.type != 0) {
      refuse(once + (found.index - once) % width, found);
    }
    if ((count - once) % width != 0)
      throw_fault(CUVARARGS_INCOMPLETE_GROUP, once, width, count - once);
  }

  // A member that a spelling only bounds gives a stamp that the kernel does not know.
  u64 stamp() const {
    u64 hash = stamp_seed(once, never_spills);
    for (u32 member = 0; member < size; ++member) hash = mix(hash, members[member].type);
    return hash;
  }

  bool accepts(u32 member, u64 type) const {
    return matches(type, members[member].type, members[member].mask) &&
           (spelled == nullptr || spelled->names(member, type));
  }

  [[noreturn]] void refuse(u32 member, misfit found) const {
    if (spelled != nullptr) spelled->require_names(member, found.type, found.index);
    const cuvarargs_accepted_type& wanted = members[member];
    throw_fault(CUVARARGS_TYPE_MISMATCH, found.index, wanted.type, found.type,
                wanted.spelling == nullptr ? "" : wanted.spelling);
  }
};

}  // namespace cuvarargs::lib
