// Reads by name. Kernels read dozens in a row, so each read's code and latency add up.
#pragma once

#include <cuvarargs/reader/codec.cuh>

namespace cuvarargs::detail {

// Each thread of a block loads one sector of the name table and what follows it, so that they all
// miss the cache at once rather than one name after another. The compiler shares it among reads.
CUVARARGS_INLINE bool has_names(const list_view& list) {
  const cuvarargs_header& header = list.header;
#ifdef __CUDA_ARCH__
  if (list.is_known) return header.name_slots != 0;
  const u32 own = header.names_offset + 32 * (threadIdx.y * blockDim.x + threadIdx.x);
  const u8 loaded = list.tables[own < header.bytes ? own : 0];
  // A use of the byte that the compiler cannot rule out: the count is never 1.
  return header.name_slots > (loaded & 1U);
#else
  return header.name_slots != 0;
#endif
}

// A free slot's type matches no read, so one test finds both faults, and this tells them apart.
template <typename T>
CUVARARGS_INLINE void report_named(u64 mailbox, u64 found, u32 index, text name) {
  if (found == 0) {
    report(mailbox, 0, {CUVARARGS_NAME_NOT_FOUND}, name);
  } else {
    report(mailbox, index, {CUVARARGS_TYPE_MISMATCH, codec<T>::type, found},
           is_struct(codec<T>::type) ? struct_spelling<T>() : name);
  }
}

template <typename T>
CUVARARGS_HOST_DEVICE __attribute__((noinline)) void report_named_out_of_line(u64 mailbox,
                                                                              u64 found, u32 index,
                                                                              const char* name,
                                                                              u32 length) {
  report_named<T>(mailbox, found, index, {name, length});
}

template <typename T>
CUVARARGS_INLINE result<T> read_named(source list, text name) {
  list.load_generically();  // has_names fetches the values too
  list.require_version();
  if (rarely(!has_names(list))) list.fail(0, {CUVARARGS_NAME_NOT_FOUND}, name);
  const cuvarargs_name_slot slot = list.find(name);
  if (rarely(!matches(slot.type, codec<T>::type, mask_for<T>))) {
    if (list.is_known) {
      report_named<T>(list.mailbox, slot.type, slot.index, name);
    } else {
      report_named_out_of_line<T>(list.mailbox, slot.type, slot.index, name.data(),
                                  static_cast<u32>(name.size()));
    }
    stop();
  }
  return decode<T>({list, slot.index, slot.value_offset});
}

}  // namespace cuvarargs::detail
