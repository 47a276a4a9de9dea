// Whether the host's work grows linearly: its cost for each unit at ten times the usual size.
#include <cuvarargs/cuvarargs.hpp>
#include <random>

#include "harness.hpp"

struct station {
  double height;
  std::vector<float> readings;
};
CUVARARGS_FIELDS(station, height, readings);

namespace {

using cuvarargs::list;

// prepare(count) gives the work, which gives how many units it has done.
template <typename Prepare>
void grows_linearly(const std::string& what, std::size_t usual, const Prepare& prepare) {
  std::size_t done = 0;
  std::size_t wanted = 0;
  const auto of_size = [&](std::size_t count) {
    return bench::contender{"of " + std::to_string(count),
                            [&, count, work = prepare(count)] { wanted = count, done = work(); }};
  };
  const auto measure = [&](const bench::action& run) {
    run();
    const double time = bench::microseconds(run);
    return 1000 * time / static_cast<double>(wanted);
  };
  bench::compare(
      std::to_string(10 * usual) + " " + what + ", each", 1.5,
      {measure, [&](const bench::action& run) { return run(), done == wanted; }, 7, "ns"},
      {of_size(10 * usual), of_size(usual)});
}

list named_values(std::size_t count) {
  list made;
  for (std::size_t index = 0; index < count; ++index)
    made.push(cuvarargs::named("value" + std::to_string(index), index));
  made.bytes();
  return made;
}

list in_no_order(std::size_t count) {
  list made;
  std::mt19937 random{1};
  while (made.size() < count) random() % 2 == 0 ? made.push(1) : made.push("text");
  made.bytes();
  return made;
}

// add(batch, address) adds an item within 4 KB. The library has not seen these addresses before.
template <typename Add>
auto planning(const Add& add) {
  return [add](std::size_t count) {
    std::vector<std::size_t> places(count);
    std::iota(places.begin(), places.end(), 1);
    std::shuffle(places.begin(), places.end(), std::mt19937{1});
    return [add, places] {
      static std::size_t turn = 0;
      const std::size_t first = ++turn << 32;
      cuvarargs::batch<float*, const float*> tensors;
      for (const std::size_t place : places)
        add(tensors, reinterpret_cast<float*>(first + 4096 * place));
      return tensors.plan().refusal || tensors.table().empty() ? 0 : tensors.size();
    };
  };
}

}  // namespace

void bench::scaling() {
  for (const std::size_t usual : {10000, 100000}) {
    grows_linearly("names pushed", usual, [](std::size_t count) {
      return [count] { return named_values(count).size(); };
    });
    grows_linearly("dense items planned", usual,
                   planning([](auto& tensors, float* x) { tensors.add(512, x, x + 512); }));
  }
  grows_linearly("mixed types pushed", 10000,
                 [](std::size_t count) { return [count] { return in_no_order(count).size(); }; });
  grows_linearly("records pushed", 1000, [](std::size_t count) {
    return [all = std::vector<station>(count, {1, {2, 3}})] {
      return list{}.push(all).bytes().empty() ? 0 : all.size();
    };
  });
  grows_linearly("arguments validated", 10000, [](std::size_t count) {
    return [made = in_no_order(count)] {
      return list::from_bytes(made.bytes().data(), made.bytes().size()).size();
    };
  });
  grows_linearly("tied items planned", 10000, planning([](auto& tensors, float* x) {
                   tensors.add(512, tensors.size() % 10 == 0 ? reinterpret_cast<float*>(4096) : x,
                               x + 512);
                 }));
  grows_linearly("interleaved items planned", 10000, planning([](auto& tensors, float* x) {
                   using every_other = cuvarargs::strided<float, 1>;
                   tensors.add(every_other{x, {512}, {8}}, every_other{x + 1, {512}, {8}});
                 }));
}
