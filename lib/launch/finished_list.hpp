#pragma once

#include <cuvarargs/list/serializer.hpp>
#include <memory>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// Bytes that a serializer finished, borrowed; or a copy in today's format, if they have an earlier
// one. It checks the header alone, in constant time: enough to catch a wrong pointer, size or
// version. Bytes from outside must pass the deserializer first.
class finished_list : public list_view {
 public:
  finished_list() : list_view{} {}
  // `name` is the caller's name for `given`.
  finished_list(cuvarargs_bytes given, const char* name);

  cuvarargs_bytes bytes() const { return {base, header.bytes}; }

 private:
  std::unique_ptr<serializer> migrated_;
};

}  // namespace cuvarargs::lib
