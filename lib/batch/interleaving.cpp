#include "batch/interleaving.hpp"

#include <numeric>

namespace cuvarargs::lib {
namespace {

struct member {
  contested_array array;
  strided_bytes bytes;
};

// Bytes that differ modulo `period` differ. So it drops the axes that move by multiples of that, if
// no array then passes from one period into the next.
bool fold(std::vector<member>& group, i64 period) {
  std::vector<member> folded = group;
  for (member& each : folded) {
    std::vector<axis>& axes = each.bytes.axes;
    axes.erase(std::remove_if(axes.begin(), axes.end(),
                              [&](axis own) { return own.stride % period == 0; }),
               axes.end());
    each.bytes.begin = (each.bytes.begin - group.front().bytes.begin) % static_cast<u64>(period);
    if (each.bytes.end() > static_cast<u64>(period)) return false;
  }
  group = std::move(folded);
  return true;
}

// By a stride of the first array, or by what all the arrays' longest strides have in common.
bool fold(std::vector<member>& group) {
  std::vector<i64> periods;
  i64 common = 0;
  for (const member& each : group)
    common = std::gcd(common, each.bytes.axes.empty() ? 0 : each.bytes.axes[0].stride);
  for (const axis& each : group.front().bytes.axes) periods.push_back(each.stride);
  periods.push_back(common);
  // One that drops no axis would never end.
  return std::any_of(periods.begin(), periods.end(),
                     [&](i64 period) { return period != 0 && fold(group, period); });
}

void part(std::vector<member> all, u64& next, std::vector<contested_array>& parted) {
  std::sort(all.begin(), all.end(), [](const member& left, const member& right) {
    return left.bytes.begin < right.bytes.begin;
  });
  for (auto first = all.begin(); first != all.end();) {
    u64 end = first->bytes.end();
    auto last = first + 1;
    for (; last != all.end() && last->bytes.begin < end; ++last)
      end = std::max(end, last->bytes.end());
    std::vector<member> group{std::make_move_iterator(first), std::make_move_iterator(last)};
    first = last;
    if (group.size() > 1 && fold(group)) {
      part(std::move(group), next, parted);
      continue;
    }
    const u64 shift = next - group.front().bytes.begin;
    for (const member& each : group)
      parted.push_back({each.array.item,
                        each.array.column,
                        {each.bytes.begin + shift, each.bytes.end() + shift}});
    next = end + shift;
  }
}

}  // namespace

void part_interleaved(const footprint& batch, const std::vector<contested_array>& cluster,
                      u64& next, std::vector<contested_array>& parted) {
  std::vector<member> all;
  all.reserve(cluster.size());
  for (const contested_array& each : cluster)
    all.push_back({each, batch.elements(each.item, batch.column(each.column))});
  part(std::move(all), next, parted);
}

}  // namespace cuvarargs::lib
