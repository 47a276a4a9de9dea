#include "memory/graph_holds.hpp"

#include <memory>

namespace cuvarargs::lib {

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

hold& add_hold(CUgraph graph) {
  const char* doing = "tying the list to the graph";
  auto made = std::make_unique<hold>();
  CUuserObject object = nullptr;
  const auto destroy = [](void* dead) { delete static_cast<hold*>(dead); };
  check(
      cuda().cuUserObjectCreate(&object, made.get(), destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
      doing);
  hold& empty = *made.release();
  const CUresult result =
      cuda().cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (result != CUDA_SUCCESS) cuda().cuUserObjectRelease(object, 1);
  check(result, doing);
  return empty;
}

}  // namespace cuvarargs::lib
