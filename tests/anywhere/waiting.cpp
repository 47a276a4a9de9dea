// Nothing waits for a stalled stream, and no list is overwritten while work needs it.
#include "anywhere/rig.hpp"

using cuvarargs::placement;
using cuvarargs::resident;
using cuvarargs::upload;

TEST_CASE_FIXTURE(rig, "W1: residents that gave a ref come and go beside a stall") {
  beside_a_stall([&] {
    for (int mark = 0; mark < 2000; ++mark) {
      a.launch_by_ref(upload(marked(mark), a)), a.expect(mark);
      if (mark % 100 == 0) cuda_ok(cudaStreamSynchronize(a));
    }
    CHECK(cuvarargs::memory_usage().device_in_use < 200 * 256);
  });
}

TEST_CASE_FIXTURE(rig, "W2: residents that were launched often come and go beside a stall") {
  beside_a_stall([&] {
    for (int mark = 0; mark < 400; ++mark) {
      const resident kept = upload(marked(mark), a);
      for (int each = 0; each < 17; ++each) a.launch(kept), a.expect(mark);
    }
  });
}

TEST_CASE_FIXTURE(rig, "W3: a slab that gave a ref takes its next list beside a stall") {
  beside_a_stall([&] {
    for (int mark = 0; mark < 100; ++mark) {
      const resident kept = upload(marked(mark), shared_slab, a);
      REQUIRE(kept.placement() == placement::constant_slab);
      a.launch_by_ref(kept), a.expect(mark);
    }
  });
}

TEST_CASE_FIXTURE(rig,
                  "W4, C4: ever longer lists spill beside a stall, and the cache stays small") {
  beside_a_stall([&] {
    int mark = 0;
    for (std::size_t bytes = 100000; bytes < 70 << 20; bytes += bytes / 6) {
      a.launch(marked(++mark, bytes)), a.expect(mark);
    }
    cuda_ok(cudaStreamSynchronize(a));
    const cuvarargs_memory usage = cuvarargs::memory_usage();
    CHECK(usage.device_in_use + usage.device_cached <= 352 << 20);
  });
}

TEST_CASE_FIXTURE(rig, "W5, V3, C6: an update takes an inline list, and refuses any other") {
  const auto capture_mark = [&](int mark) {
    return capture(a, [&] { a.launch(marked(mark, 9000)); });
  };
  const owned_graph graph = capture_mark(1);
  const owned_executable executable = instantiate(graph);
  const auto update = [&](const auto& source) {
    cuvarargs::update_kernel_node(executable.get(), root_node(graph), log_list, {1, 1},
                                  a.log.data(), source);
  };
  beside_a_stall([&] {
    CHECK_REFUSED(DOES_NOT_FIT,
                  "one of 9192 bytes, for a parameter that holds 3568: capture the "
                  "kernel with a live_list",
                  update(marked(2, 8984)));
    CHECK_REFUSED(DOES_NOT_FIT, "a list on the device", update(upload(marked(2))));
    a.replay(executable), a.expect(1);
    for (int mark = 0; mark < 300; ++mark) {
      update(marked(mark, 1 + 10 * mark)), a.replay(executable), a.expect(mark);
    }
    cudaGraphExecUpdateResultInfo result{};
    cuda_ok(cudaGraphExecUpdate(executable.get(), capture_mark(7).get(), &result));
    a.replay(executable), a.expect(7);
  });
}

TEST_CASE_FIXTURE(rig, "W6: the lists that a stalled stream has queued hold up no other") {
  beside_a_stall([&] {
    const cuvarargs::list large = marked(1, 25 << 20);
    for (int each = 0; each < 10; ++each) b.launch(large), b.expect(1);
    a.launch(upload(marked(2), a)), a.expect(2);
    a.launch(large), a.expect(1);
  });
}

TEST_CASE_FIXTURE(rig, "W7: a slab or span that a stalled stream still reads is busy") {
  beside_a_stall([&] {
    b.launch(upload(marked(1), shared_slab, b)), b.expect(1);
    b.launch_by_ref(upload(marked(2), arena.span(), b)), b.expect(2);
    const resident instead[] = {upload(marked(3), shared_slab, a),
                                upload(marked(3), arena.span().subspan(16), a)};
    for (const resident& each : instead) {
      // Under compute-sanitizer nothing stalls.
      if (std::getenv("SANITIZED") == nullptr) CHECK(each.placement() == placement::device_buffer);
      a.launch(each), a.expect(3);
    }
  });
}

TEST_CASE_FIXTURE(rig, "what was uploaded on a stalled stream serves another at once") {
  beside_a_stall([&] {
    b.launch(upload(marked(1), shared_slab, b)), b.expect(1);
    const resident kept[] = {upload(marked(2), b), upload(marked(2), shared_slab, b),
                             upload(marked(2), arena.span(), b)};
    for (const resident& each : kept) {
      a.launch(each), a.expect(2);
      a.replay(instantiate(capture(a, [&] { a.launch(each); }))), a.expect(2);
      b.launch(each), b.expect(2);
    }
    a.launch(cuvarargs::live_list{marked(3), b}), a.expect(3);
  });
}

TEST_CASE_FIXTURE(rig, "V1: two uploads to one span keep their own values, captured or not") {
  const owned_executable graph = instantiate(capture(a, [&] {
    for (const int mark : {10, 11}) a.launch(upload(marked(mark), arena.span(), a));
  }));
  a.replay(graph), a.expect(10), a.expect(11);

  const resident first = upload(marked(12), arena.span(), a);
  const resident second = upload(marked(13), arena.span(), a);
  CHECK(first.placement() == placement::caller_memory);
  a.launch(first), a.expect(12);
  a.launch(second), a.expect(13);
}

TEST_CASE_FIXTURE(rig, "V2: a graph holds the list of a ref that was taken under capture") {
  const owned_executable graph = instantiate(capture(a, [&] {
    a.launch_by_ref(upload(marked(1), a));
    a.launch_by_ref(upload(marked(2), shared_slab, a));
  }));
  cuvarargs::trim();
  for (int mark = 3; mark < 300; ++mark) {
    a.launch(mark % 2 == 0 ? upload(marked(mark), a) : upload(marked(mark), shared_slab, a));
    a.expect(mark);
  }
  a.replay(graph), a.expect(1), a.expect(2);
}

TEST_CASE_FIXTURE(rig, "C9: a resident that replaces another takes over its slab or span") {
  resident in_slab;
  resident in_span;
  for (int mark = 0; mark < 50; ++mark) {
    in_slab = upload(marked(mark), shared_slab, a);
    in_span = upload(marked(mark), arena.span(), a);
    REQUIRE(in_slab.placement() == placement::constant_slab);
    REQUIRE(in_span.placement() == placement::caller_memory);
    a.launch(in_slab), a.expect(mark);
    a.launch_by_ref(in_span), a.expect(mark);
    REQUIRE(in_span.ref(a).envelope.address == reinterpret_cast<std::uintptr_t>(arena.data()));
  }
  CHECK(cuvarargs::memory_usage().device_in_use == 0);
}

TEST_CASE_FIXTURE(rig, "a graph holds a slab that was filled under its capture, launched or not") {
  const owned_executable graph = instantiate(capture(a, [&] {
    CHECK(upload(marked(1), shared_slab, a).placement() == cuvarargs::placement::constant_slab);
    a.launch(marked(3));
  }));
  CHECK(upload(marked(2), shared_slab, a).placement() == cuvarargs::placement::device_buffer);
}
