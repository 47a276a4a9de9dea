// Finds things in serialized bytes, on host and device. It checks no type and no index.
#pragma once

#include <cuvarargs/format/known_layout.hpp>
#include <cuvarargs/format/steering.hpp>
#include <cuvarargs/format/text.hpp>
#include <cuvarargs/format/type_bits.hpp>

namespace cuvarargs::detail {

// Copies a T from bytes that are aligned for it, or to 16 if it asks for more.
template <typename T>
CUVARARGS_INLINE T load(const u8* bytes) {
  if constexpr (alignof(T) <= 16) {
    return *reinterpret_cast<const T*>(bytes);
  } else {
    alignas(T) u8 copy[sizeof(T)];
    for (size_t i = 0; i < sizeof(T); ++i) copy[i] = bytes[i];
    return *reinterpret_cast<const T*>(copy);
  }
}

// The format's records all lie at multiples of 16, so a GPU can load 16 bytes at once.
template <typename Record>
struct alignas(16) aligned {
  Record record;
};

// A generic pointer. __cvta_global_to_generic would give global loads, but nvcc 13.0 can loop
// forever on a kernel that chooses between its result and a parameter's address.
CUVARARGS_INLINE u8* to_pointer(u64 address) { return reinterpret_cast<u8*>(address); }

// Eight bytes of a name, padded with zeros. For a literal it folds to a constant, as does the hash.
CUVARARGS_INLINE u64 name_word(text name, size_t first) {
  u64 word = 0;
#ifndef __CUDA_ARCH__
  if (first + 8 <= name.size()) {
    __builtin_memcpy(&word, name.data() + first, 8);
    return word;
  }
#endif
  for (size_t i = 0; i < 8; ++i) {
    if (first + i < name.size()) word |= u64{static_cast<u8>(name[first + i])} << (8 * i);
  }
  return word;
}

CUVARARGS_INLINE u32 name_hash(text name) {
  u64 hash = name.size();
  for (size_t first = 0; first < name.size(); first += 8) hash = mix(hash, name_word(name, first));
  return static_cast<u32>(mix(hash, 0));
}

// A place among the arguments. Walking forward needs no division.
struct cursor {
  u32 index = 0;
  u32 entry = 0;
  u32 lap = 0;  // how many periods past that entry
};

struct located {
  u64 type;
  u32 offset;
};

// An argument of the wrong type; with a type of 0, none.
struct misfit {
  u64 type;
  u32 index;
};

// The elements of a view, text or row.
struct elements {
  const u8* list;
  cuvarargs_reference reference;

  CUVARARGS_INLINE bool in_list() const { return (reference.length & CUVARARGS_IN_LIST) != 0; }
  CUVARARGS_INLINE bool shaped() const { return (reference.length & CUVARARGS_SHAPED) != 0; }
  CUVARARGS_INLINE u8 device() const { return reference.length >> CUVARARGS_DEVICE_SHIFT & 0xFFU; }
  CUVARARGS_INLINE u64 length() const { return reference.length & CUVARARGS_LENGTH_MASK; }

  CUVARARGS_INLINE u8* data() const {
    return in_list() ? const_cast<u8*>(list) + reference.data : to_pointer(reference.data);
  }
  CUVARARGS_INLINE i64 extent(u32 dimension) const {
    return shaped() ? load<i64>(list + length() + u64{8} * dimension) : static_cast<i64>(length());
  }
  CUVARARGS_INLINE i64 byte_stride(u32 dimension, u32 rank, u32 item_size) const {
    return shaped() ? extent(rank + dimension) : item_size;
  }
  CUVARARGS_INLINE u64 count(u32 rank) const {
    u64 product = 1;
    for (u32 dimension = 0; dimension < rank; ++dimension) {
      product *= static_cast<u64>(extent(dimension));
    }
    return product;
  }
  CUVARARGS_INLINE elements row(u64 index) const {
    return {list, load<aligned<cuvarargs_reference>>(list + reference.data + 16 * index).record};
  }
};

struct list_view {
  const u8* base;
  cuvarargs_header header;
  // What the offsets of values, and of entries and names, count from. Only a known layout's differ.
  const u8* values = base;
  const u8* tables = base;
  bool is_known = false;
  // A kernel's parameter, in which the list may lie. A generic load from there misses the cache,
  // where a constant load would not.
  const u8* parameters = nullptr;
  bool in_parameters = false;

  CUVARARGS_INLINE static list_view of(const void* bytes) {
    const auto* first = static_cast<const u8*>(bytes);
    return {first, load<aligned<cuvarargs_header>>(first).record};
  }

  CUVARARGS_INLINE static list_view known(const known_layout& layout, const u8* values,
                                          const u8* base) {
    return {base, layout.header, values, reinterpret_cast<const u8*>(&layout), true};
  }

  // For a loop, whose loads a branch would stop from being issued ahead; and for threads that read
  // different arguments, which the constant cache would serve in turn.
  CUVARARGS_INLINE void load_generically() { in_parameters = false; }

  template <typename T>
  CUVARARGS_INLINE T fetch_from(const u8* region, size_t offset) const {
    if constexpr ((sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16) &&
                  __is_trivially_copyable(T)) {
      if (in_parameters) return load_apart<T>(parameters + offset);
    }
    return load<T>(region + offset);
  }

  template <typename T>
  CUVARARGS_INLINE T fetch(size_t offset) const {
    return fetch_from<bare<T>>(values, offset);
  }

  template <typename Record>
  CUVARARGS_INLINE Record table(size_t offset) const {
    return load<aligned<Record>>(tables + offset).record;
  }

  CUVARARGS_INLINE u32 first_repeated() const { return header.entry_count - header.period; }

