// Seeded sequences of every operation on three streams, of which one is stalled, against a model of
// what each kernel should read.
#include <functional>
#include <random>

#include "anywhere/rig.hpp"

using cuvarargs::upload;

namespace {

// What one node or call does to the model.
using effect = std::function<void()>;

struct live_model {
  int mark;
  int last_byte;
};

struct modelled_graph {
  owned_graph source;
  owned_executable executable;
  std::vector<effect> effects;  // the first is that of a launch
};

// A live list and graphs belong to one stream, which orders all that is done to them.
struct stream_state {
  logged_stream& stream;
  cuvarargs::live_list live;
  std::shared_ptr<live_model> model;
  std::vector<modelled_graph> graphs;
};

class random_user {
 public:
  random_user(rig& on, unsigned seed, bool replays_behind_stall)
      : rig_(on),
        random_(seed),
        replays_behind_stall_(replays_behind_stall),
        states_{{on.a, {}, {}, {}}, {on.b, {}, {}, {}}, {on.c, {}, {}, {}}} {
    for (stream_state& each : states_) renew_live_list(each);
  }

  void step() {
    stream_state& state = states_[below(3)];
    const std::size_t action = below(100);
    if (action < 60) return work(state)();
    if (action < 66) return make_graph(state);
    if (action < 68) return renew_live_list(state);
    if (action < 70 && &state.stream != &rig_.b) return cuvarargs::synchronize(state.stream);
    if (action < 78 && !kept_.empty()) return void(kept_.erase(kept_.begin() + pick(kept_)));
    if (!state.graphs.empty()) use_graph(state);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  template <typename Items>
  long pick(const Items& items) {
    return static_cast<long>(below(items.size()));
  }
  cuvarargs::list next_list() { return marked(++mark_, 1 + below(below(2) == 0 ? 3000 : 30000)); }

  void renew_live_list(stream_state& state) {
    state.live = cuvarargs::live_list{marked(++mark_, 5000), state.stream};
    state.model = std::make_shared<live_model>(live_model{mark_, mark_});
  }

  effect launch_list(logged_stream& on) {
    on.launch(next_list());
    return [&on, mark = mark_] { on.expect(mark); };
  }

  void keep_one(logged_stream& on) {
    const cuvarargs::list values = next_list();
    const std::size_t where = below(3);
    kept_.emplace_back(
        mark_, where == 0   ? upload(values, on)
               : where == 1 ? upload(values, shared_slab, on)
                            : upload(values, rig_.arena.span().subspan(16 * below(4000)), on));
    if (kept_.size() > 3) kept_.erase(kept_.begin());
  }

  // Queues or captures one thing.
  effect work(stream_state& state) {
    logged_stream& on = state.stream;
    const std::size_t action = below(10);
    if (action < 2) return launch_list(on);
    if (action < 7) {
      if (action < 4 || kept_.empty()) keep_one(on);
      const auto& [mark, kept] = kept_[pick(kept_)];
      below(2) == 0 ? on.launch(kept) : on.launch_by_ref(kept);
      return [&on, expected = mark] { on.expect(expected); };
    }
    const std::shared_ptr<live_model> model = state.model;
    const int mark = ++mark_;
    if (action == 7 && below(3) == 0) {
      state.live.assign(marked(mark, 5000), on);
      return [=] { *model = {mark, mark}; };
    }
    if (action == 7) {
      state.live.set("mark", mark, on);
      return [=] { model->mark = mark; };
    }
    below(2) == 0 ? on.launch(state.live) : on.launch_by_ref(state.live);
    return [&on, model] { on.expect(model->mark, model->last_byte); };
  }

  void make_graph(stream_state& state) {
    std::vector<effect> effects;
    owned_graph source = capture(state.stream, [&] {
      effects.push_back(launch_list(state.stream));
      for (std::size_t more = below(4); more > 0; --more) effects.push_back(work(state));
    });
    owned_executable executable = instantiate(source);
    if (state.graphs.size() == 2) state.graphs.erase(state.graphs.begin());
    state.graphs.push_back({std::move(source), std::move(executable), std::move(effects)});
  }

  void use_graph(stream_state& state) {
    const auto graph = state.graphs.begin() + pick(state.graphs);
    logged_stream& on = state.stream;
    const std::size_t action = below(8);
    if (action == 0) return void(state.graphs.erase(graph));
    if (action == 1) return graph->source.reset();
    if (action == 2 && graph->source) {
      cuvarargs::update_kernel_node(graph->executable.get(), root_node(graph->source), log_list,
                                    {1, 1}, on.log.data(), marked(++mark_));
      graph->effects[0] = [&on, mark = mark_] { on.expect(mark); };
    }
    if (&on == &rig_.b && !replays_behind_stall_) return;
    on.replay(graph->executable);
    for (const effect& each : graph->effects) each();
  }

  rig& rig_;
  std::mt19937 random_;
  bool replays_behind_stall_;
  int mark_ = 0;
  stream_state states_[3];
  std::vector<std::pair<int, cuvarargs::resident>> kept_;
};

}  // namespace

TEST_CASE_FIXTURE(rig, "under random use beside a stall, each kernel reads what a model says") {
  for (unsigned seed = 0; seed < (std::getenv("SANITIZED") == nullptr ? 40 : 3); ++seed) {
    INFO("seed ", seed);
    const bool replays_behind_stall = seed % 2 == 1;
    const bool may_wait = replays_behind_stall && device_under_test::replays_hold_up_others;
    random_user user{*this, seed, replays_behind_stall};
    device.stall(b, may_wait);
    // Few enough steps that the stalled stream's queue does not fill.
    for (int step = 0; step < 500; ++step) user.step();
    for (const logged_stream* each : {&a, &c}) cuda_ok(cudaStreamSynchronize(*each));
    CHECK((device.release(b) || may_wait));
  }
  CHECK(a.expected.size() + b.expected.size() + c.expected.size() > 500);
}
