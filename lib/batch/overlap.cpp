#include "batch/overlap.hpp"

#include <algorithm>
#include <cuvarargs/format/tuning.hpp>
#include <tuple>
#include <utility>

#include "batch/interleaving.hpp"

namespace cuvarargs::lib {
namespace {

// With its end, as asking for that in the order of addresses would miss the cache each time.
struct array {
  u64 begin;
  u64 end;
  u32 item;
  u32 column;
};

template <typename Array>
bool is_written(const footprint& batch, Array which) {
  return batch.column(which.column).is_written != 0;
}

// Whether an earlier or a written column of the item is the same array, and written.
bool repeats_written(const footprint& batch, u32 item, u32 index) {
  const auto& own = batch.column(index);
  for (u32 other = 0; other < (own.is_written != 0 ? index : batch.column_count()); ++other) {
    if (batch.column(other).is_written != 0 && batch.are_same(item, batch.column(other), own))
      return true;
  }
  return false;
}

// A short cut for the usual batch, in a quarter of the time of a sort: true if a map with a bit for
// each aligned piece of memory shows that nothing overlaps a written array. It gives up once the
// map would cost more than the sort.
bool are_plainly_apart(const footprint& batch) {
  u64 lowest = ~u64{0};
  u64 highest = 0;
  u64 address_bits = 0;
  for (u32 index = 0; index < batch.column_count(); ++index) {
    const auto column = batch.column(index);
    for (u32 item = 0; column.is_written != 0 && item < batch.item_count(); ++item) {
      const auto [address, end] = batch.range(item, column);
      if (address == end) continue;
      lowest = std::min(lowest, address);
      highest = std::max(highest, end - 1);
      address_bits |= address;
    }
  }
  if (address_bits == 0) return true;
  u64 words_left = tuning::map_words_for_each_array * batch.item_count() * batch.column_count();
  const auto words_for = [&](int bits) { return ((highest - lowest) >> bits) / 64 + 1; };
  // An array that is read may lie between two written ones, and be less aligned than they are.
  int shift = __builtin_ctzll(address_bits);
  while (shift > 8 && 16 * words_for(shift - 1) <= words_left) --shift;
  const u64 words = words_for(shift);
  if (words > words_left) return false;
  std::vector<u64> written(words);

  for (const bool writes : {true, false}) {
    for (u32 index = 0; index < batch.column_count(); ++index) {
      const auto column = batch.column(index);
      for (u32 item = 0; (column.is_written != 0) == writes && item < batch.item_count(); ++item) {
        const auto [address, end] = batch.range(item, column);
        if (address == end || address > highest || end <= lowest) continue;
        const u64 first = (std::max(address, lowest) - lowest) >> shift;
        const u64 last = (std::min(end - 1, highest) - lowest) >> shift;
        if (__builtin_sub_overflow(words_left, last / 64 - first / 64, &words_left)) return false;
        u64 clash = 0;
        u64 bits = ~u64{0} << first % 64;
        for (u64 word = first / 64; word <= last / 64; ++word, bits = ~u64{0}) {
          if (word == last / 64) bits &= ~u64{0} >> (63 - last % 64);
          clash |= written[word] & bits;
          if (writes) written[word] |= bits;
        }
        if (clash != 0 && !repeats_written(batch, item, index)) return false;
      }
    }
  }
  return true;
}

// A radix sort over the bits in which the addresses differ.
void sort_by_address(std::vector<array>& arrays) {
  const auto is_before = [](array left, array right) { return left.begin < right.begin; };
  if (arrays.size() < 128) return std::sort(arrays.begin(), arrays.end(), is_before);
  if (std::is_sorted(arrays.begin(), arrays.end(), is_before)) return;
  u64 unsorted_bits = 0;
  for (const array& each : arrays) unsorted_bits |= each.begin ^ arrays[0].begin;
  std::vector<array> sorted(arrays.size());
  while (unsorted_bits != 0) {
    constexpr u64 digit_mask = 511;
    const int shift = __builtin_ctzll(unsorted_bits);
    unsorted_bits &= ~(digit_mask << shift);
    u32 places[digit_mask + 1] = {};
    for (const array& each : arrays) ++places[each.begin >> shift & digit_mask];
    u32 total = 0;
    for (u32& place : places) total += std::exchange(place, total);
    for (const array& each : arrays) sorted[places[each.begin >> shift & digit_mask]++] = each;
    arrays.swap(sorted);
  }
}

// The arrays that lie in a cluster of overlapping ones with a write in it, other than one item's
// columns that are the same array.
std::vector<contested_array> find_contested(const footprint& batch) {
  std::vector<array> arrays;
  arrays.reserve(size_t{batch.item_count()} * batch.column_count());
  for (u32 index = 0; index < batch.column_count(); ++index) {
    const auto column = batch.column(index);
    for (u32 item = 0; item < batch.item_count(); ++item) {
      const auto [begin, end] = batch.range(item, column);
      if (begin != end) arrays.push_back({begin, end, item, index});
    }
  }
  sort_by_address(arrays);

  std::vector<contested_array> contested;
  u64 next_made_up = u64{1} << kind_shift;  // past all real addresses
  for (auto first = arrays.begin(); first != arrays.end();) {
    bool has_write = is_written(batch, *first);
    bool is_one_array = true;
    auto last = first + 1;
    for (u64 end = first->end; last != arrays.end() && last->begin < end; ++last) {
      end = std::max(end, last->end);
      has_write = has_write || is_written(batch, *last);
      is_one_array =
          is_one_array && last->item == first->item &&
          batch.are_same(first->item, batch.column(first->column), batch.column(last->column));
    }
    if (has_write && !is_one_array) {
      std::vector<contested_array> cluster;
      std::transform(first, last, std::back_inserter(cluster), [&](array each) {
        return contested_array{each.item, each.column, {each.begin, each.end}};
      });
      if (std::any_of(first, last, [&](array each) { return batch.is_strided(each.item); })) {
        part_interleaved(batch, cluster, next_made_up, contested);
      } else {
        contested.insert(contested.end(), cluster.begin(), cluster.end());
      }
    }
    first = last;
  }
  return contested;
}

void require_same_or_apart(const footprint& batch, const contested_array& left,
                           const contested_array& right) {
  const auto& own = batch.column(left.column);
  const auto& other = batch.column(right.column);
  const u32 item = left.item;
  if (left.stretch.begin >= right.stretch.end || right.stretch.begin >= left.stretch.end) return;
  if ((own.is_written == 0 && other.is_written == 0) || batch.are_same(item, own, other)) return;
  if (!overlap(batch.elements(item, own), batch.elements(item, other))) return;
  fail(CUVARARGS_INVALID_ARGUMENT,
       "item {}: column {} at [{:#x}, {:#x}) overlaps column {} at [{:#x}, {:#x}), and one is "
       "written, so threads would race: give the same array, or copy one",
       item, own.index, batch.range(item, own).begin, batch.range(item, own).end, other.index,
       batch.range(item, other).begin, batch.range(item, other).end);
}

// A number for each stretch between neighbouring bounds. Raising a range of them and finding a
// range's greatest take logarithmic time.
class range_maxima {
 public:
  explicit range_maxima(size_t stretches) : size_(stretches), nodes_(2 * stretches) {}

