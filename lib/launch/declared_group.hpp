#pragma once

#include <cuvarargs/format/list_view.hpp>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// The types that a kernel's list must have; none if it declares nothing. It borrows them.
struct declared_group {
  const cuvarargs_accepted_type* members = nullptr;
  u32 size = 0;
  u32 once = 0;  // so many of them come first, and the others repeat

  // What the reader checks, while a wrong list can still be refused.
  void check(const list_view& list) const {
    if (size == 0) return;
    const u32 count = list.header.count;
    for (cursor at; at.index != once; list.advance(at)) {
      if (at.index == count) throw_fault(CUVARARGS_OUT_OF_ARGUMENTS, 0, count, count);
      const u64 type = list.locate(at).type;
      if (!accepts(at.index, type)) refuse(at.index, {type, at.index});
    }
    const u32 width = size - once;
    if (width == 0 && count == once) return;
    if (width == 0) {
      fail(CUVARARGS_COUNT_MISMATCH,
           "argument {}: the kernel declares only {}, and the list has {}", once, once, count);
    }
    const auto repeats = [&](u32 member, u64 type) { return accepts(once + member, type); };
    if (const misfit found = list.first_misfit(once, width, repeats); found.type != 0) {
      refuse(once + (found.index - once) % width, found);
    }
    if ((count - once) % width != 0)
      throw_fault(CUVARARGS_INCOMPLETE_GROUP, once, width, count - once);
  }

  bool accepts(u32 member, u64 type) const {
    return matches(type, members[member].type, members[member].mask);
  }

  [[noreturn]] void refuse(u32 member, misfit found) const {
    const cuvarargs_accepted_type& wanted = members[member];
    throw_fault(CUVARARGS_TYPE_MISMATCH, found.index, wanted.type, found.type,
                wanted.spelling == nullptr ? "" : wanted.spelling);
  }
};

}  // namespace cuvarargs::lib
