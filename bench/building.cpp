// Building lists on the host. Our times include sealing the list, as a launch would.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cuvarargs/cuvarargs.hpp>

#include "harness.hpp"

struct meters {
  int value;
};
struct image {
  float* pixels;
  std::size_t width, height;
};

template <>
struct cuvarargs::push_as<meters> {
  static int convert(meters length) { return length.value; }
};
template <>
struct cuvarargs::push_as<image> {
  static auto convert(const image& given) {
    return pitched(given.pixels, given.width, given.height, 512);
  }
};

namespace {

// Makes the compiler finish its stores.
void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

std::function<double(const bench::action&)> repeated(int calls, double scale) {
  return [=](const bench::action& run) {
    return scale / calls * bench::microseconds([&] {
             for (int call = 0; call < calls; ++call) run();
           });
  };
}

struct tagged {
  std::uint64_t tag;
  std::uint64_t bits;
};

void push_scalars() {
  constexpr int count = 1000;
  cuvarargs::list values;
  std::vector<tagged> slots;
  slots.reserve(count);
  const auto is_right = [&](const bench::action& run) {
    values.clear(), slots.clear(), run();
    return slots.empty() ? cuvarargs::varargs_reader{values}.at<int>(999) == 999
                         : slots[999].bits == 999;
  };
  const auto fill_list = [&] {
    values.clear();
    for (int index = 0; index < count; ++index) values.push(index);
    keep(values.bytes().data());
  };
  const auto fill_vector = [&] {
    slots.clear();
    for (unsigned index = 0; index < count; ++index) slots.push_back({1, index});
    keep(slots.data());
  };
  bench::compare("push a scalar", 2.0, {repeated(200, 1000.0 / count), is_right, 41, "ns"},
                 {{"list", fill_list}, {"push_back of a tagged value", fill_vector}});
}

void push_converted() {
  cuvarargs::list values;
  const auto is_right = [&](const bench::action& run) { return run(), values.size() == 1000; };
  const auto fill = [&](const auto& argument_for) {
    return [&values, argument_for] {
      values.clear();
      for (int index = 0; index < 1000; ++index) values.push(argument_for(index));
      keep(values.bytes().data());
    };
  };
  const bench::method how{repeated(200, 1), is_right, 41, "ns"};
  bench::compare("push a scalar through push_as", 1.05, how,
                 {{"push_as", fill([](int index) { return meters{index}; })},
                  {"its result", fill([](int index) { return index; })}});
  static float pixels[64];
  bench::compare(
      "push an image through push_as", 1.05, how,
      {{"push_as", fill([](int index) { return image{pixels, 4, std::size_t(index)}; })},
       {"its result", fill([](int index) { return cuvarargs::pitched(pixels, 4, index, 512); })}});
}

// Each round takes other buffers: at the size of a CPU's cache, their pages' luck is worth 25%.
void push_array() {
  struct buffers {
    std::vector<char> source = std::vector<char>(1 << 20, 7);
    std::vector<char> target = std::vector<char>(1 << 20);
    cuvarargs::list values;
  };
  std::vector<buffers> all(15);
  std::size_t turn = 0;
  buffers* now = all.data();
  const auto measure = [&](const bench::action& run) {
    now = &all[turn++ / 2 % all.size()];
    run();
    return repeated(20, 1)(run);
  };
  const auto is_right = [&](const bench::action& run) {
    now->values.clear(), run();
    return (now->values.empty() ? now->target.back()
                                : cuvarargs::varargs_reader{now->values}
                                      .at<cuda::std::span<const char>>(0)
                                      .back()) == 7;
  };
  bench::compare(
      "push a 1 MB vector", 1.2, {measure, is_right, 45},
      {{"list", [&] { now->values.clear(), keep(now->values.push(now->source).bytes().data()); }},
       {"memcpy",
        [&] { keep(std::memcpy(now->target.data(), now->source.data(), now->source.size())); }}});
}

// Measures in a new process, so that no contender finds memory that another has touched.
std::function<double(const bench::action&)> in_child(double (*measure)(const bench::action&)) {
  return [=](const bench::action& run) {
    int ends[2] = {};
    double cost = 0;
    if (pipe(ends) == 0 && fork() == 0) {
      cost = measure(run);
      _exit(write(ends[1], &cost, sizeof cost) == sizeof cost ? 0 : 1);
    }
    close(ends[1]);
    if (read(ends[0], &cost, sizeof cost) != sizeof cost)
      throw std::runtime_error{"a child failed"};
    close(ends[0]);
    wait(nullptr);
    return cost;
  };
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

int built = 0;  // millions of arguments, if the last one read rightly

void build_millions(int millions) {
  cuvarargs::list values;
  for (int index = 0; index < millions * 500000; ++index) values.push(0.5).push(index);
  built = cuvarargs::varargs_reader{values}.at<int>(values.size() - 1) == millions * 500000 - 1
              ? millions
              : 0;
}

void build_many() {
  const auto is_right = [](const bench::action& run) {
    return in_child([](const bench::action& build) { return build(), 1.0 * built; })(run) > 0;
  };
  const auto time = [](const bench::action& run) {
    const double total = bench::microseconds(run);
    return total / 1000 / built;
  };
  const auto memory = [](const bench::action& run) {
    const double before = peak_megabytes();
    run();
    return (peak_megabytes() - before) / built;
  };
  const std::vector<bench::contender> sizes{{"10 million", [] { build_millions(10); }},
                                            {"1 million", [] { build_millions(1); }}};
  bench::compare("build 10M arguments, time for each million", 1.3,
                 {in_child(time), is_right, 7, "ms"}, sizes);
  bench::compare("build 10M arguments, memory for each million", 1.3,
                 {in_child(memory), is_right, 3, "MB"}, sizes);
}

}  // namespace

void bench::building() {
  build_many();
  push_scalars();
  push_converted();
  push_array();
}
