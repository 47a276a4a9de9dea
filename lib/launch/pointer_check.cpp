#include "launch/pointer_check.hpp"

#include <cstdlib>

#include "cuda/check.hpp"
#include "text/type_text.hpp"

namespace cuvarargs::lib {
namespace {

// Each gives an address that is out of reach, or 0.

u64 unreachable(u64 address) { return address == 0 || is_reachable(address) ? 0 : address; }

u64 unreachable_in(u64 type, const elements& view, u32 rank) {
  const u64 count = view.count(rank);
  if (view.in_list()) {
    for (u64 index = 0; is_pointer(type) && index < count; ++index) {
      if (const u64 bad = unreachable(load<u64>(view.data() + 8 * index))) return bad;
    }
    return 0;
  }
  if (count == 0) return 0;
  u64 lowest = view.reference.data;
  u64 highest = lowest + element_size(type) - 1;
  for (u32 dimension = 0; dimension < rank; ++dimension) {
    const i64 reach =
        (view.extent(dimension) - 1) * view.byte_stride(dimension, rank, element_size(type));
    (reach < 0 ? lowest : highest) += static_cast<u64>(reach);
  }
  const u64 bad = unreachable(lowest);
  return bad != 0 ? bad : unreachable(highest);
}

u64 unreachable_in(const list_view& list, located value) {
  if (form_of(value.type) == CUVARARGS_FORM_VALUE) {
    return is_pointer(value.type) ? unreachable(load<u64>(list.base + value.offset)) : 0;
  }
  const elements referred = list.elements_at(value.offset);
  if (form_of(value.type) == CUVARARGS_FORM_VIEW) {
    return unreachable_in(value.type, referred, rank_of(value.type));
  }
  for (u64 row = 0; form_of(value.type) == CUVARARGS_FORM_JAGGED && row < referred.length();
       ++row) {
    if (const u64 bad = unreachable_in(value.type, referred.row(row), 1)) return bad;
  }
  return 0;
}

void check_within(const list_view& list, const std::string& path) {
  for (cursor at; at.index < list.header.count; list.advance(at)) {
    const located value = list.locate(at);
    if (value.type == CUVARARGS_FORM_LIST) {
      check_within(list_view::of(list.elements_at(value.offset).data()),
                   fmt::format("{}{}.", path, at.index));
    } else if (const u64 bad = unreachable_in(list, value)) {
      fail(CUVARARGS_NOT_DEVICE_ACCESSIBLE,
           "argument {}{}: this {} reaches {:#x}, which is not device, managed or mapped pinned "
           "memory of this GPU: push host data with cuvarargs::copy",
           path, at.index, describe_type(value.type), bad);
    }
  }
}

}  // namespace

bool is_reachable(u64 address) {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  unsigned memory_type = 0;
  CUdeviceptr device_address = 0;
  void* results[] = {&memory_type, &device_address};
  check(cuda().cuPointerGetAttributes(2, attributes, results, address), "checking a pointer");
  return memory_type != 0 && device_address == address;
}

void check_pointers(const list_view& list) { check_within(list, {}); }

void check_pointers_if_asked(const list_view& list) {
  static const bool asked = [] {
    const char* setting = std::getenv("CUVARARGS_CHECK_POINTERS");
    return setting != nullptr && *setting != '\0' && std::string_view{setting} != "0";
  }();
  if (asked) check_pointers(list);
}

}  // namespace cuvarargs::lib
