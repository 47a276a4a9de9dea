// The host's cost of a launch.
#include "by_hand.cuh"
#include "gpu/driver_api.hpp"

using bench::compare;

__global__ void eight_parameters(int* out, int a, float b, double c, long d, int e, float f,
                                 int g) {
  *out = static_cast<int>(a + static_cast<double>(b) + c + static_cast<double>(d) + e + f + g);
}

extern "C" __global__ void eight_unnamed(int* out, int a, float b, double c, long d, int e, float f,
                                         int g) {
  *out = static_cast<int>(a + static_cast<double>(b) + c + static_cast<double>(d) + e + f + g);
}

namespace {

__global__ void eight_in_list(const __grid_constant__ cuvarargs::varargs<> arguments) {
  cuvarargs::varargs_reader reader{arguments};
  int* out = reader.next<int*>();
  double sum = reader.next<int>();
  sum += reader.next<float>();
  sum += reader.next<double>();
  sum += static_cast<double>(reader.next<long>());
  sum += reader.next<int>();
  sum += reader.next<float>();
  *out = static_cast<int>(sum + reader.next<int>());
}

template <int Count>
void ready_list(const char* what, double target) {
  const counting source{Count};
  const auto by_value = source.as_struct<Count>();
  compare(what, target, source.timed(300),
          {{"launch", [&] { source.launch_list(); }}, {"<<<>>> with a struct", [&] {
                                                         last_of_struct<<<1, 1, 0, source.stream>>>(
                                                             source.out.data(), by_value);
                                                       }}});
}

void own_syntax() {
  const counting source{8};
  const auto by_value = source.as_struct<8>();
  int* out = source.out.data();
  const auto with_list = [&] {
    last_of_list<cuvarargs::varargs<>>
        <<<1, 1, 0, source.stream>>>(out, cuvarargs::as_parameter(source.list, source.stream));
  };
  compare("<<<>>> with 8 ints by as_parameter", 1.10, source.timed(300, 61),
          {{"as_parameter", with_list}, {"<<<>>> with a struct", [&] {
                                           last_of_struct<<<1, 1, 0, source.stream>>>(out,
                                                                                      by_value);
                                         }}});
}

template <typename Varargs>
void set_and_launch(const char* what, double target) {
  counting source{1024};
  auto by_value = source.as_struct<1024>();
  int turn = 0;
  const auto with_list = [&] {
    cuvarargs::launch(last_of_list<Varargs>, {1, 1, 0, source.stream}, source.out.data(),
                      source.list.set(500, ++turn));
  };
  const auto with_struct = [&] {
    by_value.values[500] = ++turn;
    last_of_struct<<<1, 1, 0, source.stream>>>(source.out.data(), by_value);
  };
  compare(what, target, source.timed(300, 61),
          {{"set, launch", with_list}, {"<<<>>> with a struct", with_struct}});
}

void spilled_list(const char* what, int bytes, int calls) {
  const counting source{bytes / 4};
  pinned_ring two{source, 2};
  pinned_ring eight{source, 8};
  compare(what, 1.10, source.timed(calls, 15),
          {{"launch", [&] { source.launch_list(); }},
           {"pool, pageable copy", [&] { source.launch_pageable(); }},
           {"pinned ring of 2", [&] { two.launch(); }},
           {"pinned ring of 8", [&] { eight.launch(); }}});
}

void eight_scalars() {
  const counting source{28};
  int* out = source.out.data();
  const cuvarargs::config where{1, 1, 0, source.stream};
  compare("launch with 8 scalars, building included", 1.05, source.timed(300),
          {{"launch",
            [&] { cuvarargs::launch(eight_in_list, where, out, 1, 2.0F, 3.0, 4L, 5, 6.0F, 7); }},
           {"<<<>>>",
            [&] { eight_parameters<<<1, 1, 0, source.stream>>>(out, 1, 2, 3, 4, 5, 6, 7); }}});

  std::tuple values{out, 1, 2.0F, 3.0, 4L, 5, 6.0F, 7};
  auto pointers = std::apply([](auto&... each) { return std::array<void*, 8>{&each...}; }, values);
  cuvarargs::list list;
  std::apply([&](auto... each) { list.push(each...); }, values);
  const auto launch_kernel = DRIVER(cuLaunchKernel);
  for (const auto kernel : {eight_parameters, eight_unnamed}) {
    cudaFunction_t function = nullptr;
    cuda_ok(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel)));
    compare(
        kernel == eight_unnamed ? "call with 8 parameters, extern \"C\"" : "call with 8 parameters",
        1.05, source.timed(300),
        {{"call", [&] { cuvarargs::call(function, where, list); }},
         {"cuLaunchKernel", [&] {
            launch_kernel(function, 1, 1, 1, 1, 1, 1, 0, source.stream, pointers.data(), nullptr);
          }}});
  }
}

using table = cuda::std::mdspan<const double, cuda::std::extents<int, 100, 10>>;

struct model {
  double scalars[46];
  double tables[4][1000];
};

__global__ void model_by_hand(int* out, const __grid_constant__ model given) {
  double sum = given.scalars[45];
  for (const double* each : given.tables) sum += each[999];
  *out = static_cast<int>(sum);
}

__global__ void model_in_list(int* out, const __grid_constant__ cuvarargs::varargs<> arguments) {
  const cuvarargs::varargs_reader reader{arguments};
  double sum = reader.get<double>("parameter45");
  for (const char* name : {"a", "b", "c", "d"}) sum += reader.get<table>(name).data_handle()[999];
  *out = static_cast<int>(sum);
}

void monte_carlo() {
  const counting source{49};
  double values[100][10] = {};
  values[99][9] = 1;
  std::vector<std::string> names(46);
  for (std::size_t index = 0; index < 46; ++index)
    names[index] = "parameter" + std::to_string(index);
  const auto with_list = [&] {
    cuvarargs::list list;
    for (int index = 0; index < 46; ++index) list.push(cuvarargs::named(names[index], 1.0 * index));
    for (const char* name : {"a", "b", "c", "d"}) list.push(cuvarargs::named(name, values));
    cuvarargs::launch(model_in_list, {1, 1, 0, source.stream}, source.out.data(), list);
  };
  const auto with_struct = [&] {
    model given;
    std::iota(given.scalars, given.scalars + 46, 0.0);
    for (double* each : given.tables) std::memcpy(each, values, sizeof values);
    model_by_hand<<<1, 1, 0, source.stream>>>(source.out.data(), given);
  };
  compare("build and launch 46 names and four tables of 8 KB", 1.10, source.timed(100, 15),
          {{"launch", with_list}, {"<<<>>> with a struct", with_struct}});
}

}  // namespace

void bench::launching() {
  keep_pool_memory();
  ready_list<1024>("launch of 4 KB", 1.05);
  ready_list<31 * 256>("launch of 31 KB", 1.05);
  ready_list<2000>("launch of 2,000 ints", 1.25);
  set_and_launch<large_varargs<>>("set one value of 4 KB and launch, basic_varargs<32240>", 1.10);
  set_and_launch<cuvarargs::varargs<>>("set one value of 4 KB and launch, varargs<>, which spills",
                                       bench::no_target);
  eight_scalars();
  own_syntax();
  spilled_list("launch of 64 KB", 64 << 10, 300);
  spilled_list("launch of 1 MB", 1 << 20, 50);
  spilled_list("launch of 16 MB", 16 << 20, 10);
  monte_carlo();
}
