// A list as a kernel sees it. On the host, to_string says more.
#pragma once

#include <cuvarargs/format/error.hpp>
#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/list_view.hpp>

namespace cuvarargs::detail {

CUVARARGS_INLINE void print_value(u64 type, const u8* bytes) {
  const u32 size = element_size(type);
  const scalar_type scalar = scalar_of(type);
  const bool is_number = !is_struct(type) && scalar.lanes == 1 && size <= 8;
  u64 bits = 0;
  for (u32 at = 0; at < size && at < 8; ++at) bits |= u64{bytes[at]} << (8 * at);
  if (is_pointer(type)) {
    printf("pointer 0x%llx\n", bits);
  } else if (type == type_of<float> || type == type_of<double>) {
    printf("float%u %g\n", scalar.bits,
           size == 4 ? static_cast<double>(load<float>(bytes)) : load<double>(bytes));
  } else if (is_number && scalar.code == CUVARARGS_INT) {
    printf("int%u %lld\n", scalar.bits,
           static_cast<i64>(bits << (64 - scalar.bits)) >> (64 - scalar.bits));
  } else if (is_number && scalar.code == CUVARARGS_UINT) {
    printf("uint%u %llu\n", scalar.bits, bits);
  } else if (type == type_of<bool>) {
    printf(bits != 0 ? "true\n" : "false\n");
  } else {
    printf("%u bytes, from 0x%llx\n", size, bits);
  }
}

// A template, so that only a program that prints compiles it.
template <typename Cursor>
CUVARARGS_HOST_DEVICE __attribute__((noinline)) void print_from(list_view list, Cursor at) {
  for (; at.index != list.header.count; list.advance(at)) {
    const located found = list.locate(at);
    printf("%u: ", at.index);
    if (form_of(found.type) == CUVARARGS_FORM_VALUE) {
      print_value(found.type, list.values + found.offset);
      continue;
    }
    const elements referred = list.elements_at(found.offset);
    switch (form_of(found.type)) {
      case CUVARARGS_FORM_TEXT:
        printf("text \"%s\"\n", reinterpret_cast<const char*>(referred.data()));
        break;
      case CUVARARGS_FORM_JAGGED: printf("%llu rows\n", referred.length()); break;
      case CUVARARGS_FORM_LIST:
        is_struct(found.type) ? printf("record\n")
                              : printf("list of %u\n", list_view::of(referred.data()).header.count);
        break;
      default:
        printf("view of rank %u, %llu elements\n", rank_of(found.type),
               referred.count(rank_of(found.type)));
    }
  }
}

}  // namespace cuvarargs::detail
