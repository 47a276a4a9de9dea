#pragma once

#include <cuvarargs/detail/buffer.hpp>
#include <cuvarargs/detail/list_view.hpp>

namespace cuvarargs::detail {

// The names of a list under construction, hashed into the slots that they will be serialized in.
// Their characters lie in the list's payload.
class name_table {
 public:
  struct name {
    u32 index;
    u32 offset;
    u32 length;
    u32 hash;
  };

  u32 slot_count() const { return static_cast<u32>(slots_.size() / sizeof(u32)); }

  // Throws, and stays as it was, if the name is taken.
  void add(const name& added, const u8* list) {
    const text characters = spelling(added, list);
    if (count() == CUVARARGS_MAX_NAMES) {
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, added.index, count(), count() + 1, "names");
    }
    for (u32 probes = 0; count() > 0 && slot(added.hash + probes) != 0; ++probes) {
      const name other = at(slot(added.hash + probes) - 1);
      if (spelling(other, list) == characters) {
        throw_fault(CUVARARGS_DUPLICATE_NAME, added.index, other.index, 0, characters);
      }
      // Only names that were chosen to collide get this far; they would make the cost quadratic.
      if (probes == max_probes) {
        throw_fault(CUVARARGS_LIMIT_EXCEEDED, added.index, probes, probes + 1, "colliding names");
      }
    }
    const bool must_grow = 2 * (count() + 1) > slot_count();
    if (must_grow) slots_.reserve(slots_.size() + 2 * sizeof(u32), added.index);
    names_.reserve(sizeof added, added.index);
    names_.put(&added, sizeof added);
    if (must_grow) {
      rehash();
    } else {
      place(count() - 1);
    }
  }

  // Forgets the names of argument `index` and later.
  void truncate(u32 index) {
    u32 kept = index == 0 ? 0 : count();
    while (kept > 0 && at(kept - 1).index >= index) --kept;
    if (kept == count()) return;
    names_.resize(kept * sizeof(name));
    rehash();
  }

  // `list` is complete but for its name table, which goes to `table`.
  void serialize(const list_view& list, u8* table) const {
    for (u32 position = 0; position < slot_count(); ++position) {
      cuvarargs_name_slot serialized{};
      if (slot(position) != 0) {
        const name each = at(slot(position) - 1);
        const located value = list.locate(list.seek(each.index));
        serialized = {load<u64>(list.base + each.offset), each.length, value.offset,
                      value.type,                         each.index,  each.offset};
      }
      std::memcpy(table + position * sizeof serialized, &serialized, sizeof serialized);
    }
  }

 private:
  static constexpr u32 max_probes = 256;

  static text spelling(const name& which, const u8* list) {
    return {reinterpret_cast<const char*>(list + which.offset), which.length};
  }

  u32 count() const { return static_cast<u32>(names_.size() / sizeof(name)); }
  name at(u32 number) const { return names_.item<name>(number); }
  // One more than the number of the name in this slot, or 0.
  u32 slot(u32 position) const { return slots_.item<u32>(position & (slot_count() - 1)); }

  void place(u32 number) {
    u32 position = at(number).hash;
    while (slot(position) != 0) ++position;
    const u32 occupant = number + 1;
    std::memcpy(slots_.data() + sizeof occupant * (position & (slot_count() - 1)), &occupant,
                sizeof occupant);
  }

  void rehash() {
    size_t slots = count() == 0 ? 0 : 2;
    while (slots < size_t{2} * count()) slots *= 2;
    slots_.resize(slots * sizeof(u32));
    std::memset(slots_.data(), 0, slots_.size());
    for (u32 number = 0; number < count(); ++number) place(number);
  }

  buffer<64> names_;
  buffer<32> slots_;
};

}  // namespace cuvarargs::detail
