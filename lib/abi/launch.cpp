// Launches and graph nodes: from checked parameters to the driver, with the list held meanwhile.
#include "launch/parameters.hpp"
#include "launch/pointer_check.hpp"
#include "launch/program.hpp"
#include "launch/resident.hpp"
#include "memory/graph_holds.hpp"

using namespace cuvarargs::lib;

namespace {

// check(kernel) throws if that refuses the launch.
template <typename Check>
kernel kernel_for_layout(const program& source, const given_arguments& arguments,
                         const Check& check) {
  const auto check_generic = [&](const program_kernel& generic) { check(kernel{generic}); };
  const kept_list* kept = arguments.kept();
  if (kept == nullptr)
    return kernel{source.kernel_for(finished_list{arguments.list, "list"}, check_generic)};
  const std::optional<list_view> values = kept->fixed_values();
  return kernel{values ? source.kernel_for(*values, check_generic) : source.generic()};
}

kernel kernel_of(const cuvarargs_kernel* given, const given_arguments& arguments) {
  if (arguments.from_cpp != nullptr) return kernel{*arguments.from_cpp};
  const cuvarargs_kernel named = read_options(given, "kernel");
  if (named.program == nullptr || count_given(named.function, named.kernel) != 0)
    return kernel{named};
  return kernel_for_layout(*named.program, arguments, [&](kernel generic) {
    const parameters checked{generic, arguments, generic.home()};
  });
}

void keep_if_captured(const kernel& target, const CUlaunchConfig& config) {
  if (target.compiled() != nullptr && is_capturing(config.hStream))
    target.compiled()->keep_for_graph();
}

// Calls add_node() with the list on the device, and has `graph` hold it from then on.
template <typename AddNode>
void add_with_list(CUgraph graph, context& here, parameters& packed, const AddNode& add_node) {
  if (packed.is_inline()) return add_node();
  const relaxed_capture relaxed;
  const trace_range traced{"spill"};
  std::optional<device_copy> spilled;
  const device_copy& copy = packed.kept() != nullptr ? packed.kept()->copy_for(std::nullopt)
                                                     : spilled.emplace(here, packed.list().bytes());
  hold memory = copy.for_graph();
  packed.point_to(copy.address());
  hold& of_graph = add_hold(graph);
  add_node();
  of_graph = std::move(memory);
  if (packed.kept() != nullptr) packed.kept()->note_node(packed.group());
}

// Calls set(node parameters), which gives a CUresult.
template <typename Set>
void set_node(const kernel& target, const CUlaunchConfig& config, parameters& packed,
              const Set& set) {
  if (target.compiled() != nullptr) target.compiled()->keep_for_graph();
  const CUresult result =
      packed.submit(config, parameters::receiver::node, [&](void** each, void** extra) {
        const CUDA_KERNEL_NODE_PARAMS node{target.function(),
                                           config.gridDimX,
                                           config.gridDimY,
                                           config.gridDimZ,
                                           config.blockDimX,
                                           config.blockDimY,
                                           config.blockDimZ,
                                           config.sharedMemBytes,
                                           each,
                                           extra,
                                           nullptr,
                                           nullptr};
        return set(node);
      });
  if (result != CUDA_SUCCESS) fail_to_launch(result, target, config);
}

CUresult set_attributes(CUgraphNode node, const CUlaunchConfig& config) {
  for (unsigned index = 0; index < config.numAttrs; ++index) {
    const CUlaunchAttribute& each = config.attrs[index];
    if (each.id == CU_LAUNCH_ATTRIBUTE_IGNORE) continue;
    const CUresult result = cuda().cuGraphKernelNodeSetAttribute(node, each.id, &each.value);
    if (result != CUDA_SUCCESS) return result;
  }
  return CUDA_SUCCESS;
}

}  // namespace

cuvarargs_status cuvarargs_launch(const cuvarargs_kernel* given, const cuvarargs_config* where,
                                  const cuvarargs_arguments* arguments) {
  return guarded([&] {
    const CUlaunchConfig config = driver_config(where);
    const given_arguments bound{arguments};
    kernel target = kernel_of(given, bound);
    context& here = target.home();
    parameters packed{target, bound, here};
    keep_if_captured(target, config);
    const auto launch = [&] {
      const CUresult result =
          packed.submit(config, parameters::receiver::launch, [&](void** each, void** extra) {
            return cuda().cuLaunchKernelEx(&config, target.function(), each, extra);
          });
      if (result != CUDA_SUCCESS) fail_to_launch(result, target, config);
    };

    if (packed.is_inline()) return launch();

    const relaxed_capture relaxed;
    const std::optional<stream> on = here.enter(config.hStream);
    if (!on) return add_with_list(capturing_graph(config.hStream), here, packed, launch);
    const auto launch_with = [&](CUdeviceptr address) { packed.point_to(address), launch(); };
    if (packed.kept() == nullptr) return spill(here, packed.list().bytes(), *on, launch_with);
    const device_copy& copy = packed.kept()->copy_for(on);
    copy.use_on(*on, [&] { launch_with(copy.address()); });
  });
}

cuvarargs_status cuvarargs_program_prepare(const cuvarargs_program* program,
                                           const cuvarargs_arguments* arguments) {
  return guarded([&] {
    const given_arguments bound{arguments};
    kernel_for_layout(*non_null(program, "program"), bound, [&](const kernel& generic) {
      list_argument{bound, generic.home()}.require(generic.compiled()->description().declared());
    });
  });
}

