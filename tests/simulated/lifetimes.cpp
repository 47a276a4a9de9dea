// Placements, contexts, memory and failures, one at a time.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "simulated/fixture.hpp"

using cuvarargs::list;
using cuvarargs::placement;

TEST_CASE_FIXTURE(fresh_devices, "only used bytes are sent, up to the last one that fits") {
  for (int count = 150; count < 170; ++count) {
    list values;
    for (int each = 0; each < count; ++each) values.push(static_cast<char>(each));
    launch(values);
    const std::size_t size = values.bytes().size();
    CHECK(simulated::observe().last_parameter_bytes == 16 + 16 + (size <= 240 ? size : 64));
  }
  simulated::finish();
  CHECK(counts.right == 20);
}

TEST_CASE_FIXTURE(fresh_devices, "stream 0 is made explicit") {
  stream = nullptr;
  launch(list{});
  CHECK(simulated::observe().last_stream == cudaStreamLegacy);
}

TEST_CASE_FIXTURE(fresh_devices, "after a warm-up, queued spills neither allocate nor wait") {
  cuvarargs::warm_up(verify, 50000, 100);
  const simulated::statistics before = simulated::observe();
  for (int mark = 0; mark < 100; ++mark) launch(list_of(40000, mark));
  const simulated::statistics after = simulated::observe();
  CHECK(counts.right == 0);
  CHECK(after.allocations == before.allocations);
  CHECK(after.events == before.events);
  CHECK(after.blocking_calls == before.blocking_calls);
  CHECK(cuvarargs::memory_usage().device_in_use == 100 * 65536);
  check_nothing_held();
  CHECK(counts.right == 100);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "the cap pushes back, spares graphs, and lets a huge list go alone") {
  const list large = list_of(30 << 20, 1);
  simulated::begin_capture(stream);
  for (int node = 0; node < 8; ++node) launch(large);
  CUgraph graph = simulated::end_capture(stream);
  const std::size_t in_graph = cuvarargs::memory_usage().device_in_use;
  CHECK(in_graph == CUVARARGS_QUEUED_BYTES_CAP);
  for (int each = 0; each < 4; ++each) launch(large);
  CHECK(counts.right == 0);

  simulated::configure({50});
  for (int each = 0; each < 6; ++each) launch(large);
  const cuvarargs_memory usage = cuvarargs::memory_usage();
  CHECK(counts.right >= 2);
  CHECK(usage.device_in_use - in_graph + usage.pinned_in_use <= CUVARARGS_QUEUED_BYTES_CAP);
  launch(list_of(130 << 20, 2));
  CHECK(counts.right == 10);
  simulated::destroy(graph);
  check_nothing_held();
}

TEST_CASE_FIXTURE(fresh_devices, "threads with lists that fill the cap take turns") {
  simulated::configure({3});
  const list large = list_of(70 << 20, 1);
  const auto launch_some = [&] {
    for (int each = 0; each < 3; ++each)
      cuvarargs::launch(verify, {1, 1, 0, cudaStreamPerThread}, &counts, hash_of(large), large);
  };
  std::thread other{launch_some};
  launch_some();
  other.join();
  check_nothing_held();
  CHECK(counts.right == 6);
}

TEST_CASE_FIXTURE(fresh_devices, "a refused node leaves its list unheld") {
  simulated::begin_capture(stream);
  CHECK_REFUSED(CUDA_ERROR, "2048",
                cuvarargs::launch(verify, {1, 2048, 0, stream}, &counts, 0, list_of(1000, 1)));
  CUgraph graph = simulated::end_capture(stream);
  check_nothing_held();
  simulated::destroy(graph);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "running out of memory is a clear error, and the next launch works") {
  simulated::settings tight;
  tight.memory_limit = 100000;
  simulated::configure(tight);
  CHECK_REFUSED(OUT_OF_MEMORY, "131072 bytes of device memory for a list",
                launch(list_of(99000, 1)));
  cuda::std::span own{static_cast<char*>(simulated::allocate(100000)), 100000};
  CHECK_REFUSED(OUT_OF_MEMORY, "pinned memory", cuvarargs::upload(list_of(99000, 1), own));
  tight.memory_limit = 170000;
  simulated::configure(tight);
  launch(list_of(30000, 1));
  simulated::finish();
  launch(list_of(60000, 1));  // fits only once the cache is given back
  check_nothing_held();
  CHECK(counts.right == 2);
}

