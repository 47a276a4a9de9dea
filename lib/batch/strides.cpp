#include "batch/strides.hpp"

#include <cuvarargs/format/tuning.hpp>

namespace cuvarargs::lib {
namespace {

using wide = __int128_t;

// Whether a sum of multiples of some strides can lie within bounds. It tries the longest stride
// first, where the shorter ones leave the fewest choices: one or two, for strides that nest.
class sum_search {
 public:
  // The sum has from `least` to `most` times `stride`, which is positive.
  void add(i64 stride, wide least, wide most) {
    auto place = std::find_if(terms_.begin(), terms_.end(),
                              [&](const term& each) { return each.stride <= stride; });
    if (place == terms_.end() || place->stride != stride) place = terms_.insert(place, {stride, 0});
    place->most += most - least;
    least_ += least * stride;
  }

  bool reaches(wide low, wide high) {
    wide reach = 0;
    for (const term& each : terms_) reach += each.most * each.stride;
    return reaches(0, low - least_, high - least_, reach);
  }

 private:
  struct term {
    i64 stride;
    wide most;
  };

  // `reach` is the greatest sum of the terms from `first` on.
  bool reaches(size_t first, wide low, wide high, wide reach) {
    if (high < 0 || low > reach) return false;
    if (first == terms_.size() || ++steps_ > tuning::steps_to_find_overlap) return true;
    const term own = terms_[first];
    const wide others = reach - own.most * own.stride;
    const wide most = std::min(own.most, high / own.stride);
    for (wide times = std::max<wide>(0, (low - others + own.stride - 1) / own.stride);
         times <= most; ++times) {
      if (reaches(first + 1, low - times * own.stride, high - times * own.stride, others))
        return true;
    }
    return false;
  }

  std::vector<term> terms_;
  wide least_ = 0;
  u32 steps_ = 0;
};

}  // namespace

strided_bytes::strided_bytes(u64 first, u32 size, std::vector<axis> given)
    : begin(first), element_size(size), axes(std::move(given)) {
  for (axis& each : axes) {
    if (each.stride < 0) begin += static_cast<u64>((each.extent - 1) * each.stride);
    each.stride = std::abs(each.stride);
  }
  std::sort(axes.begin(), axes.end(),
            [](axis left, axis right) { return left.stride > right.stride; });
}

u64 strided_bytes::end() const {
  u64 last = begin;
  for (const axis& each : axes) last += static_cast<u64>((each.extent - 1) * each.stride);
  return last + element_size;
}

bool overlaps_itself(const strided_bytes& array) {
  // The first axis along which two elements differ leads forward from one of them.
  for (auto first = array.axes.begin(); first != array.axes.end(); ++first) {
    if (array.axes.back().stride == 0) return true;
    sum_search differences;
    differences.add(first->stride, 1, first->extent - 1);
    for (auto later = first + 1; later != array.axes.end(); ++later)
      differences.add(later->stride, 1 - later->extent, later->extent - 1);
    if (differences.reaches(1 - wide{array.element_size}, array.element_size - 1)) return true;
  }
  return false;
}

bool overlap(const strided_bytes& left, const strided_bytes& right) {
  // Of a left element's offset, less a right one's.
  sum_search differences;
  for (const axis& each : left.axes) {
    if (each.stride != 0) differences.add(each.stride, 0, each.extent - 1);
  }
  for (const axis& each : right.axes) {
    if (each.stride != 0) differences.add(each.stride, 1 - each.extent, 0);
  }
  const wide apart = wide{right.begin} - wide{left.begin};
  return differences.reaches(apart + 1 - left.element_size, apart + right.element_size - 1);
}

}  // namespace cuvarargs::lib