cuvarargs_status cuvarargs_call(const cuvarargs_kernel* given, const cuvarargs_config* where,
                                cuvarargs_bytes list) {
  return guarded([&] {
    const CUlaunchConfig config = driver_config(where);
    const finished_list values{list, "list"};
    kernel target{read_options(given, "kernel")};
    const u32 count = values.header.count;
    const signature& types = target.require_count(count, false);
    check_addresses(values);

    // The driver lays the values out itself. The null stops it if a handle has come back as a
    // kernel of the same name with more parameters.
    auto** each = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
    auto* scratch =
        static_cast<cuvarargs_reference*>(alloca((count + 1) * sizeof(cuvarargs_reference)));
    for (cursor at; at.index < count; values.advance(at)) {
      each[at.index] =
          const_cast<void*>(target.checked_argument(types, values, at, scratch[at.index]).data);
    }
    each[count] = nullptr;
    keep_if_captured(target, config);
    const CUresult result = cuda().cuLaunchKernelEx(&config, target.function(), each, nullptr);
    if (result == CUDA_ERROR_INVALID_VALUE) target.require_count(count, false, true);
    if (result != CUDA_SUCCESS) fail_to_launch(result, target, config);
  });
}

cuvarargs_status cuvarargs_fill_parameter(const cuvarargs_arguments* arguments, CUstream stream,
                                          void* parameter, size_t size,
                                          cuvarargs_resident** spill) {
  return guarded([&] {
    non_null(spill, "spill");
    auto* bytes = static_cast<u8*>(non_null(parameter, "parameter"));
    if (size < sizeof(cuvarargs_envelope)) {
      fail(CUVARARGS_SIZE_MISMATCH, "`size` is {}, so `parameter` is no cuvarargs::varargs", size);
    }
    context& here = context::current();
    const given_arguments given{arguments};
    const list_argument list{given, here};
    list.require_room(size);
    std::unique_ptr<cuvarargs_resident> spilled;
    size_t used = sizeof(cuvarargs_envelope);
    if (list.fits(size)) {
      used = list.write(bytes, size);
    } else {
      const relaxed_capture relaxed;
      const std::optional<cuvarargs::lib::stream> on = here.enter(stream);
      if (list.kept() == nullptr)
        spilled =
            std::make_unique<cuvarargs_resident>(here, list.list(), cuvarargs_destination{}, on);
      const kept_list& kept = spilled ? *spilled : *list.kept();
      cuvarargs_envelope envelope = kept.ref(stream);
      list.stamp(envelope);
      if (!on) kept.note_node(list.group());
      std::memcpy(bytes, &envelope, used);
    }
    std::fill(bytes + used, bytes + size, u8{0});
    *spill = spilled.release();
  });
}

cuvarargs_status cuvarargs_add_kernel_node(CUgraph graph, const CUgraphNode* dependencies,
                                           size_t dependency_count, const cuvarargs_kernel* given,
                                           const cuvarargs_config* where,
                                           const cuvarargs_arguments* arguments,
                                           CUgraphNode* node) {
  return guarded([&] {
    non_null(graph, "graph");
    non_null(node, "node");
    if (dependency_count != 0) non_null(dependencies, "dependencies");
    const CUlaunchConfig config = driver_config(where);
    const given_arguments bound{arguments};
    kernel target = kernel_of(given, bound);
    context& here = target.home();
    parameters packed{target, bound, here};
    CUgraphNode added = nullptr;
    CUresult refusal = CUDA_SUCCESS;
    add_with_list(graph, here, packed, [&] {
      set_node(target, config, packed, [&](const CUDA_KERNEL_NODE_PARAMS& settings) {
        return cuda().cuGraphAddKernelNode(&added, graph, dependencies, dependency_count,
                                           &settings);
      });
      refusal = set_attributes(added, config);
      if (refusal != CUDA_SUCCESS && cuda().cuGraphDestroyNode(added) == CUDA_SUCCESS) {
        fail_in_driver(refusal, "giving the node an attribute");
      }
    });
    // CUDA removes no device-updatable node, and none from a graph that allocates.
    *node = added;
    check(refusal,
          "the node stays in the graph without all its attributes, as CUDA will not remove it");
  });
}

cuvarargs_status cuvarargs_update_kernel_node(CUgraphExec graph, CUgraphNode node,
                                              const cuvarargs_kernel* given,
                                              const cuvarargs_config* where,
                                              const cuvarargs_arguments* arguments) {
  return guarded([&] {
    non_null(graph, "graph");
    non_null(node, "node");
    const CUlaunchConfig config = driver_config(where);
    const given_arguments bound{arguments};
    kernel target = kernel_of(given, bound);
    parameters packed{target, bound, target.home()};
    // CUDA attaches nothing to an executable and does not say when one is destroyed, so memory for
    // one could be neither kept long enough nor ever freed.
    if (!packed.is_inline()) {
      fail(CUVARARGS_DOES_NOT_FIT,
           "an update can give a node only a list that fits its kernel's parameters, and this is "
           "{}: capture the kernel with a live_list and change that, or declare a larger "
           "basic_varargs",
           packed.why_not_inline(packed.varargs_size()));
    }
    set_node(target, config, packed, [&](const CUDA_KERNEL_NODE_PARAMS& settings) {
      return cuda().cuGraphExecKernelNodeSetParams(graph, node, &settings);
    });
  });
}

cuvarargs_status cuvarargs_check_pointers(cuvarargs_bytes list) {
  return guarded([&] {
    const finished_list values{list, "list"};
    context::current();
    check_pointers(values);
  });
}
