// Seeded sequences of every operation, from several threads, on two devices.
#include <random>
#include <shared_mutex>
#include <thread>

#include "simulated/fixture.hpp"

namespace {

struct shared_device {
  std::shared_mutex in_use;  // a reset must have the device to itself
  int resets = 0;
};

struct kept_list {
  cuvarargs::resident resident;
  std::size_t hash;
  int resets;
};

struct kept_graph {
  CUgraph source;
  CUgraph executable;
};

// One thread's objects on one device.
class user {
 public:
  user(shared_device& device, int number, tally& counts, std::mt19937& random)
      : device_(device), number_(number), counts_(counts), random_(random) {}

  // Gives the number of kernel runs that it has queued.
  int step() {
    if (below(400) == 0) {
      const std::unique_lock alone{device_.in_use};
      cudaSetDevice(number_);
      simulated::reset();
      return ++device_.resets, 0;
    }
    const std::shared_lock shared{device_.in_use};
    cudaSetDevice(number_);
    if (std::exchange(resets_, device_.resets) != device_.resets) {
      drop_graphs();
      for (CUstream& each : streams_) each = simulated::create_stream();
    }
    return act(streams_[below(2)]);
  }

  void drop_graphs() {
    while (!graphs_.empty()) drop_graph(0);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  cuvarargs::list any_list() {
    return list_of(below(3) == 0 ? below(200) : below(9000), static_cast<int>(random_()));
  }

  // Calls use(hash, list or resident). A resident from before a reset must be refused.
  template <typename Use>
  void with_source(const Use& use) {
    if (!kept_.empty() && below(2) == 0) {
      const kept_list& kept = kept_[below(kept_.size())];
      if (kept.resets == resets_) return use(kept.hash, kept.resident);
      const refusal found = refusal_of([&] { use(kept.hash, kept.resident); });
      if (found.status != CUVARARGS_STALE_CONTEXT) ++counts_.wrong;
    }
    const cuvarargs::list values = any_list();
    use(hash_of(values), values);
  }

  void launch(CUstream stream) {
    with_source([&](std::size_t hash, const auto& source) {
      cuvarargs::launch(verify, {1, 1, 0, stream}, &counts_, hash, source);
    });
  }

  void upload(CUstream stream) {
    if (kept_.size() == 4) return;
    const cuvarargs::list values = any_list();
    const std::size_t where = below(3);
    const std::size_t size = values.bytes().size();
    const auto own = [&] {
      return cuda::std::span{static_cast<char*>(simulated::allocate(size)), size};
    };
    kept_.push_back({where == 0   ? cuvarargs::upload(values, stream)
                     : where == 1 ? cuvarargs::upload(values, tables, stream)
                                  : cuvarargs::upload(values, own(), stream),
                     hash_of(values), resets_});
  }

  void make_graph(CUstream stream) {
    CUgraph graph = nullptr;
    if (below(2) == 0) {
      simulated::begin_capture(stream);
      upload(stream);
      launch(stream);
      graph = simulated::end_capture(stream);
    } else {
      graph = simulated::create_graph();
      with_source([&](std::size_t hash, const auto& source) {
        cuvarargs::add_kernel_node(graph, {}, verify, {1, 1}, &counts_, hash, source);
      });
    }
    graphs_.push_back({graph, simulated::clone(graph)});
  }

  void drop_graph(std::size_t which) {
    simulated::destroy(graphs_[which].source);
    simulated::destroy(graphs_[which].executable);
    graphs_.erase(graphs_.begin() + static_cast<long>(which));
  }

  int act_on_graph(CUstream stream) {
    const std::size_t which = below(graphs_.size());
    kept_graph& graph = graphs_[which];
    switch (below(8)) {
      case 0: return drop_graph(which), 0;
      case 1:
        return simulated::destroy(std::exchange(graph.source, simulated::clone(graph.source))), 0;
      case 2: return simulated::update(graph.executable, graphs_[below(graphs_.size())].source), 0;
      case 3:
      case 4: {
        const cuvarargs::list values = list_of(below(100), static_cast<int>(random_()));
        cuvarargs::update_kernel_node(simulated::executable(graph.executable),
                                      simulated::first_node(graph.source), verify, {1, 1}, &counts_,
                                      hash_of(values), values);
        return 0;
      }
      default: return simulated::replay(graph.executable, stream), 1;
    }
  }

  int act(CUstream& stream) {
    const std::size_t action = below(100);
    if (action < 40) return launch(stream), 1;
    if (action < 44) return launch(cudaStreamPerThread), 1;
    if (action < 54) return upload(stream), 0;
    if (action < 60 && graphs_.size() < 4) return make_graph(stream), 0;
    if (action < 62)
      return simulated::destroy_stream(std::exchange(stream, simulated::create_stream())), 0;
    if (action < 63) return cuvarargs::trim(), 0;
    if (action < 85) return graphs_.empty() ? 0 : act_on_graph(stream);
    if (kept_.empty()) return 0;
    std::swap(kept_[below(kept_.size())], kept_.back());
    if (action < 96 || kept_.back().resets != resets_) return kept_.pop_back(), 0;
    cuvarargs::call(verify_ref, {1, 1, 0, stream}, &counts_, kept_.back().hash,
                    kept_.back().resident.ref(stream));
    return 1;
  }

  shared_device& device_;
  int number_;
  tally& counts_;
  std::mt19937& random_;
  int resets_ = -1;
  CUstream streams_[2] = {};
  std::vector<kept_list> kept_;
  std::vector<kept_graph> graphs_;
};

// Gives the number of kernel runs that were queued.
int use_at_random(unsigned seed, unsigned thread_count, tally& counts) {
  shared_device devices[2];
  std::atomic<int> queued{0};
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (unsigned thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread] {
      std::mt19937 random{seed * 16 + thread};
      user users[] = {{devices[0], 0, counts, random}, {devices[1], 1, counts, random}};
      for (int step = 0; step < 1500; ++step) queued += users[random() % 2].step();
      for (user& each : users) each.drop_graphs();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const int device : {0, 1}) cudaSetDevice(device), fresh_devices::check_nothing_held();
  return queued;
}

}  // namespace

TEST_CASE_FIXTURE(fresh_devices, "under random use every kernel sees exactly its own bytes") {
  int queued = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    simulated::configure({seed % 3 * 7});
    queued += use_at_random(seed, seed < 4 ? 1 : 4, counts);
  }
  CHECK(queued > 20000);
  CHECK(counts.right == queued);
}

TEST_CASE_FIXTURE(fresh_devices, "the simulation catches a block that is freed one step early") {
  simulated::configure({0, true});
  for (int mark = 0; mark < 4; ++mark) {
    const cuvarargs::list values = list_of(1000, mark);
    const cuvarargs::resident kept = cuvarargs::upload(values, stream);
    launch(values, kept);
  }
  simulated::finish();
  CHECK(counts.wrong.exchange(0) > 0);
}
