// The wall time of each way to launch, through each interface, against hand-written code.
#include "by_hand.cuh"
#include "chain.hpp"
#include "in_c.hpp"

using bench::compare;
using cuvarargs::detail::check;

// Through C++. `Kernel` is nvcc's, or a program.
template <typename Kernel>
class cpp_interface {
 public:
  cpp_interface(const counting& source, const Kernel& kernel)
      : source_(source), kernel_(kernel), list_(source.list) {}

  void launch_ready() const { launch(list_); }
  void push_and_launch() {
    list_.clear();
    for (const int value : source_.values) list_.push(value);
    launch(list_);
  }
  void set_and_launch(int value) { launch(list_.set(0, value)); }
  void launch_kept() const { launch(kept_); }
  void upload_and_launch() { launch(kept_ = upload(list_, source_.stream)); }
  void assign_live_and_launch() { live_.assign(list_, source_.stream), launch(live_); }
  void set_live_and_launch(int value) { live_.set(0, value, source_.stream), launch(live_); }
  void set_and_update(int value, cudaGraphExec_t graph, cudaGraphNode_t node) {
    cuvarargs::update_kernel_node(graph, node, kernel_, {1, 1}, source_.out.data(),
                                  list_.set(0, value));
  }

 private:
  template <typename List>
  void launch(const List& list) const {
    cuvarargs::launch(kernel_, {1, 1, 0, source_.stream}, source_.out.data(), list);
  }

  const counting& source_;
  const Kernel& kernel_;
  cuvarargs::list list_;
  cuvarargs::resident kept_ = upload(list_, source_.stream);
  cuvarargs::live_list live_{list_, source_.stream};
};

namespace {

class c_interface : c_launcher {
 public:
  c_interface(const counting& source, cuvarargs_kernel target)
      : c_launcher(target, source.out.data(), source.stream), source_(source) {
    push_and_launch();
    check(cuvarargs_upload(list_.bytes(), nullptr, source.stream, &kept_));
    check(cuvarargs_live_list_create(list_.bytes(), 0, source.stream, &live_));
  }
  c_interface(const c_interface&) = delete;
  c_interface& operator=(const c_interface&) = delete;
  ~c_interface() { cuvarargs_resident_destroy(kept_), cuvarargs_live_list_destroy(live_); }

  void launch_ready() const { launch(with(list_.bytes())); }
  void push_and_launch() {
    cuvarargs_list* list = list_.cleared();
    for (const int& value : source_.values)
      check(cuvarargs_push_value(list, nullptr, type, &value));
    launch_ready();
  }
  void format_and_launch() {
    check(cuvarargs_push_format(list_.cleared(), "int, int, int, int, int, int, int, int", 1, 2, 3,
                                4, 5, 6, 7, 8));
    launch_ready();
  }
  void set_and_launch(int value) { set(value), launch_ready(); }
  void launch_kept() const { launch(with({}, kept_)); }
  void upload_and_launch() {
    cuvarargs_resident_destroy(std::exchange(kept_, nullptr));
    check(cuvarargs_upload(list_.bytes(), nullptr, source_.stream, &kept_));
    launch_kept();
  }
  void assign_live_and_launch() {
    check(cuvarargs_live_list_assign(live_, list_.bytes(), source_.stream));
    launch(with({}, nullptr, live_));
  }
  void set_live_and_launch(int value) {
    check(cuvarargs_live_list_set_value(live_, {}, type, &value, source_.stream));
    launch(with({}, nullptr, live_));
  }
  void set_and_update(int value, cudaGraphExec_t graph, cudaGraphNode_t node) {
    set(value);
    const cuvarargs_arguments given = with(list_.bytes());
    check(cuvarargs_update_kernel_node(graph, node, &kernel, &config, &given));
  }

 private:
  static constexpr cuvarargs_type type = cuvarargs::type_of<int>;

  void set(int value) { check(cuvarargs_list_set_value(list_.get(), {}, type, &value)); }

