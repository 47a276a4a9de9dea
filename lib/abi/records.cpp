// Records for C, from a list of named fields.
#include "abi/list.hpp"
#include "abi/push_fields.hpp"
#include "messages/fault_text.hpp"
#include "types/record_fields.hpp"

using namespace cuvarargs::lib;

cuvarargs_status cuvarargs_push_record(cuvarargs_list* list, const char* name,
                                       const cuvarargs_list* fields) {
  return push_one(list, name, [&](serializer& target) {
    push_fields(target, non_null(fields, "fields")->serializer.bytes());
  });
}

cuvarargs_status cuvarargs_register_record(const char* spelled, const char* names,
                                           const cuvarargs_type* types, size_t count) {
  return guarded([&] {
    register_record(spelled_name(non_null(spelled, "spelled")),
                    {non_null(types, "types"), static_cast<u32>(count), non_null(names, "names")});
  });
}
