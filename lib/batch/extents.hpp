// Compares and words the shapes of an item's arrays. The Python module shares it.
#pragma once

#include <cuvarargs/list/push_views.hpp>
#include <string>

namespace cuvarargs::detail {

inline bool have_same_extents(const shape& left, const shape& right) {
  return left.rank == right.rank &&
         std::mismatch(left.extents, left.extents + left.rank, right.extents).first ==
             left.extents + left.rank;
}

// "(2, 3)"
inline std::string spell_extents(const shape& view) {
  std::string extents;
  for (u32 dimension = 0; dimension < view.rank; ++dimension)
    extents += (dimension == 0 ? "" : ", ") + std::to_string(view.extents[dimension]);
  return '(' + extents + ')';
}

}  // namespace cuvarargs::detail
