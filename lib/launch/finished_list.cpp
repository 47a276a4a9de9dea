#include "launch/finished_list.hpp"

#include <cuvarargs/list/deserializer.hpp>

namespace cuvarargs::lib {

finished_list::finished_list(cuvarargs_bytes given, const char* name) : list_view{} {
  if (given.size < sizeof(cuvarargs_header) ||
      reinterpret_cast<u64>(non_null(given.data, name)) % 16 != 0) {
    fail(CUVARARGS_INVALID_ARGUMENT, "`{}` is not a serialized list, aligned to 16 bytes", name);
  }
  list_view& view = *this;
  view = of(given.data);
  if (header.magic == CUVARARGS_MAGIC && header.version > CUVARARGS_FORMAT_VERSION) {
    fail(CUVARARGS_VERSION_MISMATCH,
         "`{}` has format version {}, and this library has version {}: rebuild the program with "
         "this library's headers",
         name, header.version, CUVARARGS_FORMAT_VERSION);
  }
  if (header.magic != CUVARARGS_MAGIC || header.bytes != given.size ||
      header.names_offset > given.size ||
      header.entries_offset + 16 * (u64{header.entry_count} + header.odd_count) >
          header.names_offset ||
      header.period > header.entry_count || (header.period == 0 && header.count != 0)) {
    fail(CUVARARGS_BAD_BYTES, "`{}` is not a serialized list of {} bytes", name, given.size);
  }
  if (header.version == CUVARARGS_FORMAT_VERSION) return;
  migrated_ = std::make_unique<serializer>(deserializer::open(given));
  view = of(migrated_->seal().data);
}

}  // namespace cuvarargs::lib
