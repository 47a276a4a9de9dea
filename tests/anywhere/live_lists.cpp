// Values that change under a graph.
#include "anywhere/rig.hpp"

using cuvarargs::list;
using cuvarargs::live_list;
using cuvarargs::named;

namespace {

using numbers = cuda::std::span<const int>;

KERNEL void add_up(int* total, LIST_PARAMETER cuvarargs::varargs<int, numbers> terms) {
  *total = 0;
  cuvarargs::varargs_reader{terms}.for_each<int, numbers>([&](int weight, numbers values) {
    for (const int value : values) *total += weight * value;
  });
}

}  // namespace

TEST_CASE_FIXTURE(rig, "a graph that was captured once sees each set and assign") {
  live_list state{marked(0), a, 5 << 20};
  const owned_executable graph = instantiate(capture(a, [&] {
    a.launch(state);
    a.launch_by_ref(state);
  }));
  const auto replay = [&](int mark, int last_byte) {
    a.replay(graph), a.expect(mark, last_byte), a.expect(mark, last_byte);
  };
  beside_a_stall([&] {
    for (int step = 1; step < 300; ++step) {
      step % 2 == 0 ? state.set("mark", step, a) : state.set(0, step, a);
      replay(step, 0);
    }
    state.set(1, std::vector<char>(8, 9), a), replay(299, 9);
    state.assign(marked(5, 4 << 20), a), replay(5, 5);
    state.set("mark", 6, a), replay(6, 5);
    state = {};
    a.launch(marked(1, 4 << 20)), a.expect(1);
    replay(6, 5);
  });
}

TEST_CASE_FIXTURE(rig, "short copies behind a stall return at once, and keep their own values") {
  live_list state{marked(0), b};
  beside_a_stall([&] {
    for (int step = 1; step < 200; ++step) {
      step % 2 == 0 ? state.set("mark", step, b) : state.assign(marked(step), b);
      b.launch(state), b.expect(step, step - 1 + step % 2);
    }
    a.launch(upload(marked(7), a)), a.expect(7);
  });
}

TEST_CASE_FIXTURE(rig, "a live list's count, pointers and lengths change under a declared group") {
  load(add_up);
  const device_array<int> digits{std::vector{1, 2, 3, 4}};
  const device_array<int> total{1};
  list terms;
  terms.push(10, named("x", digits.span().first(1)));
  live_list state{terms, a, 1000};
  const owned_executable graph = instantiate(
      capture(a, [&] { cuvarargs::launch(add_up, {1, 1, 0, a}, total.data(), state); }));
  const auto result = [&] { return a.replay(graph), total[0]; };
  CHECK(result() == 10);
  state.set("x", digits.span().last(2), a);
  CHECK(result() == 70);
  state.assign(terms.push(100, digits.span()), a);
  CHECK(result() == 1010);

  CHECK_REFUSED(TYPE_MISMATCH,
                "captured with this live list refuses the new list: argument 0: "
                "expected int, found float",
                state.assign(list{}.push(1.0F, digits.span()), a));
  CHECK_REFUSED(DOES_NOT_FIT, "the live list has 1000",
                state.assign(list{}.push(1, std::vector<int>(999)), a));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0: expected int, found double", state.set(0, 1.0, a));
  CHECK_REFUSED(NAME_NOT_FOUND, "\"y\"", state.set("y", 1, a));
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 4", state.set(4, 1, a));
  CHECK(result() == 1010);
  state.assign(list{}, a);
  CHECK(result() == 0);

  live_list wrong{marked(1), a};
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1",
                cuvarargs::launch(add_up, {1, 1}, total.data(), wrong));
  CHECK_REFUSED(DOES_NOT_FIT, "assign the whole list", wrong.set(1, std::vector<char>(9), a));
  CHECK_REFUSED(INVALID_ARGUMENT, "moved from",
                cuvarargs::launch(add_up, {1, 1}, total.data(), live_list{}));
}

TEST_CASE_FIXTURE(rig, "a captured set replays its value, and keeps its argument in place") {
  live_list state{marked(1), a, 1000};
  const owned_executable graph = instantiate(capture(a, [&] {
    a.launch(state);
    state.set("mark", 7, a);
    a.launch(state);
  }));
  a.launch(state), a.expect(1);
  a.replay(graph), a.expect(1), a.expect(7, 1);
  CHECK_REFUSED(INVALID_ARGUMENT, "argument \"mark\": a captured `set` writes it",
                state.assign(marked(2, 100), a));
  state.assign(marked(2), a);
  a.replay(graph), a.expect(2), a.expect(7, 2);
}

TEST_CASE_FIXTURE(rig, "a captured assign replays its list, and set must suit that too") {
  live_list state{marked(1), a, 1000};
  const owned_executable graph = instantiate(capture(a, [&] { state.assign(marked(2, 100), a); }));
  a.launch(state), a.expect(1);
  CHECK_REFUSED(INVALID_ARGUMENT, "a captured `assign` moves or lacks it", state.set("mark", 3, a));
  a.replay(graph);
  a.launch(state), a.expect(2);
  state.assign(marked(4, 100), a);
  state.set("mark", 5, a);
  a.launch(state), a.expect(5, 4);
}

TEST_CASE_FIXTURE(rig, "a live list works from C") {
  const list first = marked(1);
  cuvarargs_live_list* live = nullptr;
  REQUIRE(cuvarargs_live_list_create(cuvarargs::detail::bytes_of(first), 0, a, &live) ==
          CUVARARGS_OK);
  const int mark = 9;
  CHECK(cuvarargs_live_list_set_value(live, {"mark", 0, 0}, cuvarargs::type_of<int>, &mark, a) ==
        CUVARARGS_OK);
  CHECK_STATUS(
      INVALID_ARGUMENT, "a list of 2 arguments, not of one",
      cuvarargs_live_list_set(live, {nullptr, 0, 0}, cuvarargs::detail::bytes_of(first), a));
  list parameters;
  const cuvarargs_kernel kernel = cuvarargs::detail::c_kernel(log_list);
  const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, a, nullptr, 0};
  const cuvarargs_arguments arguments{sizeof arguments,
                                      cuvarargs::detail::bytes_of(parameters.push(a.log.data())),
                                      {},
                                      nullptr,
                                      nullptr,
                                      live};
  CHECK(cuvarargs_launch(&kernel, &config, &arguments) == CUVARARGS_OK);
  cuvarargs_live_list_destroy(live);
  a.expect(9, 1);
}
