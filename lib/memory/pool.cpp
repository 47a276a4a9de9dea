#include "memory/pool.hpp"

#include <chrono>
#include <cuvarargs/format/tuning.hpp>
#include <memory>
#include <thread>

namespace cuvarargs::lib {
namespace {

size_t bytes_of(const use& each) {
  return each.of->capacity + (each.of->staging ? each.of->staging->capacity : 0);
}

bool has_finished(const use& each) { return each.unfenced == 0 && has_passed(each.event); }

}  // namespace

// ---- Uses ----

use& pool::begin_use(const hold& held, stream on) {
  const std::lock_guard lock{mutex_};
  return add_use(*held, on.id);
}

void pool::end_use(use& covered) {
  const std::lock_guard lock{mutex_};
  if (covered.of->first_use == &covered) covered.of->first_use = nullptr;
  drop(covered);
}

use& pool::add_use(block& used, u64 stream_id) {
  auto found = used.uses.find(stream_id);
  if (found == used.uses.end()) {
    if (used.uses.size() >= used.uses_until_pruning) prune(used);
    if (spare_events_.empty()) {
      // With room for every event, giving one back cannot fail.
      if (event_count_ == spare_events_.capacity()) spare_events_.reserve(2 * event_count_ + 16);
      CUevent event = nullptr;
      check(cuda().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "creating an event");
      spare_events_.push_back(event);
      ++event_count_;
    }
    found = used.uses.try_emplace(stream_id).first;
    found->second.of = &used;
    found->second.stream_id = stream_id;
    found->second.event = spare_events_.back();
    spare_events_.pop_back();
  }
  use& added = found->second;
  if (used.first_use == nullptr) used.first_use = &added;
  // Refs only ever add, so the count stops long before it could wrap round to "fenced".
  if (added.unfenced < 1U << 30) ++added.unfenced;
  return added;
}

// A list that outlives many streams keeps no fence for those that have finished with it.
void pool::prune(block& used) {
  for (auto next = used.uses.begin(); next != used.uses.end();) {
    use& each = next++->second;
    if (&each != used.first_use && has_finished(each)) drop(each);
  }
  used.uses_until_pruning = 2 * used.uses.size() + tuning::least_uses_to_prune;
}

void pool::drop(use& finished) {
  spare_events_.push_back(finished.event);
  finished.of->uses.erase(u64{finished.stream_id});
}

// ---- Blocks whose owners have gone ----

void pool::queue::push(use& last) {
  last.next = nullptr;
  (oldest == nullptr ? oldest : newest->next) = &last;
  newest = &last;
  bytes += bytes_of(last);
}

std::unique_lock<std::mutex> pool::lock_sorted() {
  std::unique_lock lock{mutex_};
  sort_unowned();
  return lock;
}

void pool::sort_unowned() {
  while (unsorted_ != nullptr || unowned_ != nullptr) {
    if (unsorted_ == nullptr) {
      // They were stacked, so this puts the oldest first.
      for (block* each = unowned_.exchange(nullptr); each != nullptr;) {
        block* later = std::exchange(each, each->next);
        later->next = std::exchange(unsorted_, later);
      }
    }
    for (const auto& each : unsorted_->uses) queues_.try_emplace(each.first);  // all that can fail
    block& sorted = *std::exchange(unsorted_, unsorted_->next);
    for (auto& [stream_id, each] : sorted.uses) {
      each.unfenced == 0 ? queues_[stream_id].push(each) : add_unfenced(each);
    }
    if (sorted.uses.empty()) retire(sorted);
  }
}

void pool::add_unfenced(use& left) {
  left.next = std::exchange(queues_[left.stream_id].unfenced, &left);
  ++unfenced_count_;
}

void pool::show(stream on) {
  if (unowned_ == nullptr && unfenced_count_ == 0) return;
  auto lock = lock_sorted();
  while (true) {
    const auto waiting = queues_.find(on.id);
    if (waiting == queues_.end() || waiting->second.unfenced == nullptr) return;
    use& left = *std::exchange(waiting->second.unfenced, waiting->second.unfenced->next);
    --unfenced_count_;
    lock.unlock();
    const CUresult result = cuda().cuEventRecord(left.event, on.handle);
    lock.lock();
    if (result != CUDA_SUCCESS) add_unfenced(left);
    check(result, "recording an event");
    left.unfenced = 0;
    queues_[on.id].push(left);
  }
}

// Gives the next queue. The driver is asked without the lock, as that takes a third of a launch.
pool::queues::iterator pool::collect(queues::iterator waiting, std::unique_lock<std::mutex>& lock) {
  queue& uses = waiting->second;
  if (uses.is_being_asked) return std::next(waiting);
  while (uses.oldest != nullptr) {
    use& oldest = *uses.oldest;
    uses.is_being_asked = true;
    lock.unlock();
    const CUresult result = cuda().cuEventQuery(oldest.event);
    lock.lock();
    uses.is_being_asked = false;
    if (result == CUDA_ERROR_NOT_READY) break;
    check(result, "asking after earlier work");
    block& used = *oldest.of;
    uses.oldest = oldest.next;
    uses.bytes -= bytes_of(oldest);
    drop(oldest);
    if (used.uses.empty()) retire(used);
  }
  sort_unowned();  // the staging of what was retired
  return uses.oldest == nullptr && uses.unfenced == nullptr ? queues_.erase(waiting)
                                                            : std::next(waiting);
}

void pool::collect(stream on) {
  auto lock = lock_sorted();
  if (const auto own = queues_.find(on.id); own != queues_.end()) collect(own, lock);
}

// Taking streams in turn keeps the cost the same however many there are.
void pool::collect_some() {
  auto lock = lock_sorted();
  for (size_t visits = 0; visits < tuning::streams_visited && !queues_.empty(); ++visits) {
    auto next = queues_.upper_bound(last_visited_);
    if (next == queues_.end()) next = queues_.begin();
    last_visited_ = next->first;
    collect(next, lock);
  }
}

void pool::collect_all(std::unique_lock<std::mutex>& lock) {
  for (auto next = queues_.begin(); next != queues_.end();) next = collect(next, lock);
}

void pool::retire(block& idle) {
  idle.staging = {};
  idle.first_use = nullptr;
  idle.uses_until_pruning = 0;
  if (idle.kind != borrowed_memory) return stock_.give_back(&idle);
  const auto claim = claims_.find(idle.claimed_from);
  if (claim != claims_.end() && claim->second.by == &idle) claims_.erase(claim);
  delete &idle;
}

// ---- Handing out ----

void pool::admit(stream on, size_t bytes) {
  thread_local unsigned turn = 0;
  if (bytes > tuning::largest_lazy_list || ++turn % tuning::lazy_turns == 0) collect(on);
  const auto fits = [&] {
    const auto lock = lock_sorted();
    const auto own = queues_.find(on.id);
    const size_t queued = own == queues_.end() ? 0 : own->second.bytes;
    return queued == 0 || queued + bytes <= CUVARARGS_QUEUED_BYTES_CAP;
  };
  if (fits()) return;
  const trace_range traced{"wait for queued lists"};
  // Another thread may give the oldest event to another stream at any time, so this cannot wait
  // on it.
  for (bool first = true; !fits(); first = false) {
    if (!first) std::this_thread::sleep_for(std::chrono::microseconds{20});
    collect(on);
  }
}

hold pool::take(memory_kind kind, size_t bytes, stream on) {
  const size_t capacity = stock::capacity_for(bytes);
  block* taken = stock_.take(kind, capacity);
  if (taken == nullptr) collect(on), taken = stock_.take(kind, capacity);
  if (taken == nullptr) collect_some(), taken = stock_.take(kind, capacity);
  return hold{taken != nullptr ? taken : allocate(kind, capacity)};
}

hold pool::take_for(stream on, size_t bytes) {
  auto lock = lock_sorted();
  const auto own = queues_.find(on.id);
  const use* oldest =
      own == queues_.end() || own->second.is_being_asked ? nullptr : own->second.oldest;
  if (oldest != nullptr && oldest->of->kind == device_memory && oldest->of->uses.size() == 1 &&
      oldest->of->capacity == stock::capacity_for(bytes)) {
    own->second.oldest = oldest->next;
    own->second.bytes -= bytes_of(*oldest);
    return hold{oldest->of};
  }
  lock.unlock();
  admit(on, bytes);
  return take(device_memory, bytes, on);
}

block* pool::allocate(memory_kind kind, size_t capacity) {
  auto made = std::make_unique<block>(unowned_, &nodes_);
  made->kind = kind;
  made->capacity = capacity;
  CUresult result = stock_.allocate(*made);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    trim();
    result = stock_.allocate(*made);
  }
  if (result != CUDA_SUCCESS) {
    fail_in_driver(result, fmt::format("allocating {} bytes of {} memory for a list", capacity,
                                       kind == device_memory ? "device" : "pinned")
                               .c_str());
  }
  return made.release();
}

