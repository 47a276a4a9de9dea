// Graphs keep their lists, and give them back.
#include "gpu/fixture.cuh"

namespace {

struct graph_fixture {
  owned_stream stream;
  device_array<long long> out{2};

  owned_graph capture_sum(transport by, int first, int second,
                          cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) const {
    return capture(stream, [&] { launch_sum(by, out.data(), stream, first, second); }, mode);
  }

  // Ordinary launches, which would reuse any memory that was let go too early.
  void churn(int launches = 12) const {
    for (int turn = 0; turn < launches; ++turn)
      launch_sum(transports[turn % 4], out.data() + 1, stream, 100, 200);
    CHECK(out[1] == 300);
  }

  long long replay(const owned_executable& graph) const {
    churn();
    cuda_ok(cudaMemsetAsync(out.data(), 0, sizeof(long long), stream));
    cuda_ok(cudaGraphLaunch(graph.get(), stream));
    return out[0];
  }
};

}  // namespace

TEST_CASE_FIXTURE(graph_fixture, "a capture keeps its list, in every mode and placement") {
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                          cudaStreamCaptureModeRelaxed}) {
    for (const transport by : transports) {
      cuvarargs::trim();  // so that the capture has to allocate
      owned_graph graph = capture_sum(by, 1, 5, mode);
      std::size_t nodes = 0;
      cuda_ok(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
      CHECK(nodes == 1);
      owned_executable executable = instantiate(graph);
      graph.reset();
      CHECK(replay(executable) == 6);
      if (mode == cudaStreamCaptureModeGlobal) churn(unless_sanitized(10000, 40));
      CHECK(replay(executable) == 6);
      executable.reset();
      CHECK(storage_is_freed());
    }
  }
}

TEST_CASE_FIXTURE(graph_fixture, "clones, child graphs and updated executables keep their lists") {
  for (const transport by : transports) {
    cudaGraph_t cloned = nullptr;
    cuda_ok(cudaGraphClone(&cloned, capture_sum(by, 1, 2).get()));
    owned_executable executable = instantiate({cloned, cudaGraphDestroy});
    CHECK(replay(executable) == 3);

    cudaGraphExecUpdateResultInfo result{};
    cuda_ok(
        cudaGraphExecUpdate(executable.get(), capture_sum(transport::spill, 3, 4).get(), &result));
    CHECK(replay(executable) == 7);

    owned_graph parent = empty_graph();
    cudaGraphNode_t child = nullptr;
    cuda_ok(
        cudaGraphAddChildGraphNode(&child, parent.get(), nullptr, 0, capture_sum(by, 5, 6).get()));
    executable = instantiate(parent);
    parent.reset();
    CHECK(replay(executable) == 11);

    stall(stream, 20000);
    cuda_ok(cudaGraphLaunch(executable.get(), stream));
    executable.reset();
    churn();
    CHECK(out[0] == 11);
    CHECK(storage_is_freed());
  }
}

