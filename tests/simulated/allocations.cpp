// What touches the heap, and what happens when the heap says no.
#include "simulated/fixture.hpp"
#include "support/heap.hpp"

using cuvarargs::list;

TEST_CASE("a list of 16 scalars needs no allocation") {
  const std::size_t before = heap::allocations();
  list mixed;
  list widest;
  for (int each = 0; each < 4; ++each) mixed.push(1, 2.0, 'c', each % 2 == 0);
  for (int each = 0; each < 16; ++each) widest.push(float4{});
  const std::size_t bytes = mixed.bytes().size() + widest.bytes().size();
  const std::size_t after_16 = heap::allocations();
  widest.push(float4{});
  const std::size_t after_17 = heap::allocations();
  CHECK(bytes > 0);
  CHECK(after_16 == before);
  CHECK(after_17 == before + 1);
}

TEST_CASE_FIXTURE(fresh_devices, "a warm launch makes no heap allocation, in any placement") {
  const list spilled = list_of(5000, 1);
  const cuvarargs::resident kept = cuvarargs::upload(spilled);
  const cuvarargs::resident constant = cuvarargs::upload(spilled, tables);
  const std::size_t direct_hash = hash_of(list{}.push(1, 2.0, 3.0F));
  std::size_t before = 0;
  for (int round = 0; round < 50; ++round) {
    if (round == 20) before = heap::allocations();
    cuvarargs::launch(verify, {1, 1, 0, stream}, &counts, direct_hash, 1, 2.0, 3.0F);
    launch(spilled);
    launch(spilled, kept);
    launch(spilled, constant);
    cuvarargs::call(verify_ref, {1, 1, 0, stream}, &counts, hash_of(spilled), constant.ref(stream));
    cuvarargs::synchronize(stream);
  }
  const std::size_t after = heap::allocations();
  CHECK(after == before);
  CHECK(counts.right == 250);
}

TEST_CASE("a push that runs out of memory leaves the list as it was") {
  const list inner = list_of(3000, 1);
  const std::vector<std::vector<int>> rows(100, std::vector<int>(50));
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    list values;
    for (int each = 0; each < 30; ++each) values.push(each < 4 ? 0.0 : 1.0);
    values.push(cuvarargs::named("a", 1));
    const std::size_t before = hash_of(values);
    heap::fail_after(failures);
    const refusal found = refusal_of([&] {
      values.push(1.0, 2.0, 3.0, cuvarargs::named("b", rows),
                  cuvarargs::named("c", cuvarargs::nested(inner)), cuvarargs::named("d", 1),
                  cuvarargs::named("e", 2));
    });
    heap::fail_after(-1);
    failed = found.status != CUVARARGS_OK;
    if (failed) CHECK((found.status == CUVARARGS_OUT_OF_MEMORY && hash_of(values) == before));
  }
  CHECK(failures >= 5);
}

TEST_CASE("E2: running out of host memory is a cuvarargs::error, wherever it happens") {
  auto* array = reinterpret_cast<float*>(0x1000);
  const std::vector<std::vector<bool>> bits(2, std::vector<bool>(100));
  list source;
  source.push(cuvarargs::named("a_name", std::string(100, 'x'))).bytes();
  const std::function<void()> calls[] = {
      [&] { cuvarargs::batch<float*>{}.add(10000, array); },
      [&] {
        cuvarargs::batch<float*> twice;
        twice.add(1, array), twice.add(1, array), twice.plan();
      },
      [&] { list{}.push(bits); }, [&] { to_string(source); },
      [&] { list::from_bytes(source.bytes().data(), source.bytes().size()); }};
  for (const auto& call : calls) {
    for (long successes = 0;; ++successes) {
      heap::fail_after(successes);
      const refusal found = refusal_of(call);
      heap::fail_after(-1);
      if (found.status == CUVARARGS_OK && successes > 0) break;
      REQUIRE(found.status == CUVARARGS_OUT_OF_MEMORY);
    }
  }
}
