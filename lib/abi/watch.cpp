// Which lists are being read on the host: so that a reader notices when its list has changed, and a
// push notices a view that points into one.
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "types/failure.hpp"

using namespace cuvarargs::lib;

namespace {

// Never freed, since a reader may look at its generation at any time.
struct watch {
  u64 generation = 0;
  u64 begin = 0;
  watch* next_spare = nullptr;
};

struct watches {
  std::mutex mutex;
  std::deque<watch> all;
  watch* spare = nullptr;
  std::map<u64, u64> payload_ends;  // by their beginnings
};

watches& known() {
  static auto* instance = new watches;
  return *instance;
}

size_t payload_count = 0;

}  // namespace

cuvarargs_status cuvarargs_watch(cuvarargs_bytes payload, const cuvarargs_u64** generation) {
  return guarded([&] {
    non_null(generation, "generation");
    watches& each = known();
    const std::lock_guard lock{each.mutex};
    if (each.spare == nullptr) each.spare = &each.all.emplace_back();
    const auto begin = reinterpret_cast<u64>(payload.data);
    if (payload.size != 0) each.payload_ends[begin] = begin + payload.size;
    __atomic_store_n(&payload_count, each.payload_ends.size(), __ATOMIC_RELAXED);
    each.spare->begin = begin;
    *generation = &std::exchange(each.spare, each.spare->next_spare)->generation;
  });
}

void cuvarargs_unwatch(const cuvarargs_u64* generation) {
  auto* ended = reinterpret_cast<watch*>(const_cast<u64*>(generation));
  watches& each = known();
  const std::lock_guard lock{each.mutex};
  __atomic_fetch_add(&ended->generation, 1, __ATOMIC_RELAXED);
  each.payload_ends.erase(ended->begin);
  __atomic_store_n(&payload_count, each.payload_ends.size(), __ATOMIC_RELAXED);
  ended->next_spare = std::exchange(each.spare, ended);
}

int cuvarargs_is_watched(const void* address) {
  watches& each = known();
  const std::lock_guard lock{each.mutex};
  const auto after = each.payload_ends.upper_bound(reinterpret_cast<u64>(address));
  return after != each.payload_ends.begin() &&
                 reinterpret_cast<u64>(address) < std::prev(after)->second
             ? 1
             : 0;
}

const size_t* cuvarargs_watched_count() { return &payload_count; }