void pool::reserve(size_t bytes, size_t launches, stream on) {
  if (bytes == 0) return;
  const size_t most =
      std::max<size_t>(CUVARARGS_QUEUED_BYTES_CAP / 2 / stock::capacity_for(bytes), 1);
  std::vector<hold> blocks;
  const auto take_with_events = [&](memory_kind kind, size_t size) {
    block& taken = *blocks.emplace_back(take(kind, size, on));
    const std::lock_guard lock{mutex_};
    // One for the copy and one for the launch. An event that was never recorded has passed.
    for (const u64 no_stream : {~u64{0}, ~u64{1}}) add_use(taken, no_stream).unfenced = 0;
  };
  for (size_t launch = 0; launch < std::min(launches, most); ++launch) {
    take_with_events(device_memory, bytes);
    if (bytes <= tuning::largest_unstaged_copy) continue;
    for (size_t staged = 0; staged < bytes; staged += tuning::largest_cached_block) {
      take_with_events(pinned_memory, std::min(bytes - staged, tuning::largest_cached_block));
    }
  }
  blocks.clear();
  auto lock = lock_sorted();
  collect_all(lock);
}

void pool::trim() {
  auto lock = lock_sorted();
  // The streams of these may be gone, so only waiting for everything can cover them.
  std::vector<use*> unfenced;
  unfenced.reserve(unfenced_count_);
  for (auto& [stream_id, waiting] : queues_) {
    while (waiting.unfenced != nullptr) {
      unfenced.push_back(std::exchange(waiting.unfenced, waiting.unfenced->next));
    }
  }
  unfenced_count_ = 0;
  lock.unlock();
  try {
    stock::wait_for_gpu();
  } catch (...) {
    lock.lock();
    for (use* each : unfenced) add_unfenced(*each);
    throw;
  }
  lock.lock();
  for (use* each : unfenced) {
    each->unfenced = 0;
    queues_[each->stream_id].push(*each);
  }
  collect_all(lock);
  for (; !spare_events_.empty(); spare_events_.pop_back(), --event_count_) {
    check(cuda().cuEventDestroy(spare_events_.back()), "destroying an event");
  }
  lock.unlock();
  stock_.trim();
}

