#include "launch/pointer_check.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cuvarargs/format/record.hpp>

#include "driver/check.hpp"
#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

struct pointer_facts {
  bool is_cudas;
  bool is_reachable;
};

pointer_facts facts_of(u64 address) {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  unsigned memory_type = 0;
  CUdeviceptr device_address = 0;
  void* results[] = {&memory_type, &device_address};
  check(cuda().cuPointerGetAttributes(2, attributes, results, address), "checking a pointer");
  return {memory_type != 0, memory_type != 0 && device_address == address};
}

// CUDA knows nothing of a captured cudaMallocAsync's memory until its graph runs. All that marks it
// is that the address is reserved, and the host cannot read it.
bool is_reserved(u64 address) {
  u8 byte = 0;
  const iovec to{&byte, 1};
  const iovec from{to_pointer(address), 1};
  return mincore(to_pointer(address - address % getpagesize()), 1, &byte) == 0 &&
         process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

// Code has no size, and the driver knows nothing of its addresses.
bool is_data_pointer(u64 type) {
  return is_pointer(type) && !is_function(pointee_of(element_of(type)));
}

// Each gives an address that is out of reach, or 0.

u64 unreachable(u64 address) {
  const pointer_facts facts = facts_of(address);
  return facts.is_reachable || (!facts.is_cudas && is_reserved(address)) ? 0 : address;
}

// A pointer may be null, or one past the end.
u64 unreachable_pointer(u64 address) {
  return address == 0 || unreachable(address) == 0 || is_reachable(address - 1) ? 0 : address;
}

u64 unreachable_in(u64 type, const elements& view, u32 rank) {
  const u64 count = view.count(rank);
  if (view.in_list()) {
    for (u64 index = 0; is_data_pointer(type) && index < count; ++index) {
      if (const u64 bad = unreachable_pointer(load<u64>(view.data() + 8 * index))) return bad;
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
  if (const u64 bad = unreachable(lowest)) return bad;
  // The address behind an allocation is often reserved too.
  return is_reachable(lowest) && !is_reachable(highest) ? highest : unreachable(highest);
}

u64 unreachable_in(const list_view& list, located value) {
  if (form_of(value.type) == CUVARARGS_FORM_VALUE) {
    return is_data_pointer(value.type) ? unreachable_pointer(load<u64>(list.base + value.offset))
                                       : 0;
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

// Calls check(list, value, path) for each argument or field that is no list. path() gives its
// index, after those of the lists round it: "2.0", or "2.rates".
template <typename Path, typename Check>
void check_value(const list_view& list, located value, const Path& path, const Check& check);

template <typename Check>
void check_each(const list_view& list, const std::string& prefix, const Check& check) {
  for (cursor at; at.index < list.header.count; list.advance(at)) {
    check_value(
        list, list.locate(at), [&] { return fmt::format("{}{}", prefix, at.index); }, check);
  }
}

template <typename Check>
void check_fields(const record_view& record, const std::string& prefix, const Check& check) {
  for (u32 field = 0; field < record.fields().count; ++field) {
    const auto path = [&] {
      const text name = record.fields().name(field);
      return prefix + std::string{name.begin(), name.end()};
    };
    check_value(record.list, record.locate(field), path, check);
  }
}

template <typename Path, typename Check>
void check_value(const list_view& list, located value, const Path& path, const Check& check) {
  if (form_of(value.type) != CUVARARGS_FORM_LIST) return check(list, value, path);
  const list_view inner = list_view::of(list.elements_at(value.offset).data());
  is_record(value.type) ? check_fields({inner}, path() + '.', check)
                        : check_each(inner, path() + '.', check);
}

void check_devices(const list_view& whole) {
  CUdevice current = 0;
  check(cuda().cuCtxGetDevice(&current), "finding the GPU");
  if (whole.header.device == current + 1) return;
  check_each(whole, {}, [&](const list_view& list, located value, const auto& index) {
    const int device =
        form_of(value.type) == CUVARARGS_FORM_VIEW ? list.elements_at(value.offset).device() : 0;
    if (device == 0 || device == current + 1) return;
    fail(CUVARARGS_NOT_DEVICE_ACCESSIBLE,
         "argument {}: this DLPack tensor is on device {}, and the current device is {}", index(),
         device - 1, current);
  });
}

}  // namespace

bool is_reachable(u64 address) { return facts_of(address).is_reachable; }

void check_pointers(const list_view& whole) {
  check_each(whole, {}, [](const list_view& list, located value, const auto& index) {
    if (const u64 bad = unreachable_in(list, value)) {
      fail(CUVARARGS_NOT_DEVICE_ACCESSIBLE,
           "argument {}: this {} reaches {:#x}, which is not device, managed or mapped pinned "
           "memory of this GPU: push host data with cuvarargs::copy",
           index(), describe_type(value.type), bad);
    }
  });
}

void check_addresses(const list_view& list) {
  if (list.header.device != 0) check_devices(list);
  static const bool asked = [] {
    const char* setting = std::getenv("CUVARARGS_CHECK_POINTERS");
    return setting != nullptr && *setting != '\0' && std::string_view{setting} != "0";
  }();
  if (asked) check_pointers(list);
}

}  // namespace cuvarargs::lib
