// Residents, and the pools.
#include <cstring>

#include "finished_list.hpp"
#include "launch/kernel.hpp"
#include "launch/pointer_check.hpp"
#include "launch/resident.hpp"

using namespace cuvarargs::lib;

namespace {

cuvarargs_destination checked(const cuvarargs_destination* given) {
  if (given == nullptr) return {};
  unsigned placement = 0;  // C may have put anything there
  std::memcpy(&placement, &options(given, "destination").placement, sizeof placement);
  if (placement > CUVARARGS_CONSTANT_SLAB) {
    fail(CUVARARGS_INVALID_ARGUMENT, "`destination.placement` is {}, which is none", placement);
  }
  return *given;
}

}  // namespace

cuvarargs_status cuvarargs_upload(cuvarargs_bytes list, const cuvarargs_destination* destination,
                                  CUstream stream, cuvarargs_resident** resident) {
  return guarded([&] {
    non_null(resident, "resident");
    const list_view values = finished_list(list, "list");
    const cuvarargs_destination where = checked(destination);
    context& here = context::current();
    here.require_own(stream);
    check_pointers_if_asked(values);
    *resident = new cuvarargs_resident{here, values, where, stream, is_capturing(stream)};
  });
}

void cuvarargs_resident_destroy(cuvarargs_resident* resident) { delete resident; }

cuvarargs_status cuvarargs_resident_placement(const cuvarargs_resident* resident,
                                              cuvarargs_placement* placement) {
  return guarded(
      [&] { *non_null(placement, "placement") = non_null(resident, "resident")->placement(); });
}

cuvarargs_status cuvarargs_resident_ref(const cuvarargs_resident* resident, CUstream stream,
                                        cuvarargs_envelope* ref) {
  return guarded([&] {
    non_null(ref, "ref");
    const context& home = non_null(resident, "resident")->home();
    context::current().require_own(home);
    home.require_own(stream);
    resident->lend(stream);
    *ref = resident->envelope();
  });
}

cuvarargs_status cuvarargs_memory_usage(cuvarargs_memory* usage) {
  return guarded([&] {
    options(usage, "usage");
    const relaxed_capture relaxed;
    context::current().blocks().measure(*usage);
  });
}

cuvarargs_status cuvarargs_trim() {
  return guarded([] {
    const relaxed_capture relaxed;
    context::current().blocks().trim();
  });
}

cuvarargs_status cuvarargs_warm_up(const cuvarargs_kernel* given, size_t list_bytes,
                                   size_t launches) {
  return guarded([&] {
    if (list_bytes > UINT32_MAX) {
      fail(CUVARARGS_LIMIT_EXCEEDED, "`list_bytes` is {}, and no list is that long", list_bytes);
    }
    const relaxed_capture relaxed;
    if (given != nullptr) check(cuda().cuFuncLoad(kernel{given}.function()), "loading the kernel");
    context::current().blocks().reserve(list_bytes, launches);
  });
}
