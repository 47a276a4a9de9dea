// Launches and graph nodes: from checked parameters to the driver, with the list held meanwhile.
#include "finished_list.hpp"
#include "launch/parameters.hpp"
#include "launch/pointer_check.hpp"

using namespace cuvarargs::lib;

namespace {

kernel kernel_of(const cuvarargs_kernel* given, const cuvarargs_arguments* arguments) {
  const cuvarargs_compiled* compiled = options(arguments, "arguments").compiled;
  return compiled != nullptr ? kernel{*compiled} : kernel{given};
}

// Puts the list on the device at once, unless it is inline.
hold hold_for_graph(context& here, parameters& packed) {
  if (packed.is_inline()) return {};
  if (packed.resident() != nullptr) return packed.resident()->hold_for_graph();
  const cuvarargs_resident spilled{here, packed.list(), {}, nullptr, true};
  packed.point_to(spilled.envelope().address);
  return spilled.hold_for_graph();
}

CUgraph capturing_graph(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  const char* doing = "finding the graph that is being captured";
  check(
      cuda().cuStreamGetCaptureInfo_v3(stream, &status, nullptr, &graph, nullptr, nullptr, nullptr),
      doing);
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
    fail_in_driver(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, doing);
  }
  return graph;
}

template <typename Launch>
void spill(context& here, parameters& packed, CUstream stream, const Launch& launch) {
  here.require_own(stream);
  const relaxed_capture relaxed;
  const size_t bytes = packed.list().header.bytes;
  const pool::blocks blocks = here.blocks().acquire(bytes, bytes, stream);
  fences::pending launched{here.blocks().queued(), blocks.staging.as_user(),
                           blocks.device.as_user()};
  CUstream copy_stream = here.copy_stream_for(stream);
  send(here.blocks(), packed.list(), blocks.staging, blocks.device, blocks.device->address,
       copy_stream);
  if (copy_stream != stream) {
    mark_filled(blocks.device, copy_stream);
    wait_until_filled(stream, blocks.device);
  }
  packed.point_to(blocks.device->address);
  launch();
  launched.until_done(stream);
}

// Calls set(node parameters), which gives a CUresult.
template <typename Set>
void set_node(const kernel& target, const CUlaunchConfig& config, parameters& packed,
              const Set& set) {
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
    kernel target = kernel_of(given, arguments);
    context& here = target.home();
    parameters packed{target, *arguments, here};
    const auto launch = [&] {
      const CUresult result =
          packed.submit(config, parameters::receiver::launch, [&](void** each, void** extra) {
            return cuda().cuLaunchKernelEx(&config, target.function(), each, extra);
          });
      if (result != CUDA_SUCCESS) fail_to_launch(result, target, config);
    };

    if (is_capturing(config.hStream)) {
      CUgraph graph = capturing_graph(config.hStream);
      here.graphs().anchor(graph, target.function(), hold_for_graph(here, packed), launch);
    } else if (packed.is_inline()) {
      launch();
    } else if (packed.resident() != nullptr) {
      packed.resident()->launch_on(config.hStream, launch);
    } else {
      spill(here, packed, config.hStream, launch);
    }
  });
}

cuvarargs_status cuvarargs_call(const cuvarargs_kernel* given, const cuvarargs_config* where,
                                cuvarargs_bytes list) {
  return guarded([&] {
    const CUlaunchConfig config = driver_config(where);
    const list_view values = finished_list(list, "list");
    kernel target{given};
    const u32 count = values.header.count;
    const signature& types = target.require_count(count, false);
    check_pointers_if_asked(values);

    // The driver lays the values out itself. The null stops it if a handle has come back as a
    // kernel of the same name with more parameters.
    auto** each = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
    for (cursor at; at.index < count; values.advance(at)) {
      each[at.index] = const_cast<void*>(target.checked_argument(types, values, at).data);
    }
    each[count] = nullptr;
    const CUresult result = cuda().cuLaunchKernelEx(&config, target.function(), each, nullptr);
    if (result == CUDA_ERROR_INVALID_VALUE) target.require_count(count, false, true);
    if (result != CUDA_SUCCESS) fail_to_launch(result, target, config);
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
    kernel target = kernel_of(given, arguments);
    context& here = target.home();
    parameters packed{target, *arguments, here};
    CUgraphNode added = nullptr;
    CUresult refusal = CUDA_SUCCESS;
    here.graphs().anchor(graph, target.function(), hold_for_graph(here, packed), [&] {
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
    kernel target = kernel_of(given, arguments);
    context& here = target.home();
    parameters packed{target, *arguments, here};
    if (!packed.is_inline()) here.graphs().require_anchored(node);
    here.graphs().replace(graph, node, hold_for_graph(here, packed), [&] {
      set_node(target, config, packed, [&](const CUDA_KERNEL_NODE_PARAMS& settings) {
        return cuda().cuGraphExecKernelNodeSetParams(graph, node, &settings);
      });
    });
  });
}

cuvarargs_status cuvarargs_release_updates(CUgraphExec graph) {
  return guarded([&] {
    non_null(graph, "graph");
    context::current().graphs().release(graph);
  });
}

cuvarargs_status cuvarargs_check_pointers(cuvarargs_bytes list) {
  return guarded([&] {
    const list_view values = finished_list(list, "list");
    context::current();
    check_pointers(values);
  });
}