TEST_CASE_FIXTURE(fresh_devices, "a slab takes one list at a time") {
  const list values = list_of(500, 1);
  cuvarargs::resident first = cuvarargs::upload(values, tables, stream);
  CHECK(first.placement() == placement::constant_slab);
  CHECK(cuvarargs::upload(values, tables, stream).placement() == placement::device_buffer);
  simulated::begin_capture(stream);
  launch(values, first);
  CUgraph graph = simulated::end_capture(stream);
  launch(values, first);
  first = {};
  CHECK(cuvarargs::upload(values, tables, stream).placement() == placement::device_buffer);
  simulated::destroy(graph);
  const std::size_t waits = simulated::observe().blocking_calls;
  CHECK(cuvarargs::upload(list_of(500, 2), tables, stream).placement() == placement::constant_slab);
  CHECK(simulated::observe().blocking_calls == waits);
  CHECK_REFUSED(INVALID_ARGUMENT, "moved from", launch(values, first));
  CHECK_REFUSED(DOES_NOT_FIT, "the list takes 40120 bytes, and the slab has 40000",
                cuvarargs::upload(list_of(40000, 1), tables, stream));
}

TEST_CASE_FIXTURE(fresh_devices,
                  "the caller's memory must be long enough, aligned and on the device") {
  auto* memory = static_cast<char*>(simulated::allocate(1000));
  alignas(16) char on_stack[300];
  const list values = list_of(100, 1);
  CHECK_REFUSED(DOES_NOT_FIT, "the span has 100",
                cuvarargs::upload(values, cuda::std::span{memory, 100}));
  CHECK_REFUSED(MISALIGNED, "16 bytes",
                cuvarargs::upload(values, cuda::std::span{memory + 8, 900}));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "span",
                cuvarargs::upload(values, cuda::std::span{on_stack}));
  CHECK(cuvarargs::upload(values, cuda::std::span{memory, 1000}).placement() ==
        placement::caller_memory);
}

TEST_CASE_FIXTURE(fresh_devices, "each device has its own slab, residents and streams") {
  CUstream on_first = std::exchange(stream, nullptr);
  for (int turn = 0; turn < 100; ++turn) {
    cudaSetDevice(turn % 2);
    const list values = list_of(8, turn);
    launch(values, cuvarargs::upload(values, tables));
    int device = -1;
    cudaGetDevice(&device);
    REQUIRE(device == turn % 2);
  }
  const list values = list_of(1000, 1);
  const cuvarargs::resident on_second = cuvarargs::upload(values);
  CHECK_REFUSED(WRONG_CONTEXT, "the stream belongs to another",
                cuvarargs::upload(values, on_first));
  simulated::finish();
  cudaSetDevice(0);
  CHECK_REFUSED(WRONG_CONTEXT, "the resident belongs to another", launch(values, on_second));
  simulated::finish();
  CHECK(counts.right == 100);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "a resident from before a reset is refused, and can be destroyed") {
  const list values = list_of(1000, 1);
  const cuvarargs::resident old = cuvarargs::upload(values);
  simulated::reset();
  stream = nullptr;
  CHECK_REFUSED(STALE_CONTEXT, "upload the list again", old.ref(nullptr));
  CHECK_REFUSED(STALE_CONTEXT, "reset", launch(values, old));
  launch(values);
  cuvarargs::synchronize();
  CHECK(counts.right == 1);
}

TEST_CASE_FIXTURE(fresh_devices, "a new thread gets a context in C++, and advice in C") {
  std::thread{[] {
    CHECK_STATUS(NO_CONTEXT, "call cudaSetDevice", cuvarargs_trim());
    CHECK(cuvarargs::upload(list{}).placement() == placement::device_buffer);
  }}.join();
}

TEST_CASE_FIXTURE(fresh_devices,
                  "a list that is launched often, then dropped, outlives its launches") {
  for (int mark = 0; mark < 300; ++mark) {
    const list values = list_of(1000, mark);
    const cuvarargs::resident kept = cuvarargs::upload(values, stream);
    for (int each = 0; each < 20; ++each) launch(values, kept);
  }
  CHECK(cuvarargs::memory_usage().device_cached < 257 * 4096);
  check_nothing_held();
  CHECK(counts.right == 6000);
}

