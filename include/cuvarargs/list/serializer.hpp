// The one writer of the wire format. Typed pushes, the C ABI and the validator all end here.
#pragma once

#include <atomic>
#include <cuvarargs/list/name_table.hpp>
#include <cuvarargs/list/type_tables.hpp>
#include <mutex>
#include <new>
#include <utility>

namespace cuvarargs::detail {

// What follows from all the arguments together.
struct list_facts {
  u64 large_value_bytes = 0;
  u32 depth = 0;
  u8 device = 0;
  bool is_over_aligned = false;
};

struct list_parts {
  // The header and the payload. Sealing writes the rest of the list behind them.
  mutable buffer<1024> front;
  buffer<256> types;
  buffer<256> lanes[lane_count];
  name_table names;
  list_facts facts;
  u32 version = CUVARARGS_FORMAT_VERSION;
};

// A push appends a type and a value. The tables are worked out once, when the bytes are asked for.
// Only push_value and push_slot are atomic by themselves; put anything else in a transaction.
class serializer : list_parts {
 public:
  serializer() { front.resize(sizeof(cuvarargs_header)); }
  // Writes an earlier format, to check a list that has it.
  explicit serializer(u32 format_version) : serializer() { version = format_version; }
  serializer(const serializer& other) : serializer(other, std::lock_guard{other.sealing_}) {}
  serializer(serializer&& other) noexcept { take(other); }
  serializer& operator=(const serializer& other) { return *this = serializer{other}; }
  serializer& operator=(serializer&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }
  ~serializer() { unwatch(); }

  u32 count() const { return static_cast<u32>(types.size() / sizeof(u64)); }
  u64 last_type() const { return types.item<u64>(count() - 1); }
  u32 format_version() const { return version; }
  u32 payload_end() const { return static_cast<u32>(front.size()); }
  u8* at(u32 offset) { return front.data() + offset; }

  void clear() {
    types.resize(0);
    for (auto& lane : lanes) lane.resize(0);
    restore({0, sizeof(cuvarargs_header), {}});
  }

  // `size` is value_size(type).
  [[gnu::always_inline]] void push_value(u64 type, const void* value, u32 size) {
    std::memcpy(push_slot(type, size), value, size);
  }

  // Gives the place for the value. Typed stores, unlike memcpy, let a loop of pushes keep the
  // buffers' ends in registers.
  [[gnu::always_inline]] void* push_slot(u64 type, u32 size) {
    buffer<256>& lane = lanes[lane_of(size)];
    if (size > 16) require_bulk(size);
    // Read whatever the other test says, so that it stays in a register.
    const bool value_fits = lane.has_room(size);
    if (rarely(!types.has_room(sizeof type)) || rarely(!value_fits)) make_room(lane, size);
    if (size > 16) facts.large_value_bytes += size;
    ::new (types.extend(sizeof type)) u64{type};
    return lane.extend(size);
  }

  void push_reference(u64 type, cuvarargs_reference reference) {
    push_value(type, &reference, sizeof reference);
  }

  // The list holds elements that need more than 16 bytes' alignment.
  void over_align() {
    facts.is_over_aligned = true;
    unseal();
  }

  // An argument lies on this device, as a reference gives it.
  void note_device(u8 device) {
    if (device == 0 || device == facts.device) return;
    facts.device = facts.device == 0 ? device : CUVARARGS_SEVERAL_DEVICES;
  }

  // Appends `size` bytes to the payload, and gives their offset. With no `source` they are
  // unwritten.
  u32 append(const void* source, u64 size, u32 alignment) {
    const u64 padding = round_up(front.size(), alignment) - front.size();
    require_bulk(size > CUVARARGS_MAX_BULK_BYTES ? size : padding + size);
    unseal();
    front.reserve_keeping(padding + size, count(), outgrown_);
    u8* first = front.extend(padding + size) + padding;
    if (source != nullptr) std::memmove(first, source, size);  // it may be this list's own bytes
    std::memset(first - padding, 0, padding);
    return static_cast<u32>(first - front.data());
  }

  // Names the argument that was pushed last.
  void name_last(text name) {
    names.add(name, count() - 1);
    unseal();
  }

