// Finds things in serialized bytes, on host and device. It checks no type and no index.
#pragma once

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

  CUVARARGS_INLINE static list_view of(const void* bytes) {
    const auto* first = static_cast<const u8*>(bytes);
    return {first, load<aligned<cuvarargs_header>>(first).record};
  }

  template <typename T>
  CUVARARGS_INLINE T fetch(size_t offset) const {
    return load<T>(base + offset);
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

  CUVARARGS_INLINE u32 entry_offset(cursor at) const {
    return header.entries_offset + 16 * at.entry;
  }

  CUVARARGS_INLINE u32 runs_offset() const {
    return header.entries_offset + 16 * header.entry_count;
  }

  CUVARARGS_INLINE located locate_by(const cuvarargs_entry& entry, cursor at) const {
    located found{entry.type, entry.offset + at.lap * entry.stride};
    CUVARARGS_UNROLL(1)
    for (u32 odd = 0; rarely(odd < header.odd_count); ++odd) {
      const auto run = fetch<aligned<cuvarargs_run>>(runs_offset() + 16 * odd).record;
      found.type = run.last == at.index ? run.type : found.type;
    }
    return found;
  }

  CUVARARGS_INLINE located locate(cursor at) const {
    return locate_by(fetch<aligned<cuvarargs_entry>>(entry_offset(at)).record, at);
  }

  // Whether the runs alone show that the arguments from `first` on are groups of `size` members.
  // accepts(member, type) says whether that member may have that type.
  CUVARARGS_ANY_CALLER
  template <typename Accepts>
  CUVARARGS_INLINE bool runs_fit(u32 first, u32 size, const Accepts& accepts) const {
    bool fits = runs_offset() != header.names_offset;
    CUVARARGS_UNROLL(1)
    for (u32 offset = runs_offset(); offset < header.names_offset; offset += 16) {
      const auto run = fetch<aligned<cuvarargs_run>>(offset).record;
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

  // The first argument from `first` on that breaks such groups.
  CUVARARGS_ANY_CALLER
  template <typename Accepts>
  CUVARARGS_INLINE misfit first_misfit(u32 first, u32 size, const Accepts& accepts) const {
    if (first == header.count || runs_fit(first, size, accepts)) return {};
    const u32 horizon = group_horizon(first, size);
    CUVARARGS_UNROLL(1)
    for (cursor at = seek(first); at.index != horizon; advance(at)) {
      const u64 type = locate(at).type;
      if (!accepts((at.index - first) % size, type)) return {type, at.index};
    }
    return {};
  }

  CUVARARGS_INLINE elements elements_at(size_t offset) const {
    return {base, fetch<aligned<cuvarargs_reference>>(offset).record};
  }

  CUVARARGS_INLINE cuvarargs_name_slot slot(u32 position) const {
    return fetch<aligned<cuvarargs_name_slot>>(header.names_offset + 32 * position).record;
  }

  // The slot of `name`, or a free one. The list must have names.
  CUVARARGS_INLINE cuvarargs_name_slot find(text name) const {
    CUVARARGS_UNROLL(1)
    for (u32 position = name_hash(name);; ++position) {
      const cuvarargs_name_slot candidate = slot(position & (header.name_slots - 1));
      const bool same_length = candidate.length == name.size();
      u64 difference = candidate.prefix ^ name_word(name, 0);
      for (size_t first = 8; first < name.size(); first += 8) {
        // The header stands in for a shorter name's bytes: a choice of address is no branch.
        difference |=
            fetch<u64>(same_length ? candidate.name_offset + first : 0) ^ name_word(name, first);
      }
      if (((difference == 0) & same_length) | (candidate.length == 0)) return candidate;
    }
  }
};

}  // namespace cuvarargs::detail
