// Finds how a list's types repeat, so that it stores few entries and a kernel checks few types.
// docs/format.md fixes each choice that is made here.
#pragma once

#include <algorithm>
#include <cstring>
#include <cuvarargs/format/type_bits.hpp>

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

// The types of a list's entries, and its runs.
class type_tables {
 public:
  // Format version 1 has no runs.
  type_tables(const u8* types, u32 count, u32 version)
      : types_(types), count_(count), version_(version), repeat_(find_repetition(types, count)) {
    if (version > 1 && repeat_.entry_count > 8) add_runs();
  }

  repetition repeat() const { return repeat_; }
  u32 odd_count() const { return odd_count_; }
  u32 run_count() const { return run_count_; }
  const cuvarargs_run* runs() const { return runs_; }

  // That of argument `index`, or the usual one in its place if it is odd.
  u64 entry_type(u32 index) const {
    return odd_count_ != 0 && index + repeat_.period >= repeat_.entry_count
               ? usual_type(index, repeat_.period)
               : type_at(index);
  }

  // Of the last group, and of the odd arguments too. One that differs by more than a read can
  // overlook leaves a hash that no group has.
  group_summary summary() const {
    const u32 period = repeat_.period;
    group_summary group{version_};
    for (u32 index = count_ - period; index < count_; ++index) group.add(entry_type(index));
    for (const cuvarargs_run* odd = runs_; odd != runs_ + odd_count_; ++odd) {
      if (group_summary::hashed_bits(odd->type) !=
          group_summary::hashed_bits(entry_type(odd->last))) {
        group.hash = 0;
      }
      const u32 member = period - 1 - (count_ - 1 - odd->last) % period;
      group.const_members |= (group_summary::const_bit(odd->type) != 0 ? 1U : 0U) << member;
    }
    return group;
  }

 private:
  u64 type_at(u32 index) const {
    u64 type = 0;
    std::memcpy(&type, types_ + sizeof type * index, sizeof type);
    return type;
  }

  // The period with which the list's end nearly repeats. A longer one has to be clearly better.
  u32 rough_period() const {
    u32 best = 1;
    u32 fewest = count_;
    for (u32 period = 1; period <= std::min(CUVARARGS_MAX_PERIOD, count_ / 4) && fewest > 2;
         ++period) {
      u32 misses = 0;
      for (u32 index = std::max(period, count_ - std::min(count_, 256U)); index < count_; ++index) {
        misses += type_at(index) != type_at(index - period) ? 1 : 0;
      }
      if (period == 1 || 8 * misses + 16 < 7 * fewest) best = period, fewest = misses;
    }
    return best;
  }

  // By a vote of the last three arguments that are in step with `index`.
  u64 usual_type(u32 index, u32 period) const {
    const u32 last = count_ - 1 - (count_ - 1 - index) % period;
    const u64 earlier = type_at(last - period);
    return earlier == type_at(last - 2 * period) ? earlier : type_at(last);
  }

  // Takes as odd the last few arguments that break the period, where that spares more entries than
  // it adds runs. Gives the number of entries that then come before the repeated ones.
  u32 find_odd_arguments(u32 period) {
    u64 usual[CUVARARGS_MAX_PERIOD];
    for (u32 back = 0; back < period; ++back) usual[back] = usual_type(count_ - 1 - back, period);
    u32 best_head = count_;
    u32 head = count_;
    for (u32 odd = 0, back = 0;; ++odd) {
      for (; head > 0 && type_at(head - 1) == usual[back]; --head) {
        back = back + 1 == period ? 0 : back + 1;
      }
      if (head + period <= count_ && head + odd < best_head + odd_count_) {
        best_head = head;
        odd_count_ = odd;
      }
      // One of another size would move the values behind it.
      if (head == 0 || odd == CUVARARGS_MAX_ODD_ARGUMENTS ||
          value_size(type_at(head - 1)) != value_size(usual[back])) {
        return best_head;
      }
      --head;
      runs_[odd] = {type_at(head), head, 0};
      back = back + 1 == period ? 0 : back + 1;
    }
  }

  // After the odd arguments' runs, one for each type in each place of the period, from the list's
  // end. `type_of` is asked for the arguments below `end`. False if there are too many.
  template <typename TypeOf>
  bool find_runs(u32 period, u32 end, const TypeOf& type_of) {
    run_count_ = odd_count_;
    u8 likely[64] = {};  // spares a search, and its mispredicted end
    u32 back = 0;
    u8 backs[CUVARARGS_MAX_RUNS];
    for (u32 index = end; index-- > 0; back = back + 1 == period ? 0 : back + 1) {
      const u64 type = type_of(index);
      const auto is_own = [&](u32 run) { return runs_[run].type == type && backs[run] == back; };
      u8& run = likely[mix(back, type) % 64];
      if (run >= odd_count_ && run < run_count_ && is_own(run)) continue;
      for (run = static_cast<u8>(odd_count_); run < run_count_ && !is_own(run);) ++run;
      if (run < run_count_) continue;
      if (run_count_ == CUVARARGS_MAX_RUNS) return false;
      backs[run_count_] = static_cast<u8>(back);
      // What repeats does so to the end.
      const u32 laps = index + period >= end ? (count_ - 1 - index) / period : 0;
      runs_[run_count_++] = {type, index + laps * period, period};
    }
    return true;
  }

  void add_runs() {
    const repetition exact = repeat_;
    const u32 period = rough_period();
    const u32 head = find_odd_arguments(period);
    if (odd_count_ != 0) {
      repeat_ = {head + period, period};
      // From an end that is in step with the list's, so that the runs come in descending order.
      const u32 end = head + period + (count_ - head) % period;
      if (find_runs(period, end, [&](u32 index) { return entry_type(index); }) &&
          repeat_.entry_count + run_count_ < exact.entry_count) {
        return;
      }
      repeat_ = exact;
      odd_count_ = 0;
    }
    if (!find_runs(period, count_, [&](u32 index) { return type_at(index); }) ||
        2 * run_count_ > exact.entry_count) {
      run_count_ = 0;
    }
  }

  const u8* types_;
  u32 count_;
  u32 version_;
  repetition repeat_;
  u32 odd_count_ = 0;
  u32 run_count_ = 0;
  cuvarargs_run runs_[CUVARARGS_MAX_RUNS];
};

}  // namespace cuvarargs::detail
