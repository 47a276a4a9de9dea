// The calls of the CUDA runtime that the headers and tests/anywhere/ make.
#include <cuda_runtime_api.h>

#include "simulated/state.hpp"

using namespace simulated;
using lock = std::lock_guard<std::recursive_mutex>;

cudaError_t cudaGetDevice(int* device) {
  *device = current == nullptr ? 0 : static_cast<int>(current - the_machine.devices);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  const lock held{the_machine.mutex};
  current = &the_machine.devices[device];
  if (current->id == 0) current->id = ++the_machine.last_context_id;
  return cudaSuccess;
}

namespace {

void start_context() {
  int device = 0;
  cudaGetDevice(&device);
  cudaSetDevice(device);
}

}  // namespace

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* symbol) {
  const lock held{the_machine.mutex};
  start_context();
  *function = &the_machine.kernels.at(symbol);
  return static_cast<cudaError_t>(the_machine.configured.runtime_error);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  const lock held{the_machine.mutex};
  start_context();
  void*& own = current->symbols[symbol];
  if (own == nullptr) own = allocate(65536);
  *address = own;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t /*error*/) { return "a simulated error"; }

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return *memory = allocate(bytes), cudaSuccess;
}
cudaError_t cudaFree(void* /*memory*/) { return finish(), cudaSuccess; }
cudaError_t cudaMemset(void* memory, int value, size_t bytes) {
  return std::memset(memory, value, bytes), cudaSuccess;
}
cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind /*kind*/) {
  return std::copy_n(static_cast<const char*>(source), bytes, static_cast<char*>(target)),
         cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() { return finish(), cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return static_cast<cudaError_t>(cuStreamSynchronize(stream));
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return *stream = create_stream(), cudaSuccess;
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy_stream(stream), cudaSuccess; }
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return begin_capture(stream), cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return *graph = end_capture(stream), cudaSuccess;
}
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return *graph = create_graph(), cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph), cudaSuccess; }
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* node, size_t* /*count*/) {
  return *node = first_node(graph), cudaSuccess;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return *made = executable(clone(graph)), cudaSuccess;
}
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t target, cudaGraph_t source,
                                cudaGraphExecUpdateResultInfo* /*result*/) {
  return update(reinterpret_cast<CUgraph>(target), source), cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return replay(reinterpret_cast<CUgraph>(graph), stream), cudaSuccess;
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
  return destroy(reinterpret_cast<CUgraph>(graph)), cudaSuccess;
}
