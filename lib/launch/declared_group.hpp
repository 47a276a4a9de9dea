#pragma once

#include <cuvarargs/format/list_view.hpp>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// The types that a kernel's list must repeat; none if it declares nothing. It borrows them.
struct declared_group {
  const cuvarargs_accepted_type* members = nullptr;
  u32 size = 0;

  // What varargs_reader::rest checks, while a wrong list can still be refused.
  void check(const list_view& list) const {
    if (size == 0) return;
    const auto accepts = [&](u32 member, u64 type) {
      return matches(type, members[member].type, members[member].mask);
    };
    if (const misfit found = list.first_misfit(0, size, accepts); found.type != 0) {
      const cuvarargs_accepted_type& wanted = members[found.index % size];
      throw_fault(CUVARARGS_TYPE_MISMATCH, found.index, wanted.type, found.type,
                  wanted.spelling == nullptr ? "" : wanted.spelling);
    }
    if (list.header.count % size != 0) {
      throw_fault(CUVARARGS_INCOMPLETE_GROUP, 0, size, list.header.count);
    }
  }
};

}  // namespace cuvarargs::lib
