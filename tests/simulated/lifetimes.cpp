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

static void scribble(void* memory, const small_varargs /*arguments*/) {
  std::memset(memory, 0xFF, 1000);
}

TEST_CASE_FIXTURE(fresh_devices, "scratch memory follows its own stream's work, and no other's") {
  simulated::define_kernel(scribble, "scribble");
  const auto scratch_on = [](CUstream on, std::size_t bytes = 1000) {
    std::pair<CUstream, void*> state{on, nullptr};
    const auto work = [](void* memory, void* given) {
      auto& [own, found] = *static_cast<decltype(state)*>(given);
      return cuvarargs::launch(scribble, {1, 1, 0, own}, found = memory, 0), CUVARARGS_OK;
    };
    cuvarargs::detail::check(cuvarargs_with_scratch(bytes, on, work, &state));
    return state.second;
  };
  void* first = scratch_on(stream);
  const std::size_t queries = simulated::observe().queries;
  CHECK(scratch_on(stream) == first);
  CHECK(simulated::observe().queries == queries);
  CHECK(scratch_on(simulated::create_stream()) != first);
  CHECK(scratch_on(stream, 5000) != first);
  check_nothing_held();

  // A list of the same size, which a stalled stream has yet to read.
  CUstream other = std::exchange(stream, simulated::create_stream());
  simulated::stall(other);
  const list values = list_of(800, 1);
  {
    const cuvarargs::resident kept = upload(values, stream);
    launch(values, kept);
    cuvarargs::launch(verify, {1, 1, 0, other}, &counts, hash_of(values), kept);
  }
  scratch_on(stream);
  cuvarargs::synchronize(stream);
  CHECK(simulated::release(other));
  check_nothing_held();
  CHECK(counts.right == 2);

  // Pinned memory of that size heads the stream's queue.
  cuvarargs::live_list live{values, stream};
  live.assign(values, stream);
  const std::size_t on_device = cuvarargs::memory_usage().device_in_use;
  scratch_on(stream);
  CHECK(cuvarargs::memory_usage().device_in_use == on_device + 1024);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "the cap pushes back, spares graphs, and lets a huge list go alone") {
  const list large = list_of(30 << 20, 1);
  simulated::begin_capture(stream);
  for (int node = 0; node < 8; ++node) launch(large);
  CUgraph graph = simulated::end_capture(stream);
  const std::size_t in_graph = cuvarargs::memory_usage().device_in_use;
  CHECK(in_graph == 8 * large.bytes().size());
  for (int each = 0; each < 8; ++each) launch(large);
  CHECK(counts.right == 0);

  simulated::configure({50});
  for (int each = 0; each < 2; ++each) launch(large);
  CHECK(counts.right >= 2);
  CHECK(cuvarargs::memory_usage().device_in_use - in_graph <= CUVARARGS_QUEUED_BYTES_CAP);
  launch(list_of(257 << 20, 2));
  CHECK(counts.right >= 10);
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
  tight.memory_limit = 70000;
  simulated::configure(tight);
  launch(list_of(30000, 1));
  launch(list_of(60000, 1));  // fits only once the first is done, and given back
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
  CHECK(cuvarargs::memory_usage().device_in_use == 300 * 2048);
  check_nothing_held();
  CHECK(counts.right == 6000);
}

TEST_CASE_FIXTURE(fresh_devices, "C5, C7: a node with an inline list has no user object") {
  const std::size_t before = simulated::observe().user_objects;
  simulated::begin_capture(stream);
  launch(list_of(10, 1));
  CUgraph graph = simulated::end_capture(stream);
  cuvarargs::add_kernel_node(graph, {}, verify, {1, 1}, &counts, 0, 1);
  CHECK(simulated::observe().user_objects == before);
  cuvarargs::add_kernel_node(graph, {}, verify, {1, 1}, &counts, 0, list_of(1000, 1));
  CHECK(simulated::observe().user_objects == before + 1);
  simulated::destroy(graph);
}

