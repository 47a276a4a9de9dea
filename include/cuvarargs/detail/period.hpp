// Finds how a list's types repeat, so that a regular list stores few entries.
#pragma once

#include <cstring>
#include <cuvarargs/detail/base.hpp>

namespace cuvarargs::detail {

struct repetition {
  u32 entry_count;
  u32 period;
};

// The least index from which every type equals the one `period` before it.
inline u32 repeats_from(const u8* types, u32 count, u32 period) {
  const auto repeats = [&](u32 first, u32 length) {
    const u8* later = types + sizeof(u64) * first;
    return std::memcmp(later, later - sizeof(u64) * period, sizeof(u64) * length) == 0;
  };
  u32 first = count;
  for (u32 block = 1024; block > 1 && count > 16; block /= 4) {
    while (first >= period + block && repeats(first - block, block)) first -= block;
  }
  while (first > period && repeats(first - 1, 1)) --first;
  return first;
}

// The period that leaves the fewest entries; of equals, the shortest.
inline repetition find_repetition(const u8* types, u32 count) {
  repetition best{count, count == 0 ? 0U : 1U};
  for (u32 period = 1; period <= CUVARARGS_MAX_PERIOD && period < best.entry_count; ++period) {
    const u32 entry_count = repeats_from(types, count, period);
    if (entry_count < best.entry_count) best = {entry_count, period};
    // By Fine and Wilf's theorem no longer period can beat a run this long, so the cost is linear.
    if (count - best.entry_count >= 2 * CUVARARGS_MAX_PERIOD) break;
  }
  return best;
}

}  // namespace cuvarargs::detail
