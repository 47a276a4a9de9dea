// Types for callers that have no C++ compiler to work them out.
#include <dlfcn.h>

#include <cuvarargs/format/type_name.hpp>
#include <cuvarargs/format/type_rules.hpp>

#include "types/class_names.hpp"
#include "types/type_text.hpp"

using namespace cuvarargs::lib;

cuvarargs_status cuvarargs_parse_type(const char* spelling, cuvarargs_type* type) {
  return guarded(
      [&] { *non_null(type, "type") = parse_plain_type(non_null(spelling, "spelling")).type; });
}

cuvarargs_status cuvarargs_struct_type(const char* name, size_t size, size_t alignment,
                                       cuvarargs_type* type) {
  return guarded([&] {
    non_null(type, "type");
    if (*non_null(name, "name") == '\0') fail(CUVARARGS_INVALID_ARGUMENT, "`name` is empty");
    if (size == 0 || alignment == 0 || alignment > 1U << 30 || (alignment & (alignment - 1)) != 0 ||
        size % alignment != 0) {
      fail(CUVARARGS_INVALID_ARGUMENT, "no struct has `size` {} and `alignment` {}", size,
           alignment);
    }
    const spelled_type known = parse_type(name);
    if (known.class_name.empty() && !is_pointer(known.type) && element_size(known.type) == size) {
      *type = known.type;  // float2 and the like are numbers
      return;
    }
    const u64 made = struct_type(hash_given_name(name), size, alignment);
    register_class(made, name, static_cast<u32>(alignment));
    *type = made;
  });
}

cuvarargs_status cuvarargs_pointer_type(cuvarargs_type pointee, int to_const,
                                        cuvarargs_type* type) {
  return guarded([&] {
    if (!is_valid_pointee(pointee) || !can_point_to(pointee)) {
      fail(CUVARARGS_INVALID_ARGUMENT, "`pointee` {:#x} is no type, or is three pointers deep",
           pointee);
    }
    *non_null(type, "type") = pointer_to(pointee, to_const != 0);
  });
}

cuvarargs_status cuvarargs_register_type(cuvarargs_type type, const char* mangled_name) {
  return guarded([&] {
    const std::string name = demangled(non_null(mangled_name, "mangled_name"));
    if (name.empty()) fail(CUVARARGS_INVALID_ARGUMENT, "{:?} is no mangled name", mangled_name);
    register_class(type, name, 0);
  });
}

int cuvarargs_is_host_code(const void* address) {
  Dl_info found;
  return dladdr(address, &found) != 0 ? 1 : 0;
}