TEST_CASE_FIXTURE(fresh_devices, "an update's list stays until its graphs go or it is released") {
  const list values = list_of(1000, 1);
  const auto make_graph = [&] {
    CUgraph graph = simulated::create_graph();
    cuvarargs::update_kernel_node(simulated::executable(graph),
                                  cuvarargs::add_kernel_node(graph, {}, verify, {1, 1}, &counts, 0),
                                  verify, {1, 1}, &counts, hash_of(values), values);
    return graph;
  };
  CUgraph older = make_graph();
  CUgraph newer = make_graph();
  CHECK(cuvarargs::memory_usage().device_in_use == 2 * 4096);
  cuvarargs::release_updates(simulated::executable(newer));
  CHECK(cuvarargs::memory_usage().device_in_use == 4096);
  simulated::destroy(older);
  CHECK(cuvarargs::memory_usage().device_in_use == 0);
  simulated::destroy(newer);

  simulated::begin_capture(stream);
  cuvarargs::call(verify_ref, {1, 1, 0, stream}, &counts, std::size_t{0}, cuvarargs::list_ref{});
  CUgraph foreign = simulated::end_capture(stream);
  CHECK_REFUSED(
      INVALID_ARGUMENT, "make it with add_kernel_node",
      cuvarargs::update_kernel_node(simulated::executable(foreign), simulated::first_node(foreign),
                                    verify, {1, 1}, &counts, 0, values));
  simulated::destroy(foreign);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "whichever CUDA call fails, an error comes back and nothing leaks") {
  const list values = list_of(1000, 1);
  cudaLaunchAttribute priority{cudaLaunchAttributePriority, {}, {}};
  const auto use_everything = [&](CUgraph graph) {
    launch(list{});
    launch(values);
    launch(values, cuvarargs::upload(values, stream));
    launch(values, cuvarargs::upload(values, tables, stream));
    cuvarargs::upload(values, tables, stream).ref(stream);
    cuvarargs::upload(values, tables, stream);
    const cudaLaunchConfig_t with_priority{1, 1, 0, nullptr, &priority, 1};
    CUgraphNode node = cuvarargs::add_kernel_node(graph, {}, verify, with_priority, &counts,
                                                  hash_of(values), values);
    cuvarargs::update_kernel_node(simulated::executable(graph), node, verify, {1, 1}, &counts,
                                  hash_of(values), values);
    simulated::replay(graph, stream);
    cuvarargs::warm_up(verify, 9000);
    cuvarargs::trim();
  };
  long failing = 0;
  for (bool reached = true; reached; ++failing) {
    simulated::reset();
    cudaSetDevice(0);
    stream = simulated::create_stream();
    CUgraph graphs[] = {simulated::create_graph(), simulated::create_graph()};
    simulated::configure({0, false, false, failing});
    const refusal found = refusal_of([&] { use_everything(graphs[0]); });
    reached = simulated::configure({}).calls_until_failure < 0;
    REQUIRE_MESSAGE(found.status == (reached ? CUVARARGS_CUDA_ERROR : CUVARARGS_OK), failing);

    use_everything(graphs[1]);
    for (CUgraph graph : graphs) simulated::destroy(graph);
    check_nothing_held();
    REQUIRE(simulated::observe().allocations == 2);  // the mailbox and the slab itself
    REQUIRE(simulated::observe().events == 3);       // the slab's two, and the context's
  }
  CHECK(failing > 100);
}

TEST_CASE_FIXTURE(fresh_devices, "a forked child is refused, and the parent goes on") {
  const list values = list_of(1000, 1);
  launch(values);
  const pid_t child = fork();
  if (child == 0) _exit(refusal_of([&] { launch(values); }).status);
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == CUVARARGS_FORKED);
  cuvarargs::synchronize(stream);
  CHECK(counts.right == 1);
}

// The library remembers the refusal, so this runs in a process of its own.
TEST_CASE_FIXTURE(fresh_devices, "a driver that refuses short buffers is sent whole ones" *
                                     doctest::test_suite("alone")) {
  simulated::configure({0, false, true});
  for (const std::size_t bytes : {10, 1000, 20}) {
    launch(list_of(bytes, 1));
    CHECK(simulated::observe().last_parameter_bytes == 16 + sizeof(small_varargs));
  }
  simulated::finish();
  CHECK(counts.right == 3);
}