TEST_CASE_FIXTURE(fresh_devices, "C3: a spill asks after few streams, however many have spilled") {
  const list values = list_of(1000, 1);
  for (int each = 0; each < 3000; ++each) launch(values), stream = simulated::create_stream();
  const std::size_t before = simulated::observe().queries;
  for (int each = 0; each < 100; ++each) launch(values);
  CHECK(simulated::observe().queries - before < 100 * 10);
}

TEST_CASE_FIXTURE(fresh_devices, "a resident keeps one fence for each stream that is not done") {
  const list values = list_of(1000, 1);
  const cuvarargs::resident kept = cuvarargs::upload(values);
  const std::size_t before = simulated::observe().events;
  for (int each = 0; each < 1000; ++each) launch(values, kept);
  CHECK(simulated::observe().events == before + 1);
  for (int each = 0; each < 1000; ++each) {
    simulated::finish();
    simulated::destroy_stream(std::exchange(stream, simulated::create_stream()));
    launch(values, kept);
  }
  CHECK(simulated::observe().events < before + 20);
}

TEST_CASE_FIXTURE(fresh_devices, "a ref's memory goes back when its stream is shown, or at trim") {
  const list values = list_of(1000, 1);
  const auto run_by_ref = [&] {
    cuvarargs::call(verify_ref, {1, 1, 0, stream}, &counts, hash_of(values),
                    cuvarargs::upload(values, stream).ref(stream));
  };
  run_by_ref();
  simulated::finish();
  CHECK(cuvarargs::memory_usage().device_in_use == 2048);
  cuvarargs::synchronize(stream);
  CHECK(cuvarargs::memory_usage().device_in_use == 0);
  run_by_ref();
  simulated::destroy_stream(stream);
  cuvarargs::trim();
  CHECK(counts.right == 2);
  CHECK(cuvarargs::memory_usage().device_in_use == 0);
}

TEST_CASE_FIXTURE(fresh_devices, "the pool's memory, which outlives a reset, is freed after it") {
  const cuvarargs::resident old = cuvarargs::upload(list_of(1000, 1));
  const std::size_t before = simulated::observe().pooled_bytes;
  simulated::reset();
  cuvarargs::memory_usage();
  CHECK(simulated::observe().pooled_bytes == before - 2048);
}

TEST_CASE_FIXTURE(fresh_devices, "E4: launches work where host memory cannot be registered") {
  simulated::settings refusing;
  refusing.refuses_host_register = true;
  simulated::configure(refusing);
  launch(list_of(10, 1));
  launch(list_of(1000, 2));
  cuvarargs::synchronize(stream);
  CHECK(counts.right == 2);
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
                                  hash_of(list{}), list{});
    cuvarargs::live_list live{values, stream};
    live.assign(values, stream);
    live.set(0, 2, stream);
    simulated::replay(graph, stream);
    cuvarargs::warm_up(verify, 9000);
    cuvarargs::trim();
  };
  long failing = 0;
  int succeeded_anyway = 0;
  for (bool reached = true; reached; ++failing) {
    simulated::reset();
    cudaSetDevice(0);
    stream = simulated::create_stream();
    CUgraph graphs[] = {simulated::create_graph(), simulated::create_graph()};
    simulated::configure({0, false, false, failing});
    const refusal found = refusal_of([&] { use_everything(graphs[0]); });
    reached = simulated::configure({}).calls_until_failure < 0;
    succeeded_anyway += reached && found.status == CUVARARGS_OK ? 1 : 0;
    REQUIRE_MESSAGE(
        (found.status == CUVARARGS_OK || (reached && found.status == CUVARARGS_CUDA_ERROR)),
        failing);

    use_everything(graphs[1]);
    for (CUgraph graph : graphs) simulated::destroy(graph);
    check_nothing_held();
    // The mailbox and the slab; and trim's byte, if freeing that failed.
    REQUIRE(simulated::observe().allocations <= (contains(found.message, "the GPU") ? 3 : 2));
    REQUIRE(simulated::observe().events == 1);  // the context's
  }
  CHECK(failing > 100);
  CHECK(succeeded_anyway == 1);  // without the mailbox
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