  CUVARARGS_INLINE cursor seek(u32 index) const {
    if (index < header.entry_count) return {index, index, 0};
    const u32 past = index - first_repeated();
    return {index, first_repeated() + past % header.period, past / header.period};
  }

  CUVARARGS_INLINE void advance(cursor& at) const {
    ++at.index;
    const bool wraps = ++at.entry == header.entry_count;
    at.entry = wraps ? first_repeated() : at.entry;
    at.lap += wraps ? 1 : 0;
  }

  CUVARARGS_INLINE u32 runs_offset() const {
    return header.entries_offset + 16 * header.entry_count;
  }

  CUVARARGS_INLINE located locate(cursor at) const {
    const auto entry =
        fetch_from<aligned<cuvarargs_entry>>(tables, header.entries_offset + 16 * at.entry).record;
    located found{entry.type, entry.offset + at.lap * entry.stride};
    CUVARARGS_UNROLL(1)
    for (u32 odd = 0; rarely(odd < header.odd_count); ++odd) {
      const auto run = table<cuvarargs_run>(runs_offset() + 16 * odd);
      found.type = run.last == at.index ? run.type : found.type;
    }
    return found;
  }

  // Whether the runs alone show that the arguments from `first` on are groups of `size` members.
  // accepts(member, type) says whether that member may have that type.
  CUVARARGS_ANY_CALLER
  template <typename Accepts>
  CUVARARGS_INLINE bool runs_fit(u32 first, u32 size, const Accepts& accepts) const {
    bool fits = runs_offset() != header.names_offset;
    CUVARARGS_UNROLL(1)
    for (u32 offset = runs_offset(); offset < header.names_offset; offset += 16) {
      const auto run = table<cuvarargs_run>(offset);
      if (run.last < first && run.step != 0) break;  // so do all later ones
      // After `size` steps it meets the same members again.
      CUVARARGS_UNROLL(1)
      for (u32 steps = 0; steps < size && first + steps * run.step <= run.last; ++steps) {
        fits &= accepts((run.last - steps * run.step - first) % size, run.type);
        if (run.step % size == 0) break;
      }
    }
    return fits;
  }

  // If the arguments from `first` up to this index are groups of `size` types, so are all the rest.
  CUVARARGS_INLINE u32 group_horizon(u32 first, u32 size) const {
    if (header.odd_count != 0) return header.count;
    const u32 steady = first > first_repeated() ? first : first_repeated();
    const bool in_step = header.period == size || header.period == 1;
    const u32 horizon = steady + (in_step ? size : size * header.period);
    return horizon < header.count ? horizon : header.count;
  }

  // The first argument from `from` on that breaks such groups.
  CUVARARGS_ANY_CALLER
  template <typename Accepts>
  CUVARARGS_INLINE misfit first_misfit(cursor from, u32 size, const Accepts& accepts) const {
    const u32 first = from.index;
    const u32 horizon = group_horizon(first, size);
    if (is_known) {
      misfit found{};
      CUVARARGS_UNROLL()
      for (u32 index = first; index < horizon; ++index) {
        const u64 type = locate(seek(index)).type;
        if (found.type == 0 && !accepts((index - first) % size, type)) found = {type, index};
      }
      return found;
    }
    if (first == header.count || runs_fit(first, size, accepts)) return {};
    CUVARARGS_UNROLL(1)
    for (cursor at = from; at.index != horizon; advance(at)) {
      const u64 type = locate(at).type;
      if (!accepts((at.index - first) % size, type)) return {type, at.index};
    }
    return {};
  }

  CUVARARGS_INLINE elements elements_at(size_t offset) const {
    cuvarargs_reference reference = fetch<aligned<cuvarargs_reference>>(offset).record;
    if (is_known) {
      const u64 flags = tables[table<known_layout>(0).flags_offset + offset / 16];
      reference.length = (reference.length & CUVARARGS_LENGTH_MASK) | flags << 56;
    }
    return {base, reference};
  }

  CUVARARGS_INLINE cuvarargs_name_slot slot(u32 position) const {
    return table<cuvarargs_name_slot>(header.names_offset + 32 * position);
  }

  CUVARARGS_INLINE bool is_slot_of(const cuvarargs_name_slot& candidate, text name,
                                   u64 prefix) const {
    const bool same_length = candidate.length == name.size();
    u64 difference = candidate.prefix ^ prefix;
    for (size_t first = 8; first < name.size(); first += 8) {
      // The header stands in for a shorter name's bytes: a choice of address is no branch.
      difference |= load<u64>(tables + (same_length ? candidate.name_offset + first : 0)) ^
                    name_word(name, first);
    }
    return (difference == 0) & same_length;
  }

  // The slot of `name`, or a free one. The list must have names.
  CUVARARGS_INLINE cuvarargs_name_slot find(text name) const {
    const u32 hash = name_hash(name);
    const u64 prefix = name_word(name, 0);
    if (is_known) {
      cuvarargs_name_slot found{};
      CUVARARGS_UNROLL()
      for (u32 others = 0; others < table<known_layout>(0).longest_probe; ++others) {
        const cuvarargs_name_slot candidate = slot((hash + others) & (header.name_slots - 1));
        if (is_slot_of(candidate, name, prefix)) found = candidate;
      }
      return found;
    }
    CUVARARGS_UNROLL(1)
    for (u32 position = hash;; ++position) {
      const cuvarargs_name_slot candidate = slot(position & (header.name_slots - 1));
      if (is_slot_of(candidate, name, prefix) | (candidate.length == 0)) return candidate;
    }
  }
};

}  // namespace cuvarargs::detail
