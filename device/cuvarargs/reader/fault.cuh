// How a failed read ends: an exception on the host, a record and a trap on the device.
#pragma once

#include <cuvarargs/format/list_view.hpp>
#include <cuvarargs/format/tuning.hpp>

#include <cuvarargs/format/error.hpp>

namespace cuvarargs::detail {

#ifdef __CUDACC__
// Out of line, so that a check costs its caller a comparison and no more. One thread fills in the
// record; the others wait for it, as their trap would cut it short.
inline __device__ __noinline__ void record_fault(u64 mailbox_address, u32 status, u32 index,
                                                 u64 expected, u64 found, const char* about,
                                                 u32 length) {
  auto* mailbox = reinterpret_cast<cuvarargs_mailbox*>(to_pointer(mailbox_address));
  if (mailbox != nullptr) {
    volatile u32& written = mailbox->written;
    if (atomicExch(&mailbox->claimed, 1U) == 0) {
      auto* record = reinterpret_cast<volatile cuvarargs_fault*>(to_pointer(mailbox->record));
      record->index = index;
      record->expected = expected;
      record->found = found;
      CUVARARGS_UNROLL(1)
      for (u32 i = 0; i < length && i + 1 < sizeof record->text; ++i) record->text[i] = about[i];
      __threadfence_system();
      record->status = status;
      __threadfence_system();
      written = 1;
    }
    while (written == 0) {
    }
  }
}
#endif

// Why a value of the right type still cannot be read as asked; CUVARARGS_OK if it can.
struct problem {
  cuvarargs_status status = CUVARARGS_OK;
  u64 expected = 0;
  u64 found = 0;
};

// What a check found, for its caller to report. After a call that could report a fault itself and
// yet return, ptxas no longer takes a warp's threads to be in step, and loops run a third slower.
struct verdict {
  u32 index = 0;
  problem why;
  text about{nullptr, 0};
};

// On the host this throws. On the device, stop must follow.
CUVARARGS_INLINE void report([[maybe_unused]] u64 mailbox, u32 index, problem why, text about) {
#ifdef __CUDA_ARCH__
  record_fault(mailbox, why.status, index, why.expected, why.found, about.data(),
               static_cast<u32>(about.size()));
#else
  throw_fault(why.status, index, why.expected, why.found, about);
#endif
}

// Inline, as ptxas keeps every register alive across a call, even one that does not return.
[[noreturn]] CUVARARGS_INLINE void stop() {
#ifdef __CUDA_ARCH__
  __trap();
#endif
  __builtin_unreachable();
}

CUVARARGS_INLINE verdict check_version(const list_view& list) {
  if (list.header.version == CUVARARGS_FORMAT_VERSION) return {};
  return {0, {CUVARARGS_VERSION_MISMATCH, CUVARARGS_FORMAT_VERSION, list.header.version}};
}

// A list, and where its faults go.
struct source : list_view {
  u64 mailbox;
  // Of a list on the host: where its generation is kept, and what that was at first.
  const u64* generation = nullptr;
  u64 first_generation = 0;
  // It lies in an inline_varargs. A constant, to the compiler.
  bool is_inline = false;

  CUVARARGS_INLINE void require_unchanged() const {
#ifndef __CUDA_ARCH__
    if (generation != nullptr &&
        __atomic_load_n(generation, __ATOMIC_RELAXED) != first_generation) {
      fail(0, {CUVARARGS_LIST_CHANGED});
    }
#endif
  }

  // A live list's header may have changed since the launch, so the envelope holds a stand-in.
  CUVARARGS_INLINE void fetch_header_if_live(const u8* address) {
    if (!rarely(header.magic == CUVARARGS_LIVE_MAGIC)) return;
#ifdef __CUDA_ARCH__
    // Global loads, unlike generic ones, let the compiler see that all threads get the same.
    const auto* lines = reinterpret_cast<const uint4*>(address);
    const uint4 loaded[] = {__ldg(lines), __ldg(lines + 1), __ldg(lines + 2), __ldg(lines + 3)};
    const cuvarargs_u16 version = header.version;  // the same, and a constant
    memcpy(&header, loaded, sizeof header);
    header.version = version;
    // A use of this byte that the compiler cannot rule out, and that changes nothing.
    const u32 own = 32 * threadIdx.x % tuning::live_bytes_fetched_ahead;
    header.name_slots = min(header.name_slots, CUVARARGS_MAX_ARGUMENTS | __ldg(address + own));
#else
    header = of(address).header;
#endif
  }

  // The same faults, for another list.
  CUVARARGS_INLINE source with(const list_view& other) const {
    return {other, mailbox, generation, first_generation, is_inline};
  }

  CUVARARGS_INLINE void require(const verdict& found) const {
    if (rarely(found.why.status != CUVARARGS_OK)) fail(found.index, found.why, found.about);
  }

  // Each read starts with this; the compiler keeps the first. A group's hash covers it too.
  CUVARARGS_INLINE void require_version() const {
    require_unchanged();
    require(check_version(*this));
  }

  CUVARARGS_INLINE void require_index(size_t index) const {
    if (rarely(index >= header.count)) fail(0, {CUVARARGS_OUT_OF_ARGUMENTS, header.count, index});
  }

  [[noreturn]] CUVARARGS_INLINE void fail(u32 index, problem why, text about = {nullptr, 0}) const {
    report(mailbox, index, why, about);
    stop();
  }
};

}  // namespace cuvarargs::detail