TEST_CASE_FIXTURE(graph_fixture, "a node takes new lists, longer and shorter") {
  for (const bool captured : {false, true}) {
    owned_graph graph = captured ? capture_sum(transport::parameters, 1, 2) : empty_graph();
    cudaGraphNode_t node = captured ? root_node(graph)
                                    : cuvarargs::add_kernel_node(graph.get(), {}, sum, {1, 1},
                                                                 out.data(), spilling(1, 2));
    owned_executable executable = instantiate(graph);
    CHECK(replay(executable) == 3);
    const auto update = [&](const auto&... arguments) {
      cuvarargs::update_kernel_node(executable.get(), node, sum, {1, 1}, out.data(), arguments...);
    };
    update(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    CHECK(replay(executable) == 55);
    update(20);
    stall(stream, 20000);
    cuda_ok(cudaGraphLaunch(executable.get(), stream));
    update(21);  // while the last one is still queued
    CHECK(out[0] == 20);
    update();
    CHECK(replay(executable) == 0);
    update(40);
    graph.reset();
    CHECK(replay(executable) == 40);
    executable.reset();
    CHECK(storage_is_freed());
  }
}

TEST_CASE_FIXTURE(graph_fixture, "a capture takes earlier residents, and the caller's memory") {
  const device_array<char> own{1000};
  cuvarargs::resident earlier = upload(list{}.push(1, 2), stream);
  const owned_executable executable = instantiate(capture(stream, [&] {
    cuvarargs::launch(sum, {1, 1, 0, stream}, out.data(), earlier);
    cuvarargs::launch(sum, {1, 1, 0, stream}, out.data() + 1,
                      upload(list{}.push(3, 4), own.span(), stream));
  }));
  earlier = {};
  CHECK(replay(executable) == 3);
  CHECK(out[1] == 7);
}

TEST_CASE_FIXTURE(graph_fixture, "pool work never breaks another thread's capture") {
  const owned_stream other;
  const owned_executable executable = instantiate(capture(stream, [&] {
    launch_sum(transport::spill, out.data(), stream, 1, 2);
    on_threads(1, [&](int /*thread*/) {
      for (int turn = 0; turn < 200; ++turn) {
        launch_sum(transports[turn % 4], out.data() + 1, other, turn, 0);
        if (turn % 50 != 0) continue;
        upload(list{}, tables, other).ref(other);
        cuvarargs::memory_usage();
        cuvarargs::trim();
      }
    });
  }));
  CHECK(out[1] == 199);
  CHECK(replay(executable) == 3);
}

TEST_CASE_FIXTURE(graph_fixture, "a node that lacks an attribute goes, or else keeps its list") {
  cudaLaunchAttribute attributes[] = {{cudaLaunchAttributeIgnore, {}, {}},
                                      {cudaLaunchAttributeProgrammaticEvent, {}, {}}};
  const auto add_node = [&](const owned_graph& graph, unsigned count) {
    const cudaLaunchConfig_t where{1, 1, 0, nullptr, attributes, count};
    cuvarargs::add_kernel_node(graph.get(), {}, sum, where, out.data(), spilling(1, 2));
  };
  const owned_graph plain = empty_graph();
  CHECK_REFUSED(CUDA_ERROR, "giving the node an attribute", add_node(plain, 2));
  CHECK(storage_is_freed());
  add_node(plain, 1);
  CHECK(replay(instantiate(plain)) == 3);

  const owned_graph allocating = capture(stream, [&] {
    void* memory = nullptr;
    cuda_ok(cudaMallocAsync(&memory, 16, stream));
    cuda_ok(cudaFreeAsync(memory, stream));
  });
  CHECK_REFUSED(CUDA_ERROR, "the node stays in the graph", add_node(allocating, 2));
  churn();
  launch_sum(transport::spill, out.data(), stream, 50, 50);
  CHECK(replay(instantiate(allocating)) == 3);
}

TEST_CASE_FIXTURE(graph_fixture,
                  "a list works in a conditional body, and in a graph for device launch") {
  for (const transport by : {transport::parameters, transport::spill}) {
    owned_graph graph = empty_graph();
    cudaGraphNodeParams branch{};
    branch.type = cudaGraphNodeTypeConditional;
    branch.conditional.type = cudaGraphCondTypeIf;
    branch.conditional.size = 1;
    cuda_ok(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph.get(), 1,
                                             cudaGraphCondAssignDefault));
    cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
    cuda_ok(cudaGraphAddNode(&node, graph.get(), nullptr, nullptr, 0, &branch));
#else
    cuda_ok(cudaGraphAddNode(&node, graph.get(), nullptr, 0, &branch));
#endif
    cudaGraph_t body = branch.conditional.phGraph_out[0];
    cuda_ok(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                          cudaStreamCaptureModeGlobal));
    launch_sum(by, out.data(), stream, 1, 2);
    cuda_ok(cudaStreamEndCapture(stream, &body));
    owned_executable executable = instantiate(graph);
    graph.reset();
    CHECK(replay(executable) == 3);

    executable = instantiate(capture_sum(by, 3, 4), cudaGraphInstantiateFlagDeviceLaunch);
    CHECK(replay(executable) == 7);
    executable.reset();
    CHECK(storage_is_freed());
  }
}

TEST_CASE_FIXTURE(graph_fixture, "C5: a node with an inline list takes under 9 KB of the GPU" *
                                     doctest::test_suite("unsanitized")) {
  const auto free_bytes = [] {
    std::size_t bytes[2] = {};
    cuda_ok(cudaDeviceSynchronize());
    cuda_ok(cudaMemGetInfo(bytes, bytes + 1));
    return bytes[0];
  };
  churn();
  const std::size_t before = free_bytes();
  const owned_executable executable = instantiate(capture(stream, [&] {
    for (int node = 0; node < 16000; ++node)
      cuvarargs::launch(sum, {1, 1, 0, stream}, out.data(), node);
  }));
  CHECK(replay(executable) == 15999);
  CHECK(before <= free_bytes() + 16000 * 9216);
}

TEST_CASE_FIXTURE(graph_fixture, "E6: the pointer check passes an end, and a graph's own memory") {
  check_pointers(list{}.push(out.data() + 2));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 0",
                check_pointers(list{}.push(cuda::std::span{out.data(), 3})));
  capture(stream, [&] {
    float* memory = nullptr;
    cuda_ok(cudaMallocAsync(&memory, 16, stream));
    check_pointers(list{}.push(memory, cuda::std::span{memory, 4}));
    cuda_ok(cudaFreeAsync(memory, stream));
  });
}
