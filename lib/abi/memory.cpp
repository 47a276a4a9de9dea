// Residents, live lists, and the pools.
#include <cstring>

#include "abi/list.hpp"
#include "launch/finished_list.hpp"
#include "launch/kernel.hpp"
#include "launch/live_list.hpp"
#include "launch/pointer_check.hpp"
#include "launch/resident.hpp"
#include "memory/graph_holds.hpp"

using namespace cuvarargs::lib;

namespace {

cuvarargs_destination checked(const cuvarargs_destination* given) {
  if (given == nullptr) return {};
  const cuvarargs_destination destination = read_options(given, "destination");
  unsigned placement = 0;  // C may have put anything there
  std::memcpy(&placement, &destination.placement, sizeof placement);
  if (placement > CUVARARGS_CONSTANT_SLAB) {
    fail(CUVARARGS_INVALID_ARGUMENT, "`destination.placement` is {}, which is none", placement);
  }
  return destination;
}

void require_list_size(size_t bytes, const char* name) {
  if (bytes > UINT32_MAX) {
    fail(CUVARARGS_LIMIT_EXCEEDED, "`{}` is {}, and no list is that long", name, bytes);
  }
}

}  // namespace

cuvarargs_status cuvarargs_upload(cuvarargs_bytes list, const cuvarargs_destination* destination,
                                  CUstream stream, cuvarargs_resident** resident) {
  return guarded([&] {
    non_null(resident, "resident");
    const finished_list values{list, "list"};
    const cuvarargs_destination where = checked(destination);
    context& here = context::current();
    const relaxed_capture relaxed;
    check_addresses(values);
    const trace_range traced{"upload"};
    const auto on = here.enter(stream);
    auto made = std::make_unique<cuvarargs_resident>(here, values, where, on);
    if (where.placement == CUVARARGS_CONSTANT_SLAB) made->announce(where, stream, on);
    *resident = made.release();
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
    *ref = non_null(resident, "resident")->ref(stream);
  });
}

cuvarargs_status cuvarargs_live_list_create(cuvarargs_bytes list, size_t capacity, CUstream stream,
                                            cuvarargs_live_list** live) {
  return guarded([&] {
    non_null(live, "live");
    const finished_list values{list, "list"};
    require_list_size(capacity, "capacity");
    context& here = context::current();
    const relaxed_capture relaxed;
    check_addresses(values);
    const trace_range traced{"upload"};
    if (const auto on = here.enter(stream)) here.blocks().admit(*on, list.size);
    *live = new cuvarargs_live_list{here, values, capacity};
  });
}

void cuvarargs_live_list_destroy(cuvarargs_live_list* live) { delete live; }

cuvarargs_status cuvarargs_live_list_assign(cuvarargs_live_list* live, cuvarargs_bytes list,
                                            CUstream stream) {
  return guarded([&] { non_null(live, "live")->assign(finished_list{list, "list"}, stream); });
}

cuvarargs_status cuvarargs_live_list_set(cuvarargs_live_list* live, cuvarargs_key argument,
                                         cuvarargs_bytes value, CUstream stream) {
  return guarded([&] { non_null(live, "live")->set(argument, sole_argument(value), stream); });
}

cuvarargs_status cuvarargs_live_list_set_value(cuvarargs_live_list* live, cuvarargs_key argument,
                                               cuvarargs_type type, const void* value,
                                               CUstream stream) {
  return guarded([&] {
    non_null(live, "live")->set(argument, list_view::of(list_of(type, value).seal().data), stream);
  });
}

cuvarargs_status cuvarargs_live_list_ref(const cuvarargs_live_list* live, CUstream stream,
                                         cuvarargs_envelope* ref) {
  return guarded([&] {
    non_null(ref, "ref");
    *ref = non_null(live, "live")->ref(stream);
  });
}

cuvarargs_status cuvarargs_with_scratch(size_t bytes, CUstream stream,
                                        cuvarargs_status (*work)(void* memory, void* state),
                                        void* state) {
  return guarded([&] {
    non_null(work, "work");
    pool& blocks = context::current().blocks();
    const relaxed_capture relaxed;
    const auto on = context::current().enter(stream);
    const hold memory = on ? blocks.take_for(*on, bytes)
                           : blocks.take(device_memory, bytes, context::current().copy_stream());
    const auto queue_work = [&] {
      cuvarargs::detail::check(work(to_pointer(memory->address), state));
    };
    if (on) return blocks.begin_use(memory, *on).fence(*on, queue_work);
    add_hold(capturing_graph(stream)) = memory;
    queue_work();
  });
}

cuvarargs_status cuvarargs_memory_usage(cuvarargs_memory* usage) {
  return guarded([&] {
    checked_struct_size(usage, "usage");
    const relaxed_capture relaxed;
    write_results(usage, "usage", context::current().blocks().usage());
  });
}

cuvarargs_status cuvarargs_trim() {
  return guarded([] {
    const relaxed_capture relaxed;
    context::current().trim();
  });
}

cuvarargs_status cuvarargs_warm_up(const cuvarargs_kernel* given, size_t list_bytes,
                                   size_t launches) {
  return guarded([&] {
    require_list_size(list_bytes, "list_bytes");
    const relaxed_capture relaxed;
    if (given != nullptr) {
      check(cuda().cuFuncLoad(kernel{read_options(given, "kernel")}.function()),
            "loading the kernel");
    }
    context& here = context::current();
    here.blocks().reserve(list_bytes, launches, here.copy_stream());
  });
}
