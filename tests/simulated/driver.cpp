// The driver calls that lib/driver/driver.hpp lists.
#include <utility>

#include "simulated/state.hpp"

using namespace simulated;

namespace {

thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// An unsafe call is one that a capture forbids.
enum call_kind : unsigned char { plain, unsafe };

// Runs a call's body, which may give a result, unless it is this call's turn to fail.
template <typename Body>
CUresult call(call_kind kind, const Body& body) {
  const std::lock_guard held{the_machine.mutex};
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (current->id == 0) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  if (the_machine.configured.calls_until_failure-- == 0) return CUDA_ERROR_UNKNOWN;
  if (kind != plain && the_machine.captures > 0 && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
    ++the_machine.seen.rule_violations;
  }
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return kind != plain && current->trapped ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
  } else {
    return body();
  }
}

// Only launches and copies within the device may be captured.
CUstream uncaptured(CUstream stream) {
  the_machine.seen.rule_violations += resolve(stream)->capture != nullptr ? 1 : 0;
  return resolve(stream);
}

CUresult allocate(int pinned, std::size_t bytes, void* address) {
  return call(unsafe, [&] {
    std::size_t total = bytes;
    for (const auto& each : current->memory[pinned]) total += each.second.size();
    if (total > the_machine.configured.memory_limit) return CUDA_ERROR_OUT_OF_MEMORY;
    std::vector<unsigned char> memory(bytes);
    unsigned char* first = memory.data();
    current->memory[pinned].emplace(first, std::move(memory));
    *static_cast<void**>(address) = first;
    return CUDA_SUCCESS;
  });
}

bool is_allocated(int pinned, const void* address) {
  auto* byte = static_cast<unsigned char*>(const_cast<void*>(address));
  auto after = current->memory[pinned].upper_bound(byte);
  if (after == current->memory[pinned].begin()) return false;
  const auto& [first, bytes] = *std::prev(after);
  return byte < first + bytes.size();
}

// Empty if the driver refuses. Bytes that were not sent are garbage.
std::vector<unsigned char> pack(CUfunction function, void** each, void** extra) {
  const auto& places = function->parameters;
  const std::size_t size = places.empty() ? 1 : places.back().first + places.back().second;
  std::vector<unsigned char> bytes(size, 0xDD);
  const std::size_t sent = extra == nullptr ? size : *static_cast<std::size_t*>(extra[3]);
  if (sent > size || (sent < size && the_machine.configured.refuses_short_buffers)) return {};
  if (extra != nullptr) std::memcpy(bytes.data(), extra[1], sent);
  for (std::size_t index = 0; extra == nullptr && index < places.size(); ++index) {
    if (each[index] == nullptr) return {};
    std::memcpy(bytes.data() + places[index].first, each[index], places[index].second);
  }
  the_machine.seen.last_parameter_bytes = sent;
  return bytes;
}

CUresult set_node(CUgraph graph, std::size_t index, CUfunction function, void** each,
                  void** extra) {
  std::vector<unsigned char> bytes = pack(function, each, extra);
  if (bytes.empty()) return CUDA_ERROR_INVALID_VALUE;
  graph->nodes.resize(std::max(graph->nodes.size(), index + 1));
  graph->nodes[index] = {index, [function, bytes] { function->run(bytes.data()); }};
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult /*error*/, const char** name) {
  *name = "CUDA_ERROR_SIMULATED";
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "a simulated error";
  return CUDA_SUCCESS;
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return current == nullptr ? (*context = nullptr, CUDA_SUCCESS)
                            : call(plain, [&] { *context = current; });
}
CUresult cuCtxGetId(CUcontext /*context*/, unsigned long long* id) {
  return call(plain, [&] { *id = current->id; });
}
CUresult cuCtxGetDevice(CUdevice* device) {
  return call(plain, [&] { *device = 0; });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  return call(plain,
              [&] { *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 6; });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) { return allocate(0, bytes, address); }
CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  return allocate(1, bytes, static_cast<void*>(address));
}
CUresult cuMemFreeHost(void* address) {
  return call(unsafe, [&] {
    finish();
    return current->memory[1].erase(static_cast<unsigned char*>(address)) == 1
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
  });
}
CUresult cuMemHostRegister(void* /*address*/, size_t /*bytes*/, unsigned /*flags*/) {
  return call(plain, [] {
    return the_machine.configured.refuses_host_register ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
  });
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* mapped, void* address, unsigned /*flags*/) {
  return call(plain, [&] { *mapped = reinterpret_cast<CUdeviceptr>(address); });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* /*properties*/) {
  return call(unsafe, [&] { *pool = new CUmemPoolHandle_st{current}; });
}
CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return call(unsafe, [&] { delete pool; });
}
CUresult cuMemPoolSetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute /*which*/,
                               void* /*value*/) {
  return call(unsafe, [] {});
}
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute /*which*/, void* value) {
  return call(unsafe, [&] { *static_cast<cuuint64_t*>(value) = pool->bytes; });
}
CUresult cuMemPoolTrimTo(CUmemoryPool /*pool*/, size_t /*bytes*/) {
  return call(unsafe, [] {});
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream /*stream*/) {
  return call(unsafe, [&] {
    if (pool->bytes + bytes > the_machine.configured.memory_limit) return CUDA_ERROR_OUT_OF_MEMORY;
    std::vector<unsigned char> memory(bytes);
    *address = reinterpret_cast<CUdeviceptr>(memory.data());
    the_machine.pooled[*address] = {pool, std::move(memory)};
    pool->bytes += bytes;
    return CUDA_SUCCESS;
  });
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream /*stream*/) {
  return call(unsafe, [&] {
    auto& [pool, memory] = the_machine.pooled.at(address);
    pool->bytes -= memory.size();
    std::fill_n(static_cast<volatile unsigned char*>(memory.data()), 64, 0xEE);
    the_machine.pooled.erase(address);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return call(plain, [&] {
    stream->capture->nodes.push_back({stream->capture->nodes.size(), [=] {
                                        std::memcpy(reinterpret_cast<void*>(target),
                                                    reinterpret_cast<void*>(source), bytes);
                                      }});
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
  return call(plain, [&] {
    const auto* first = static_cast<const unsigned char*>(source);
    std::vector<unsigned char> pageable(first, is_allocated(1, source) ? first : first + bytes);
    uncaptured(stream)->enqueue([=] {
      std::memcpy(reinterpret_cast<void*>(target), pageable.empty() ? first : pageable.data(),
                  bytes);
    });
  });
}

// Like a machine whose GPU can address system memory, it gives any pointer a device address.
CUresult cuPointerGetAttributes(unsigned /*count*/, CUpointer_attribute* /*which*/, void** results,
                                CUdeviceptr address) {
  return call(plain, [&] {
    *static_cast<unsigned*>(results[0]) =
        is_allocated(0, reinterpret_cast<void*>(address)) ? CU_MEMORYTYPE_DEVICE : 0;
    *static_cast<CUdeviceptr*>(results[1]) = address;
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return call(unsafe, [&] { *stream = create_stream(); });
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return call(plain, [&] { *id = uncaptured(stream)->id; });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call(plain, [&] {
    if (resolve(stream)->green) return CUDA_ERROR_NOT_SUPPORTED;
    *context = resolve(stream)->context;
    return CUDA_SUCCESS;
  });
}
CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  return call(plain, [&] {
    *green = resolve(stream)->green ? reinterpret_cast<CUgreenCtx>(stream) : nullptr;
  });
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call(plain, [&] {
    *status = resolve(stream)->capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                  : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}
CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status,
                                   cuuint64_t* /*id*/, CUgraph* graph,
                                   const CUgraphNode** /*nodes*/, const CUgraphEdgeData** /*edges*/,
                                   size_t* /*count*/) {
  const std::lock_guard held{the_machine.mutex};
  *graph = resolve(stream)->capture;
  return cuStreamIsCapturing(stream, status);
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return call(plain, [&] {
    uncaptured(stream)->queued.emplace_back(
        [then = *event] { return then.stream->run_until(then.position); });
  });
}
CUresult cuStreamQuery(CUstream stream) {
  return call(unsafe, [&] {
    return uncaptured(stream)->queued.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}
CUresult cuStreamSynchronize(CUstream stream) {
  return call(unsafe, [&] {
    wait_for(uncaptured(stream), resolve(stream)->end());
    return resolve(stream)->context->trapped ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return call(unsafe, [&] {
    *event = new CUevent_st{current};
    current->events[*event].reset(*event);
  });
}
CUresult cuEventDestroy(CUevent event) {
  return call(unsafe, [&] { current->events.erase(event); });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call(plain, [&] {
    if (uncaptured(stream)->context != event->context) return CUDA_ERROR_INVALID_HANDLE;
    *event = {event->context, resolve(stream), resolve(stream)->end()};
    return CUDA_SUCCESS;
  });
}
CUresult cuEventQuery(CUevent event) {
  return call(unsafe, [&] {
    const settings& configured = the_machine.configured;
    ++the_machine.seen.queries;
    if (event->stream == nullptr) return CUDA_SUCCESS;
    // Polling is waiting too.
    if (++the_machine.queries_since_launch > 20000) the_machine.stalled.clear();
    if (configured.progress_every != 0 && ++the_machine.queries % configured.progress_every == 0) {
      event->stream->run_until(event->position - (configured.events_fire_early ? 1 : 0));
    }
    const std::size_t done = event->stream->done + (configured.events_fire_early ? 1 : 0);
    return done >= event->position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}
CUresult cuEventSynchronize(CUevent event) {
  return call(unsafe, [&] { wait_for(event->stream, event->position); });
}

// A module's kernel is the one that was defined under its name.
CUresult cuModuleLoadData(CUmodule* module, const void* /*image*/) {
  return call(unsafe, [&] {
    *module = reinterpret_cast<CUmodule>(current);
    ++the_machine.seen.modules;
  });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  return call(plain, [&] {
    for (auto& [symbol, kernel] : the_machine.kernels) {
      if (kernel.name == name) return *function = &kernel, CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
  });
}
CUresult cuModuleUnload(CUmodule /*module*/) {
  return call(unsafe, [] { --the_machine.seen.modules; });
}
CUresult cuFuncSetAttribute(CUfunction /*function*/, CUfunction_attribute /*which*/,
                            int /*value*/) {
  return call(plain, [] {});
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call(plain, [&] { *function = reinterpret_cast<CUfunction>(kernel); });
}
CUresult cuFuncLoad(CUfunction /*function*/) {
  return call(unsafe, [] {});
}
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return call(plain, [&] { *name = function->name.c_str(); });
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*which*/, CUfunction function) {
  return call(plain, [&] { *value = function->stack_bytes; });
}
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return call(plain, [&] {
    if (index >= function->parameters.size()) return CUDA_ERROR_INVALID_VALUE;
    std::tie(*offset, *size) = function->parameters[index];
    return CUDA_SUCCESS;
  });
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** each,
                          void** extra) {
  return call(plain, [&] {
    CUstream stream = resolve(config->hStream);
    the_machine.seen.last_stream = config->hStream;
    if (stream->context != current) return CUDA_ERROR_INVALID_HANDLE;
    if (config->blockDimX > 1024) return CUDA_ERROR_INVALID_VALUE;
    if (CUgraph graph = stream->capture)
      return set_node(graph, graph->nodes.size(), function, each, extra);
    const std::vector<unsigned char> bytes = pack(function, each, extra);
    if (bytes.empty()) return CUDA_ERROR_INVALID_VALUE;
    the_machine.queries_since_launch = 0;
    stream->enqueue([bytes, run = function->run] { run(bytes.data()); });
    return CUDA_SUCCESS;
  });
}

CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destroy,
                            unsigned /*count*/, unsigned /*flags*/) {
  return call(plain, [&] {
    ++the_machine.seen.user_objects;
    *object = new CUuserObject_st{{pointer, destroy}};
  });
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned /*count*/) {
  return call(plain, [&] { delete object; });
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned /*count*/,
                                 unsigned /*flags*/) {
  return call(plain, [&] {
    graph->user_objects.push_back(std::move(object->reference));
    delete object;
  });
}
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                              size_t /*count*/, const CUDA_KERNEL_NODE_PARAMS* given) {
  return call(plain, [&] {
    const CUresult result =
        set_node(graph, graph->nodes.size(), given->func, given->kernelParams, given->extra);
    if (result == CUDA_SUCCESS) *node = &graph->nodes.back();
    return result;
  });
}
CUresult cuGraphDestroyNode(CUgraphNode node) {
  return call(plain, [&] { node->run = [] {}; });
}
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode /*node*/, CUkernelNodeAttrID which,
                                       const CUkernelNodeAttrValue* /*value*/) {
  return call(plain, [&] {
    return which == CU_LAUNCH_ATTRIBUTE_IGNORE ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
  });
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* given) {
  return call(plain, [&] {
    return set_node(reinterpret_cast<CUgraph>(graph), node->index, given->func, given->kernelParams,
                    given->extra);
  });
}