cuvarargs_memory pool::usage() {
  auto lock = lock_sorted();
  collect_all(lock);
  return stock_.usage();
}

// ---- Borrowed memory ----

std::pair<pool::claims::iterator, pool::claims::iterator> pool::overlapping(address_range range) {
  auto first = claims_.upper_bound(range.begin);
  if (first != claims_.begin() && std::prev(first)->second.end > range.begin) --first;
  return {first, claims_.lower_bound(range.end)};
}

pool::readers pool::readers_of(address_range range, std::optional<u64> stream_id, u64 if_idle_id) {
  readers found = readers::none;
  for (auto [claim, end] = overlapping(range); claim != end; ++claim) {
    if (claim->second.by->owners != 0) return readers::others;
    for (const auto& [id, each] : claim->second.by->uses) {
      if (has_finished(each)) continue;
      if (id != stream_id && id != if_idle_id) return readers::others;
      // A stream that read the memory has waited for the copy that filled it.
      found = std::max(found, id == stream_id ? readers::own_stream : readers::idle_stream);
    }
  }
  return found;
}

bool pool::can_claim(address_range range, u64 stream_id, u64 if_idle_id) {
  const auto lock = lock_sorted();
  return readers_of(range, stream_id, if_idle_id) != readers::others;
}

hold pool::claim(address_range range, std::optional<stream> on, stream if_idle,
                 bool after_own_work) {
  const auto lock = lock_sorted();
  const readers earlier = readers_of(range, on ? std::optional{on->id} : std::nullopt, if_idle.id);
  if (earlier == readers::others) return {};
  hold made{new block{unowned_, &nodes_}};
  made->kind = borrowed_memory;
  made->address = range.begin;

  // The new block's first use comes after the earlier work, so it stands for their ranges too.
  const auto [first, last] = overlapping(range);
  if (earlier != readers::none) {
    range = {std::min(range.begin, first->first), std::max(range.end, std::prev(last)->second.end)};
  }
  claims added{{range.begin, {range.end, &*made}}};
  const bool is_own =
      earlier == readers::own_stream || (earlier == readers::none && after_own_work);
  add_use(*made, is_own ? on.value_or(if_idle).id : if_idle.id);
  made->claimed_from = range.begin;
  claims_.erase(first, last);
  claims_.merge(added);
  return made;
}

}  // namespace cuvarargs::lib
