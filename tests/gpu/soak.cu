// 16 threads make 10 million launches of mixed sizes and placements, beside replaying graphs.
#include <unistd.h>

#include <fstream>
#include <random>

#include "gpu/fixture.cuh"

namespace {

constexpr int threads = 16;
constexpr int rounds = 10;
constexpr int launches_per_round = 10'000'000 / threads / rounds;

// The last argument is the sum of the others. counts[1] counts the lists where it is not.
__global__ void audit(unsigned long long* counts,
                      const __grid_constant__ cuvarargs::basic_varargs<1024, int> list) {
  const auto values = varargs_reader{list, tables}.rest<int>();
  int total = 0;
  for (std::size_t index = threadIdx.x; index + 1 < values.size(); index += 32)
    total += values[index];
  for (int lanes = 16; lanes > 0; lanes /= 2) total += __shfl_down_sync(~0U, total, lanes);
  if (threadIdx.x != 0) return;
  atomicAdd(counts + (total == values[values.size() - 1] ? 0 : 1), 1);
  atomicAdd(counts + 2, static_cast<unsigned long long>(total));
}

struct worker {
  owned_stream stream;
  device_array<unsigned long long> counts{3};
  std::mt19937 random;
  list values;
  unsigned long long launched = 0;
  unsigned long long total = 0;

  // Gives the sum.
  int fill(int count) {
    const int value = static_cast<int>(random() % 1000);
    values.clear();
    for (int each = 0; each < count; ++each) values.push(value);
    values.push(value * count);
    return value * count;
  }

  template <typename Source>
  void launch(const Source& source) const {
    cuvarargs::launch(audit, {1, 32, 0, stream}, counts.data(), source);
  }

  void run_round() {
    const int graph_total = fill(500);
    const owned_executable graph =
        instantiate(capture(stream, [&] { launch(values); }, cudaStreamCaptureModeThreadLocal));
    const int kept_total = fill(2000);
    const cuvarargs::resident kept = upload(values, stream);
    for (int turn = 0; turn < launches_per_round; ++turn) {
      const unsigned choice = random() % 100;
      if (turn % 100 == 0)
        cuda_ok(cudaGraphLaunch(graph.get(), stream)), total += graph_total, ++launched;
      total +=
          choice < 15 ? kept_total : fill(static_cast<int>(random() % (choice < 25 ? 3000 : 200)));
      ++launched;
      if (choice < 15) launch(kept);
      if (choice >= 15 && choice < 96) launch(values);
      if (choice >= 96)
        launch(choice < 98 ? upload(values, stream) : upload(values, tables, stream));
    }
    cuvarargs::synchronize(stream);
  }
};

struct footprint {
  std::size_t host;
  std::size_t device;
};

footprint measure() {
  cuvarargs::trim();
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  cuda_ok(cudaMemGetInfo(&free_bytes, &all_bytes));
  return {pages * getpagesize(), all_bytes - free_bytes};
}

}  // namespace

TEST_CASE("under a soak every result is right, and memory stays flat") {
  std::vector<worker> workers(threads);
  for (int thread = 0; thread < threads; ++thread) workers[thread].random.seed(thread);
  footprint early{};
  std::size_t most_pooled = 0;
  for (int round = 0; round < rounds; ++round) {
    on_threads(threads, [&](int thread) { workers[thread].run_round(); });
    REQUIRE(storage_is_freed());
    const cuvarargs_memory usage = cuvarargs::memory_usage();
    most_pooled = std::max(most_pooled, usage.device_cached + usage.pinned_cached);
    if (round == 2) early = measure();
  }
  for (const worker& each : workers)
    CHECK(each.counts.read() == std::vector{each.launched, 0ULL, each.total});
  const footprint late = measure();
  MESSAGE("most pooled ", most_pooled, "; host ", early.host, " to ", late.host, "; device ",
          early.device, " to ", late.device);
  CHECK(most_pooled <= CUVARARGS_QUEUED_BYTES_CAP);
  CHECK(late.host < early.host + (32 << 20));
  CHECK(late.device < early.device + (16 << 20));
}