  // `type` may be a record's.
  void push_nested(const serializer& inner, u64 type = CUVARARGS_FORM_LIST) {
    const list_facts& within = inner.facts;
    if (within.depth == CUVARARGS_MAX_DEPTH) {
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, count(), within.depth, within.depth + 1,
                  "levels of nesting");
    }
    if (&inner == this) return push_nested(serializer{inner}, type);
    const cuvarargs_bytes bytes = inner.bytes();
    push_reference(type, {append(bytes.data, bytes.size,
                                 within.is_over_aligned ? CUVARARGS_MAX_ALIGNMENT : 16),
                          bytes.size | CUVARARGS_IN_LIST});
    facts.depth = std::max(facts.depth, within.depth + 1);
    facts.is_over_aligned |= within.is_over_aligned;
    note_device(within.device);
  }

  // Runs pushes(); if that throws, the list is as it was. They may read views of this very list.
  template <typename Pushes>
  [[gnu::always_inline]] void transaction(const Pushes& pushes) {
    const mark before{count(), payload_end(), facts};
#ifdef __cpp_exceptions
    try {
      pushes();
    } catch (...) {
      restore(before);
      outgrown_.reset();
      throw;
    }
#else
    pushes();
#endif
    outgrown_.reset();
    if (payload_end() != before.payload_end) unwatch();
  }

  // Valid until the list changes. Any number of threads may ask at once.
  cuvarargs_bytes bytes() const {
    if (sealed_count_.load(std::memory_order_acquire) != count()) {
      const std::lock_guard lock{sealing_};
      if (sealed_count_.load(std::memory_order_relaxed) != count()) seal();
    }
    return {front.data(), list_view::of(front.data()).header.bytes};
  }

  // For one who goes on reading the bytes: a number that changes when they are no longer valid.
  const u64* watch() const {
    const u8* first = static_cast<const u8*>(bytes().data);
    const std::lock_guard lock{sealing_};
    if (generation_ == nullptr) {
      const size_t header_size = sizeof(cuvarargs_header);
      check(cuvarargs_watch({first + header_size, front.size() - header_size}, &generation_));
    }
    return generation_;
  }

  // Changes values or payload of the sealed list, which stays sealed.
  void overwrite(size_t offset, cuvarargs_bytes bytes) {
    if (bytes.size == 0) return;
    std::memcpy(front.data() + offset, bytes.data, bytes.size);
    const cuvarargs_header header = list_view::of(front.data()).header;
    for (u32 lane = 0; lane < lane_count; ++lane) {
      const size_t within = offset - (header.lane_ends[lane] - lanes[lane].size());
      if (within < lanes[lane].size())
        std::memcpy(lanes[lane].data() + within, bytes.data, bytes.size);
    }
  }

  // For a list that no other thread can see.
  cuvarargs_bytes seal() const {
    unwatch();
    const type_tables tables{types.data(), count(), version};
    const repetition repeat = tables.repeat();
    cuvarargs_header header{};
    header.magic = CUVARARGS_MAGIC;
    header.version = static_cast<cuvarargs_u16>(version);
    header.count = count();
    header.entries_offset = static_cast<u32>(round_up(front.size(), 16));
    header.entry_count = repeat.entry_count;
    header.period = static_cast<u8>(repeat.period);
    header.odd_count = static_cast<u8>(tables.odd_count());
    header.device = facts.device;
    header.is_over_aligned = facts.is_over_aligned ? 1 : 0;
    header.names_offset = header.entries_offset + 16 * (repeat.entry_count + tables.run_count());
    header.name_slots = names.slot_count();
    header.bytes = header.names_offset + names.serialized_size();
    u32 lane_offsets[lane_count];
    for (u32 lane = 0; lane < lane_count; ++lane) {
      const auto size = static_cast<u32>(lanes[lane].size());
      lane_offsets[lane] = header.bytes + (lane == word_lane ? size % 8 : 0);
      header.lane_ends[lane] = header.bytes = lane_offsets[lane] + size;
    }
    const group_summary group = tables.summary();
    header.group_hash = group.hash;
    header.group_const = group.const_members;
    front.reserve(header.bytes - front.size(), count());
    if (facts.is_over_aligned) front.align(CUVARARGS_MAX_ALIGNMENT, count());

    u8* first = front.data();
    std::memcpy(first, &header, sizeof header);
    std::fill(first + front.size(), first + header.entries_offset, u8{0});
    if (lanes[word_lane].size() % 8 != 0) std::memset(first + lane_offsets[word_lane] - 4, 0, 4);
    for (u32 lane = 0; lane < lane_count; ++lane) {
      if (lanes[lane].size() == 0) continue;
      std::memcpy(first + lane_offsets[lane], lanes[lane].data(), lanes[lane].size());
    }
    write_entries(first + header.entries_offset, tables, lane_offsets);
    names.serialize({first, header}, first + header.names_offset);
    sealed_count_.store(count(), std::memory_order_release);
    return {first, header.bytes};
  }