  void raise(size_t first, size_t last, u32 value) {
    visit(
        first, last,
        [&](node& part) {
          part.all = std::max(part.all, value), part.any = std::max(part.any, value);
        },
        [&](node& above) { above.any = std::max(above.any, value); });
  }

  u32 greatest(size_t first, size_t last) {
    u32 found = 0;
    visit(
        first, last, [&](node& part) { found = std::max(found, part.any); },
        [&](node& above) { found = std::max(found, above.all); });
    return found;
  }

 private:
  struct node {
    u32 all;  // every stretch below has at least this
    u32 any;  // some stretch below has this
  };

  // The nodes that make up the range, and those above its two ends.
  template <typename Part, typename Above>
  void visit(size_t first, size_t last, const Part& part, const Above& above) {
    for (const size_t end : {first, last - 1}) {
      for (size_t at = (size_ + end) / 2; at > 0; at /= 2) above(nodes_[at]);
    }
    for (first += size_, last += size_; first < last; first /= 2, last /= 2) {
      if (first % 2 != 0) part(nodes_[first++]);
      if (last % 2 != 0) part(nodes_[--last]);
    }
  }

  size_t size_;
  std::vector<node> nodes_;
};

}  // namespace

void require_apart(const footprint& batch, byte_range memory, bool is_written) {
  for (u32 index = 0; memory.begin != memory.end && index < batch.column_count(); ++index) {
    const auto column = batch.column(index);
    for (u32 item = 0; (is_written || column.is_written != 0) && item < batch.item_count();
         ++item) {
      const auto [begin, end] = batch.range(item, column);
      if (begin == end || begin >= memory.end || memory.begin >= end ||
          !overlap(batch.elements(item, column),
                   {memory.begin, 1, {{static_cast<i64>(memory.end - memory.begin), 1}}}))
        continue;
      fail(CUVARARGS_INVALID_ARGUMENT,
           "item {}, column {}: that memory lies within this array, so threads would race: copy it",
           item, column.index);
    }
  }
}

std::vector<u32> order_items(const footprint& batch) {
  if (are_plainly_apart(batch)) return {};
  std::vector<contested_array> contested = find_contested(batch);
  if (contested.empty()) return {};
  std::sort(contested.begin(), contested.end(),
            [](const contested_array& left, const contested_array& right) {
              return std::tie(left.item, left.column) < std::tie(right.item, right.column);
            });
  std::vector<u64> bounds;
  for (const contested_array& each : contested)
    bounds.insert(bounds.end(), {each.stretch.begin, each.stretch.end});
  std::sort(bounds.begin(), bounds.end());
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
  const auto stretches_of = [&](const contested_array& which) {
    const auto place = [&](u64 address) {
      return std::lower_bound(bounds.begin(), bounds.end(), address) - bounds.begin();
    };
    return std::pair<size_t, size_t>{place(which.stretch.begin), place(which.stretch.end)};
  };

  // For each stretch, the first launch that may read it, and the first that may write it.
  size_t leaves = 1;
  while (leaves < bounds.size()) leaves *= 2;
  range_maxima readable{leaves};
  range_maxima writable{leaves};
  std::vector<u32> launches(batch.item_count());
  for (auto first = contested.begin(); first != contested.end();) {
    u32& launch = launches[first->item];
    auto last = first;
    for (; last != contested.end() && last->item == first->item; ++last) {
      std::for_each(first, last, [&](const contested_array& other) {
        require_same_or_apart(batch, other, *last);
      });
      const auto [from, to] = stretches_of(*last);
      launch =
          std::max(launch, (is_written(batch, *last) ? writable : readable).greatest(from, to));
    }
    for (; first != last; ++first) {
      const auto [from, to] = stretches_of(*first);
      writable.raise(from, to, launch + 1);
      if (is_written(batch, *first)) readable.raise(from, to, launch + 1);
    }
  }
  if (*std::max_element(launches.begin(), launches.end()) == 0) return {};
  return launches;
}

}  // namespace cuvarargs::lib
