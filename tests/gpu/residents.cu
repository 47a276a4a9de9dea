// Kept lists, slabs, streams, threads and memory.
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <numeric>

#include "gpu/fixture.cuh"
#include "support/heap.hpp"

using cuvarargs::placement;

namespace {

__constant__ cuvarargs::slab<64> another_slab;

__global__ void read_three_ways(int* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader{arguments, tables}.for_each<int>([&](int value) { out[0] += value; });
  varargs_reader{arguments, another_slab}.for_each<int>([&](int value) { out[1] += value; });
  for (const int value : varargs_reader{arguments}.rest<int>()) out[2] += value;
}

// Depends on the order of the values.
__host__ __device__ unsigned fold(unsigned hash, int value) { return hash * 31 + value; }

__global__ void fold_after_first(unsigned* out, const __grid_constant__ large_varargs<> arguments) {
  varargs_reader reader{arguments, tables};
  unsigned hash = reader.next<unsigned>();
  reader.for_each<int>([&](int value) { hash = fold(hash, value); });
  out[blockIdx.x] = hash;
}

__global__ void fold_pointees(unsigned* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader{arguments, tables}.for_each<const int*>(
      [&](const int* value) { *out = fold(*out, *value); });
}

__global__ void sum_ref(long long* total, cuvarargs::list_ref ref) {
  varargs_reader{ref, tables}.for_each<int>([&](int value) { *total += value; });
}

struct look_up {
  cuvarargs::list_ref ref;
  __device__ int operator()(long index) const { return varargs_reader{ref}.at<int>(index); }
};

}  // namespace

TEST_CASE("a list in a slab reads rightly whichever slab the kernel names") {
  const cuvarargs::resident held = upload(list{}.push(1, 2, 3), tables);
  const cuvarargs::resident displaced = upload(list{}.push(10, 20), tables);
  CHECK(held.placement() == placement::constant_slab);
  CHECK(displaced.placement() == placement::device_buffer);
  const device_array<int> out{3};
  cuvarargs::launch(read_three_ways, {1, 1}, out.data(), held);
  cuvarargs::launch(read_three_ways, {1, 1}, out.data(), displaced);
  CHECK(out.read() == std::vector{36, 36, 36});
  CHECK_REFUSED(DOES_NOT_FIT, "takes 36080 bytes, and the slab has 64",
                upload(spilling(1), another_slab));
}

TEST_CASE("for_each keeps the order, at every length, placement and size of grid") {
  constexpr unsigned most = cuvarargs::tuning::blocks_in_two_waves + 1;
  const device_array<unsigned> out{most};
  for (const int count : {0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 35, 700, 703, 1000, 1003}) {
    list values;
    unsigned expected = 7;
    values.push(expected);
    for (int value = 1; value <= count; ++value) {
      values.push(value);
      expected = fold(expected, value);
    }
    const auto check = [&](const auto& source) {
      for (const unsigned blocks :
           {1U, cuvarargs::tuning::blocks_that_fill_a_gpu, most - 1, most}) {
        cuda_ok(cudaMemset(out.data(), 0, most * sizeof(unsigned)));
        cuvarargs::launch(fold_after_first, {blocks, 1}, out.data(), source);
        CHECK(out.read(0, blocks) == std::vector(blocks, expected));
      }
    };
    check(values);
    check(upload(values));
    check(upload(values, tables));
  }
}

TEST_CASE("for_each reads a list that the header cannot summarize, in every placement") {
  const device_array<int> digits{std::vector{1, 2, 3}};
  list mixed;
  mixed.push(digits.data(), static_cast<const int*>(digits.data() + 1), digits.data() + 2);
  const auto check = [&](const auto& source) {
    const device_array<unsigned> out{1};
    cuvarargs::launch(fold_pointees, {1, 1}, out.data(), source);
    CHECK(out[0] == 31 * 31 + 2 * 31 + 3);
  };
  check(mixed);
  check(upload(mixed));
  check(upload(mixed, tables));
}