 private:
  struct mark {
    u32 count;
    u32 payload_end;
    list_facts facts;
  };
  static constexpr u32 unsealed = ~0U;

  serializer(const list_parts& other, const std::lock_guard<std::mutex>& /*no_sealing*/)
      : list_parts(other) {}

  // Leaves `other` an empty list.
  void take(serializer& other) {
    static_cast<list_parts&>(*this) = std::move(static_cast<list_parts&>(other));
    unseal();
    unwatch();
    other.clear();
  }

  void unseal() { sealed_count_.store(unsealed, std::memory_order_relaxed); }

  void unwatch() const {
    if (generation_ != nullptr) cuvarargs_unwatch(std::exchange(generation_, nullptr));
  }

  void restore(const mark& before) {
    for (u32 index = before.count; index < count(); ++index) {
      const u32 size = value_size(types.item<u64>(index));
      lanes[lane_of(size)].resize(lanes[lane_of(size)].size() - size);
    }
    types.resize(before.count * sizeof(u64));
    names.truncate(before.count);
    front.resize(before.payload_end);
    facts = before.facts;
    unseal();
    unwatch();
  }

  void require_bulk(u64 more) const {
    const u64 used = front.size() - sizeof(cuvarargs_header) + facts.large_value_bytes;
    if (more > CUVARARGS_MAX_BULK_BYTES - used) {
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, count(), CUVARARGS_MAX_BULK_BYTES,
                  std::max(more, used + more), "bytes of arrays, text and large structs");
    }
  }

  // `types` is full at the limit, a power of two, so the fast path need not check that.
  [[gnu::noinline]] void make_room(buffer<256>& lane, u32 size) {
    if (count() == CUVARARGS_MAX_ARGUMENTS) {
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, count(), count(), count() + 1, "arguments");
    }
    types.reserve(sizeof(u64), count());
    lane.reserve(size, count());
  }

  // And the runs behind them.
  void write_entries(u8* entries, const type_tables& tables, u32* lane_offsets) const {
    const repetition repeat = tables.repeat();
    std::copy_n(reinterpret_cast<const u8*>(tables.runs()), 16 * tables.run_count(),
                entries + 16 * repeat.entry_count);
    const u32 first_repeated = repeat.entry_count - repeat.period;
    u32 strides[lane_count] = {};
    for (u32 index = first_repeated; index < repeat.entry_count; ++index) {
      const u32 size = value_size(types.item<u64>(index));
      strides[lane_of(size)] += size;
    }
    for (u32 index = 0; index < repeat.entry_count; ++index) {
      const u64 type = tables.entry_type(index);
      const u32 lane = lane_of(value_size(type));
      const cuvarargs_entry entry{type, lane_offsets[lane],
                                  index < first_repeated ? 0 : strides[lane]};
      std::memcpy(entries + index * sizeof entry, &entry, sizeof entry);
      lane_offsets[lane] += value_size(type);
    }
  }

  heap_block outgrown_;  // the payload as it was when the transaction began
  mutable std::atomic<u32> sealed_count_{unsealed};
  mutable std::mutex sealing_;
  mutable const u64* generation_ = nullptr;  // while it is watched
};

}  // namespace cuvarargs::detail