  const counting& source_;
  c_list list_;
  cuvarargs_resident* kept_ = nullptr;
  cuvarargs_live_list* live_ = nullptr;
};

template <int Count, typename Interface>
void short_list(const counting& source, Interface&& way, const std::string& through) {
  int* out = source.out.data();
  auto by_value = source.as_struct<Count>();
  int turn = 0;  // the driver skips an update that changes nothing
  const auto launch_struct = [&] { last_of_struct<<<1, 1, 0, source.stream>>>(out, by_value); };
  const auto row = [&](const char* what, const bench::action& ours, const bench::action& theirs,
                       const char* name = "<<<>>> with a struct") {
    compare(what + (" " + std::to_string(Count)) + " ints, " + through, 1.10, source.timed(300, 41),
            {{through, ours}, {name, theirs}});
  };
  row("launch", [&] { way.launch_ready(); }, launch_struct);
  row(
      "push and launch", [&] { way.push_and_launch(); },
      [&] { by_value = source.as_struct<Count>(), launch_struct(); });
  if constexpr (Count == 8 && std::is_same_v<Interface, c_interface>)
    row("push by format and launch", [&] { way.format_and_launch(); }, launch_struct);
  row(
      "set one and launch", [&] { way.set_and_launch(++turn); },
      [&] { by_value.values[0] = ++turn, launch_struct(); });

  const chain ours{source.stream, 1, [&] { way.launch_ready(); }};
  const chain by_hand{source.stream, 1, launch_struct};
  row(
      "update a node and replay",
      [&] { way.set_and_update(++turn, ours.executable.get(), ours.nodes[0]), ours.replay(); },
      [&] {
        by_value.values[0] = ++turn;
        by_hand.update_by_hand(last_of_struct<Count>, 1, out, by_value), by_hand.replay();
      },
      "cudaGraphExecKernelNodeSetParams");
}

template <typename Interface>
void long_list(counting& source, Interface&& way, const std::string& through) {
  const std::string which = " 100K ints, " + through;
  const device_array<int> table{source.values};
  pinned_ring ring{source, 2};
  int turn = 0;
  const auto copied = [&](const bench::action& ours, const bench::action& first) {
    return std::vector<bench::contender>{
        {through, ours},
        {"pool, pageable copy", [&, first] { first(), source.launch_pageable(); }},
        {"pinned ring of 2", [&, first] { first(), ring.launch(); }}};
  };
  compare("launch" + which, 1.10, source.timed(50, 11), copied([&] { way.launch_ready(); }, [] {}));
  compare("upload and launch" + which, 1.10, source.timed(50, 11),
          copied([&] { way.upload_and_launch(); }, [] {}));
  compare("assign and launch a live list of" + which, 1.10, source.timed(50, 11),
          copied([&] { way.assign_live_and_launch(); }, [] {}));
  compare("push and launch" + which, 1.10, source.timed(20, 11),
          copied([&] { way.push_and_launch(); },
                 [&, given = source.values] {
                   source.values.clear();
                   for (const int value : given) source.values.push_back(value);
                 }));
  compare("launch a resident of" + which, 1.15, source.timed(300, 41),
          {{through, [&] { way.launch_kept(); }},
           {"<<<>>> with a pointer", [&] { source.launch_table(table.data()); }}});
  compare("set one and launch a live list of" + which, 1.10, source.timed(300, 21),
          {{through, [&] { way.set_live_and_launch(++turn); }},
           {"a copy of one value", [&] {
              cudaMemcpyAsync(table.data(), &++turn, sizeof turn, cudaMemcpyHostToDevice,
                              source.stream);
              source.launch_table(table.data());
            }}});
}

}  // namespace

void bench::interfaces() {
  keep_pool_memory();
  const auto kernel = last_of_list<>;
  const cuvarargs::program program{
      "#include \"last_int.cuh\"", "last_of_list<>", {{}, {BENCH_FOLDER "/kernels"}, {}}};
  const auto through_each = [&](int count, const auto& measure) {
    counting source{count};
    measure(source, cpp_interface{source, kernel}, "C++");
    measure(source, cpp_interface{source, program}, "program");
    measure(source, c_interface{source, cuvarargs::detail::c_kernel(kernel)}, "C");
  };
  through_each(8, [](auto&&... given) { short_list<8>(std::forward<decltype(given)>(given)...); });
  through_each(300,
               [](auto&&... given) { short_list<300>(std::forward<decltype(given)>(given)...); });
  const counting few{8};
  const auto fitted = last_of_list<cuvarargs::basic_varargs<128>>;
  short_list<8>(few, cpp_interface{few, fitted}, "C++ with basic_varargs<128>");
  through_each(100000, [](auto&&... given) { long_list(std::forward<decltype(given)>(given)...); });
}