TEST_CASE("a resident needs no ordering between streams") {
  const owned_stream stalled;
  const owned_stream other;
  const device_array<long long> out{3};
  const device_array<char> own{40000};
  stall(stalled, 30000);
  launch_sum(transport::slab, out.data() + 2, stalled, 1, 2);
  cuvarargs::launch(sum, {1, 1, 0, other}, out.data(), upload(spilling(4, 5), tables, stalled));
  cuvarargs::launch(sum, {1, 1, 0, other}, out.data() + 1,
                    upload(spilling(6, 7), own.span(), stalled));
  CHECK(out.read() == std::vector{9LL, 13LL, 3LL});
}

TEST_CASE("a ref serves <<<>>> and Thrust, and its memory outlasts queued work") {
  const owned_stream stream;
  const device_array<long long> out{40};
  std::vector<long long> expected;
  for (int turn = 0; turn < 40; ++turn) {
    const list values = list{}.push(turn, 1);
    const cuvarargs::resident kept =
        turn < 30 ? upload(values, stream) : upload(values, tables, stream);
    stall(stream, 1000);
    sum_ref<<<1, 1, 0, stream>>>(out.data() + turn, kept.ref(stream));
    expected.push_back(turn + 1);
  }
  CHECK(out.read() == expected);

  const device_array<int> table{3};
  thrust::tabulate(thrust::cuda::par.on(stream), table.data(), table.data() + 3,
                   look_up{upload(list{}.push(7, 8, 9), stream).ref(stream)});
  cuvarargs::synchronize(stream);
  CHECK(storage_is_freed());
  CHECK(table.read() == std::vector{7, 8, 9});
}

TEST_CASE("trim frees a ref's memory only after the work of its stream, which may be gone") {
  const device_array<long long> total{1};
  {
    const owned_stream stream;
    stall(stream, 100000);
    sum_ref<<<1, 1, 0, stream>>>(total.data(), upload(list{}.push(1, 2), stream).ref(stream));
  }
  cuvarargs::trim();
  CHECK(cuvarargs::memory_usage().device_in_use == 0);
  const cuvarargs::resident next = upload(list{}.push(10, 20));
  CHECK(total[0] == 3);
}

TEST_CASE("each thread's own default stream has its own fences") {
  const device_array<long long> out{2};
  launch_sum(transport::spill, out.data(), cudaStreamPerThread, 0, 0);
  cuda_ok(cudaDeviceSynchronize());
  {
    const cuvarargs::resident kept = upload(list{}.push(1, 2), cudaStreamPerThread);
    stall(cudaStreamPerThread, 100000);
    cuvarargs::launch(sum, {1, 1, 0, cudaStreamPerThread}, out.data(), kept);
    on_threads(1, [&](int /*thread*/) {
      cuvarargs::launch(sum, {1, 1, 0, cudaStreamPerThread}, out.data() + 1, kept);
      cuvarargs::synchronize(cudaStreamPerThread);
    });
  }
  on_threads(1, [&](int /*thread*/) {
    for (int turn = 0; turn < 20; ++turn) {
      launch_sum(transport::kept, out.data() + 1, cudaStreamPerThread, 10, 20);
      cuvarargs::synchronize(cudaStreamPerThread);
    }
  });
  CHECK(out.read() == std::vector<long long>{3, 30});
}

TEST_CASE("a stream may be destroyed with work queued") {
  const device_array<long long> out{40};
  std::vector<long long> expected;
  for (int turn = 0; turn < 40; ++turn) {
    const owned_stream stream;
    stall(stream, 2000);
    launch_sum(transports[turn % 4], out.data() + turn, stream, turn, 1);
    expected.push_back(turn + 1);
  }
  CHECK(out.read() == expected);
  CHECK(storage_is_freed());
}

