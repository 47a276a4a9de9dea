// Reads by name. Kernels read dozens in a row, so each read's code and latency add up.
#pragma once

#include <cuvarargs/detail/codec.cuh>

namespace cuvarargs::detail {

// Each thread of a block loads one sector of the name table and what follows it, so that they all
// miss the cache at once rather than one name after another. The compiler shares it among reads.
CUVARARGS_INLINE bool has_names(const list_view& list) {
  const cuvarargs_header& header = list.header;
#ifdef __CUDA_ARCH__
  const u32 own = header.names_offset + 32 * (threadIdx.y * blockDim.x + threadIdx.x);
  const u8 loaded = list.fetch<u8>(own < header.bytes ? own : 0);
  // A use of the byte that the compiler cannot rule out: the count is never 1.
  return header.name_slots > (loaded & 1U);
#else
  return header.name_slots != 0;
#endif
}

// A free slot's type matches no read, so one test finds both faults, and this tells them apart.
template <typename T>
CUVARARGS_HOST_DEVICE __attribute__((noinline)) void report_named(u64 mailbox, u64 found, u32 index,
                                                                  const char* name, u32 length) {
  if (found == 0) {
    report(mailbox, 0, {CUVARARGS_NAME_NOT_FOUND}, {name, length});
  } else {
    report(mailbox, index, {CUVARARGS_TYPE_MISMATCH, codec<T>::type, found}, struct_spelling<T>());
  }
}

#if defined(CV_PEEL)
template <class T>
__device__ __noinline__ u32 slow(const u8* b, u32 off, u32 n, u32 h, u32 len, u64 w0, u64 w1) {
  for (;;) {
    const u8* s = b + off + 32 * (++h & (n - 1));
    uint4 a = *(const uint4*)s, c = *(const uint4*)(s + 16);
    bool ok = (a.x == (u32)w0) & (a.y == (u32)(w0 >> 32)) & (a.z == len) &
              (c.x == (u32)type_of<double>)&(c.y == (u32)(type_of<double> >> 32));
    if (len > 8) ok &= *(const u64*)(b + c.w + 8) == w1;
    if (ok) return a.w;
    if (a.z == 0) __trap();
  }
}
#endif
template <typename T>
CUVARARGS_INLINE T read_named(const source& list, text name) {
  list.require_version();
  if (rarely(!has_names(list))) list.fail(0, {CUVARARGS_NAME_NOT_FOUND}, name);
#if defined(CV_PEEL) && defined(__CUDA_ARCH__)
  {
    const u32 place =
        list.header.names_offset + (32 * name_hash(name) & 32 * (list.header.name_slots - 1));
    const uint4 a = list.fetch<uint4>(place), b = list.fetch<uint4>(place + 16);
    u64 d = ((u64{a.y} << 32 | a.x) ^ name_word(name, 0)) |
            (((u64{b.y} << 32 | b.x) ^ codec<T>::type) & mask_for<T>);
    for (size_t first = 8; first < name.size(); first += 8)
      d |= list.fetch<u64>(a.z == name.size() ? b.w + first : 0) ^ name_word(name, first);
    u32 offset = a.w;
    if (rarely((d != 0) | (a.z != name.size())))
      offset = slow<T>(list.base, list.header.names_offset, list.header.name_slots, name_hash(name),
                       name.size(), name_word(name, 0), name_word(name, 8));
    return decode<T>({list, b.z, offset});
  }
#endif
  const cuvarargs_name_slot slot = list.find(name);
  if (rarely(!matches(slot.type, codec<T>::type, mask_for<T>))) {
    report_named<T>(list.mailbox, slot.type, slot.index, name.data(),
                    static_cast<u32>(name.size()));
    stop();
  }
  return decode<T>({list, slot.index, slot.value_offset});
}

}  // namespace cuvarargs::detail
