// Kept lists, graphs and threads.
#include <deque>
#include <thread>

#include "by_hand.cuh"

using bench::compare;

namespace {

// What each placement costs when the list is new for every launch.
void placements(int bytes) {
  const counting source{bytes / 4};
  compare("a new list of " + std::to_string(bytes / 1024) + " KB, inline", bench::no_target,
          source.timed(300, 11),
          {{"inline", [&] { source.launch_list(); }},
           {"the same, spilled", [&] {
              cuvarargs::launch(last_of_list<cuvarargs::basic_varargs<96>>,
                                {1, 1, 0, source.stream}, source.out.data(), source.list);
            }}});
}

void replay() {
  const counting source{1 << 14};
  std::vector<device_array<int>> tables;
  tables.reserve(100);
  while (tables.size() < 100) tables.emplace_back(source.values);
  const owned_executable ours = instantiate(capture(source.stream, [&] {
    for (int node = 0; node < 100; ++node) source.launch_list();
  }));
  const owned_executable by_hand = instantiate(capture(source.stream, [&] {
    for (const auto& table : tables) source.launch_table(table.data());
  }));
  compare("replay of 100 spilled launches", 1.15, source.timed(10),
          {{"captured launches", [&] { cudaGraphLaunch(ours.get(), source.stream); }},
           {"hand-kept tables", [&] { cudaGraphLaunch(by_hand.get(), source.stream); }}});
}

void after_other_streams() {
  const counting source{1 << 14};
  double cost = 0;
  const auto after = [&](int streams) {
    return [&, streams] {
      const std::vector<owned_stream> others(streams);
      for (const owned_stream& each : others) {
        cuvarargs::launch(last_of_list<>, {1, 1, 0, each}, source.out.data(), source.list);
      }
      cuda_ok(cudaDeviceSynchronize());
      cost = bench::back_to_back(300)([&] { source.launch_list(); });
    };
  };
  bench::method how = source.timed(1, 5);
  how.measure = [&](const bench::action& run) { return run(), cost; };
  compare("a spilled launch after 3,000 other streams", 1.5, how,
          {{"launch", after(3000)}, {"after 300", after(300)}});
}

__global__ void last_of_array(int* out, const __grid_constant__ cuvarargs::varargs<> arguments) {
  *out = cuvarargs::varargs_reader{arguments}.next<cuda::std::span<const int>>().back();
}

// Lists of 2 to 14 MB, each of another size. Even the fewer take more than the cache.
void changing_sizes() {
  const counting source{1};
  const std::vector<int> ones(4 << 20, 1);
  cuvarargs::list values;
  int steps = 0;
  const auto with_sizes = [&](int count) {
    return [&, count] {
      for (steps = 0; steps < count; ++steps) {
        values.clear();
        values.push(
            cuvarargs::copy(ones.data(), (1 << 19) + (3 << 20) / count * (steps * 17 % count)));
        cuvarargs::launch(last_of_array, {1, 1, 0, source.stream}, source.out.data(), values);
      }
    };
  };
  bench::method how = source.timed(1, 3);
  how.measure = [&](const bench::action& run) {
    const double total = bench::back_to_back(1)(run);
    return total / steps;
  };
  compare("build and spill lists of 400 sizes, each", 1.5, how,
          {{"launch", with_sizes(400)}, {"of 40 sizes", with_sizes(40)}});
}

struct eight_threads {
  static constexpr int launches = 1000;
  std::deque<counting> sources;
  std::deque<pinned_ring> rings;

  explicit eight_threads(int count) {
    while (sources.size() < 8) rings.emplace_back(sources.emplace_back(count), 8);
  }

  template <typename Launch>
  bench::action each(const Launch& launch) {
    return [this, launch] {
      std::thread threads[8];
      for (int thread = 0; thread < 8; ++thread) {
        threads[thread] = std::thread{[&, thread] {
          for (int turn = 0; turn < launches; ++turn) launch(sources[thread], rings[thread]);
        }};
      }
      for (std::thread& thread : threads) thread.join();
    };
  }
  bench::action ours() {
    return each([](const counting& source, pinned_ring& /*ring*/) { source.launch_list(); });
  }
  bench::method timed() const { return sources[7].timed(1, 11, 8 * launches); }
};

void threads() {
  eight_threads small{256};
  const auto by_value = small.sources[0].as_struct<256>();
  compare("8 threads, 1 KB inline", 1.10, small.timed(),
          {{"launch", small.ours()},
           {"<<<>>> with a struct", small.each([&](const counting& source, pinned_ring& /*ring*/) {
              last_of_struct<<<1, 1, 0, source.stream>>>(source.out.data(), by_value);
            })}});
  eight_threads large{1 << 14};
  compare("8 threads, 64 KB spilled", 1.10, large.timed(),
          {{"launch", large.ours()},
           {"pool, pageable copy", large.each([](const counting& source, pinned_ring& /*ring*/) {
              source.launch_pageable();
            })},
           {"pinned ring of 8",
            large.each([](const counting& /*source*/, pinned_ring& ring) { ring.launch(); })}});
}

}  // namespace

void bench::keeping() {
  keep_pool_memory();
  placements(1 << 10);
  placements(31 << 10);
  replay();
  threads();
  changing_sizes();
  after_other_streams();
}
