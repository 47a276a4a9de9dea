#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <cuvarargs/list/buffer.hpp>

namespace cuvarargs::detail {

// The names of a list under construction, hashed as they will be when serialized.
class name_table {
 public:
  // Of the serialized table: the least power of two that is twice the names.
  u32 slot_count() const { return count() == 0 ? 0 : 1U << (32 - __builtin_clz(2 * count() - 1)); }

  // The slots, then the characters, padded to 16.
  u32 serialized_size() const {
    return 32 * slot_count() + static_cast<u32>(round_up(characters_.size(), 16));
  }

  // If it throws, the table is as it was.
  void add(text spelled, u32 index) {
    if (spelled.empty() || spelled.size() > CUVARARGS_MAX_NAME_BYTES) {
      throw_fault(CUVARARGS_INVALID_ARGUMENT, index, 0, 0, "a name takes from 1 to 255 bytes");
    }
    if (count() != 0 && at(count() - 1).index == index) {
      throw_fault(CUVARARGS_INVALID_ARGUMENT, index, 0, 0, "an argument has one name");
    }
    if (count() == CUVARARGS_MAX_NAMES)
      throw_fault(CUVARARGS_LIMIT_EXCEEDED, index, count(), count() + 1, "names");
    const name added{index, static_cast<u32>(characters_.size()), static_cast<u32>(spelled.size()),
                     name_hash(spelled)};
    for (u32 probes = 0; count() > 0 && slot(added.hash + probes) != 0; ++probes) {
      const name other = at(slot(added.hash + probes) - 1);
      if (other.hash == added.hash && spelling(other) == spelled) {
        throw_fault(CUVARARGS_DUPLICATE_NAME, index, other.index, 0, spelled);
      }
      // Only names that were chosen to collide get this far; they would make the cost quadratic.
      if (probes == max_probes)
        throw_fault(CUVARARGS_LIMIT_EXCEEDED, index, probes, probes + 1, "colliding names");
    }
    const bool must_grow = 2 * (count() + 1) > own_slot_count();
    if (must_grow) slots_.reserve(slots_.size() + 2 * sizeof(u32), index);
    names_.reserve(sizeof added, index);
    characters_.reserve(round_up(added.length, 8), index);

    for (size_t first = 0; first < added.length; first += 8) {
      const u64 word = name_word(spelled, first);
      characters_.put(&word, sizeof word);
    }
    names_.put(&added, sizeof added);
    if (must_grow) {
      rehash();
    } else {
      place(count() - 1);
    }
  }

  // Forgets the names of argument `index` and later, in time that follows their number. For that
  // the slots may stay twice as many as they need be.
  void truncate(u32 index) {
    if (index == 0) {
      characters_.resize(0), names_.resize(0), slots_.resize(0);
      return;
    }
    while (count() > 0 && at(count() - 1).index >= index) {
      const name last = at(count() - 1);
      u32 position = last.hash;
      while (slot(position) != count()) ++position;
      set_slot(position, 0);  // no other name passed over it, as it came last
      characters_.resize(last.offset);
      names_.resize(names_.size() - sizeof last);
    }
    if (own_slot_count() > 2 * slot_count()) rehash();
  }

  // `list` is complete but for its name table, which goes to `table`.
  void serialize(const list_view& list, u8* table) const {
    if (count() == 0) return;
    const u32 slot_bytes = 32 * slot_count();
    std::memset(table, 0, serialized_size());
    std::memcpy(table + slot_bytes, characters_.data(), characters_.size());
    for (u32 number = 0; number < count(); ++number) {
      const name each = at(number);
      u32 position = each.hash & (slot_count() - 1);
      while (list.slot(position).length != 0) position = (position + 1) & (slot_count() - 1);
      const located value = list.locate(list.seek(each.index));
      const cuvarargs_name_slot serialized{characters_.item<u64>(each.offset / 8),
                                           each.length,
                                           value.offset,
                                           value.type,
                                           each.index,
                                           list.header.names_offset + slot_bytes + each.offset};
      std::memcpy(table + position * sizeof serialized, &serialized, sizeof serialized);
    }
  }

 private:
  static constexpr u32 max_probes = 256;

  struct name {
    u32 index;
    u32 offset;
    u32 length;
    u32 hash;
  };

  text spelling(const name& which) const {
    return {reinterpret_cast<const char*>(characters_.data() + which.offset), which.length};
  }

  u32 count() const { return static_cast<u32>(names_.size() / sizeof(name)); }
  name at(u32 number) const { return names_.item<name>(number); }
  // One more than the number of the name in this slot, or 0.
  u32 slot(u32 position) const { return slots_.item<u32>(position & (own_slot_count() - 1)); }
  u32 own_slot_count() const { return static_cast<u32>(slots_.size() / sizeof(u32)); }

  void place(u32 number) {
    u32 position = at(number).hash;
    while (slot(position) != 0) ++position;
    set_slot(position, number + 1);
  }

  void set_slot(u32 position, u32 occupant) {
    std::memcpy(slots_.data() + sizeof occupant * (position & (own_slot_count() - 1)), &occupant,
                sizeof occupant);
  }

  void rehash() {
    slots_.resize(slot_count() * sizeof(u32));
    std::memset(slots_.data(), 0, slots_.size());
    for (u32 number = 0; number < count(); ++number) place(number);
  }

  buffer<32> characters_;
  buffer<64> names_;
  buffer<32> slots_;
};

}  // namespace cuvarargs::detail
