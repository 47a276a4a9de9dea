#pragma once

#include <cuvarargs/detail/list_view.hpp>

#include "failure.hpp"

namespace cuvarargs::lib {

// Takes bytes that a serializer finished. It checks the header alone, in constant time: enough to
// catch a wrong pointer, size or version. Bytes from outside must pass the deserializer first.
inline list_view finished_list(cuvarargs_bytes bytes, const char* name) {
  if (bytes.size < sizeof(cuvarargs_header) ||
      reinterpret_cast<u64>(non_null(bytes.data, name)) % 16 != 0) {
    fail(CUVARARGS_INVALID_ARGUMENT, "`{}` is not a serialized list, aligned to 16 bytes", name);
  }
  const list_view list = list_view::of(bytes.data);
  const cuvarargs_header& header = list.header;
  if (header.magic == CUVARARGS_MAGIC && header.version != CUVARARGS_FORMAT_VERSION) {
    fail(CUVARARGS_VERSION_MISMATCH,
         "`{}` has format version {}, and this library has version {}: rebuild the program with "
         "this library's headers",
         name, header.version, CUVARARGS_FORMAT_VERSION);
  }
  if (header.magic != CUVARARGS_MAGIC || header.bytes != bytes.size ||
      header.entries_offset + u64{16} * header.entry_count > bytes.size ||
      header.period > header.entry_count || (header.period == 0 && header.count != 0)) {
    fail(CUVARARGS_BAD_BYTES, "`{}` is not a serialized list of {} bytes", name, bytes.size);
  }
  return list;
}

}  // namespace cuvarargs::lib