TEST_CASE("threads never compute with each other's constants") {
  const int turns = unless_sanitized(1000, 10);
  enum arrangement { one_stream, own_streams, beside_a_graph };
  for (const arrangement how : {one_stream, own_streams, beside_a_graph}) {
    const owned_stream streams[9];
    const device_array<long long> out{8 * static_cast<std::size_t>(turns) + 1};
    const owned_executable graph = instantiate(capture(streams[8], [&] {
      launch_sum(transport::kept, out.data() + 8 * turns, streams[8], 8 * turns, 0);
    }));
    on_threads(9, [&](int thread) {
      for (int turn = 0; turn < turns; ++turn) {
        if (thread < 8) {
          launch_sum(transport::slab, out.data() + turns * thread + turn,
                     streams[how == one_stream ? 0 : thread], turns * thread, turn);
        } else if (how == beside_a_graph || turn == 0) {
          cuda_ok(cudaGraphLaunch(graph.get(), streams[8]));
        }
      }
    });
    std::vector<long long> expected(8 * turns + 1);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(out.read() == expected);
  }
}

TEST_CASE("each of two GPUs has its own slab") {
  int devices = 0;
  cuda_ok(cudaGetDeviceCount(&devices));
  if (devices < 2) {
    MESSAGE("skipped: needs two GPUs");
    return;
  }
  for (int turn = 1; turn <= 100; ++turn) {
    cuda_ok(cudaSetDevice(turn % 2));
    const device_array<long long> total{1};
    launch_sum(transport::slab, total.data(), nullptr, turn % 2 == 0 ? 1 : 10,
               turn % 2 == 0 ? 2 : 20);
    CHECK(total[0] == (turn % 2 == 0 ? 3 : 30));
  }
}

TEST_CASE("a warm launch neither allocates nor waits" * doctest::test_suite("unsanitized")) {
  const owned_stream stream;
  const device_array<long long> total{1};
  const list spilled = spilling(1, 2);
  const cuvarargs::resident kept = upload(spilled, stream);
  const cuvarargs::resident constant = upload(spilled, tables, stream);
  cuvarargs::warm_up(sum, spilled.bytes().size(), 100);
  stall(stream, 1000000);
  const std::size_t before = heap::allocations();
  for (int turn = 0; turn < 50; ++turn) {
    cuvarargs::launch(sum, {1, 1, 0, stream}, total.data(), 1, 2);
    cuvarargs::launch(sum, {1, 1, 0, stream}, total.data(), spilled);
    cuvarargs::launch(sum, {1, 1, 0, stream}, total.data(), kept);
    cuvarargs::launch(sum, {1, 1, 0, stream}, total.data(), constant);
  }
  const std::size_t after = heap::allocations();
  heap::stop_counting();
  CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
  CHECK(after == before);
  CHECK(total[0] == 3);
}

TEST_CASE("a full GPU gives a clear error, and the next launch works" *
          doctest::test_suite("unsanitized")) {
  const device_array<long long> total{1};
  list large;
  for (int each = 0; each < 8 << 20; ++each) large.push(1);
  cuvarargs::trim();
  std::vector<void*> ballast;
  for (std::size_t bytes = 1ULL << 34; bytes >= 16 << 20;) {
    if (cudaMalloc(&ballast.emplace_back(), bytes) != cudaSuccess) bytes /= 2;
  }
  cudaGetLastError();
  CHECK_REFUSED(OUT_OF_MEMORY, "of device memory for a list",
                cuvarargs::launch(sum, {1, 1}, total.data(), large));
  for (void* each : ballast) cuda_ok(cudaFree(each));
  cuvarargs::launch(sum, {1, 1}, total.data(), large);
  CHECK(total[0] == 8 << 20);
  CHECK(cuvarargs::memory_usage().device_cached >= 32 << 20);
  cuvarargs::trim();
  CHECK(cuvarargs::memory_usage().device_cached + cuvarargs::memory_usage().pinned_cached == 0);
}
