// What ends a context or a process, so needs one of its own: `scenarios NAME`.
// tests/gpu/processes.cpp checks what each prints.
#define DOCTEST_CONFIG_DISABLE
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "gpu/driver_api.hpp"
#include "gpu/fixture.cuh"

void launch_for_another_gpu();

namespace geo {
struct point {
  float x, y;
};
struct size {
  float x, y;
};
}  // namespace geo

namespace {

enum mistake { wrong_type, wrong_struct, too_many, wrong_name, wrong_row, wrong_group };

__global__ void misread(mistake which, float* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader reader{arguments};
  if (which == wrong_type) *out = reader.at<float>(3);
  if (which == wrong_struct) *out = reader.at<geo::size>(0).x;
  if (which == too_many)
    *out = static_cast<float>(reader.next<int>() + reader.next<int>() + reader.next<int>());
  if (which == wrong_name) *out = reader.get<float>("d");
  if (which == wrong_row) *out = reader.next<cuvarargs::jagged<float>>()[4][0];
  if (which == wrong_group) reader.for_each<float>([&](float value) { *out += value; });
}

__global__ void print_the_rest(const __grid_constant__ cuvarargs::inline_varargs<1024> arguments) {
  varargs_reader reader{arguments};
  reader.skip(reader.get_or<int>("skipped", 0) + reader.get_or<int>("absent", 1));
  reader.print();
  reader.skip(reader.remaining() - 2);
  reader.visit_each([](auto value) { printf("%d ", static_cast<int>(value)); });
}

__global__ void first_in_slab(int* out) { *out = varargs_reader{tables}.next<int>(); }

template <typename Varargs>
__global__ void copies_its_list(int* out, const Varargs arguments) {
  *out = varargs_reader{arguments}.at<int>(*out);
}

template <typename... Arguments>
void fault(mistake which, unsigned blocks, const Arguments&... arguments) {
  const device_array<float> out{1};
  cuvarargs::launch(misread, {blocks, 256}, which, out.data(), arguments...);
  cuvarargs::synchronize();
}

void print_sum(const list& values) {
  const device_array<long long> total{1};
  cuvarargs::launch(sum, {1, 1}, total.data(), values);
  std::printf("%lld\n", total[0]);
  std::fflush(stdout);
}

void print_refusal(const refusal& found) {
  if (found.status != CUVARARGS_OK) std::printf("%d %s\n", found.status, found.message.c_str());
  std::fflush(stdout);
}

void print_sum_in_child(const list& values) {
  if (fork() == 0) {
    alarm(20);
    print_refusal(refusal_of([&] {
      cuvarargs::warm_up(sum);
      print_sum(values);
    }));
    _exit(0);
  }
  wait(nullptr);
}

cuvarargs::resident global;

void keep_until_exit() {
  static const cuvarargs::resident in_function = upload(spilling(1, 2, 3), tables);
  thread_local const cuvarargs::resident in_thread = upload(spilling(1, 2, 3));
  global = upload(list{}.push(1, 2, 3));
  print_sum(spilling(1, 2, 3));
}

void reset_between_launches() {
  print_sum(spilling(1, 2, 3));
  const cuvarargs::resident old = upload(list{}.push(1), tables);
  cuda_ok(cudaDeviceReset());
  const device_array<char> guard{std::vector<char>(1 << 20, 7)};
  print_sum(spilling(4, 5));
  print_refusal(refusal_of([&] { cuvarargs::launch(sum, {1, 1}, nullptr, old); }));
  const bool slab_is_free =
      upload(list{}, tables).placement() == cuvarargs::placement::constant_slab;
  std::printf("%d %d\n", slab_is_free, guard.read() == std::vector<char>(1 << 20, 7));
}

void launch_kernel_of_later_version() {
  const std::string version = "FORMAT_VERSION 2U";
  const std::string cubin = compile_with_nvrtc(
      R"(
    #include <cuvarargs/reader_core.cuh>
    extern "C" __global__ void later(const __grid_constant__ cuvarargs::varargs<> list) {
      cuvarargs::varargs_reader{list}.next<int>();
    })",
      gpu_architecture(), [&](std::string& header) {
        if (contains(header, version))
          header.replace(header.find(version), version.size(), "FORMAT_VERSION 3U");
      });
  cuda_ok(cudaSetDevice(0));
  loaded_library{cubin}.launch("later", {}, list{}.push(1));
  cuvarargs::synchronize();
}

template <typename Varargs>
void launch_without_grid_constant() {
  const device_array<int> out{1};
  cuvarargs::launch(copies_its_list<Varargs>, {1, 1}, out.data(), 1);
  cuvarargs::synchronize();
}

// Each plugin has a runtime and a slab of its own, and is unloaded after use.
void use_plugins() {
  for (int turn = 0; turn < 2; ++turn) {
    for (const char* variable : {"FIRST_PLUGIN", "SECOND_PLUGIN"}) {
      void* plugin = dlopen(std::getenv(variable), RTLD_NOW | RTLD_GLOBAL);
      std::printf("%d ", reinterpret_cast<int (*)()>(dlsym(plugin, "run_part"))());
      if (turn == 1) dlclose(plugin), dlclose(plugin);
    }
  }
  print_sum(spilling(6));
}

// One plugin pushes records, and the other's kernel reads them.
void pass_records_between_plugins() {
  const auto symbol = [](const char* variable, const char* name) {
    return dlsym(dlopen(std::getenv(variable), RTLD_NOW | RTLD_GLOBAL), name);
  };
  for (const bool with_swapped : {true, false}) {
    list records;
    reinterpret_cast<void (*)(list*, bool)>(symbol("FIRST_PLUGIN", "push_records"))(&records,
                                                                                    with_swapped);
    const int result =
        reinterpret_cast<int (*)(const list*)>(symbol("SECOND_PLUGIN", "read_records"))(&records);
    std::printf("%d %s\n", result, result < 0 ? cuvarargs_last_message() : "");
  }
}

const std::map<std::string, void (*)()> scenarios = {
    {"programs-fault-alike",
     [] {
       // Only the second thread reads, so the compiler cannot prove the fault.
       cuvarargs::program_options options;
       options.max_layouts = std::getenv("GENERIC") == nullptr ? 1 : 0;
       const cuvarargs::program wrong{R"(#include <cuvarargs/reader_core.cuh>
         __global__ void k(const __grid_constant__ cuvarargs::varargs<> given) {
           if (threadIdx.x == 1) cuvarargs::varargs_reader{given}.get<float>("rate");
         })",
                                      "k", options};
       cuvarargs::launch(wrong, {1, 1}, 1, cuvarargs::named("rate", 2.0));
       cuvarargs::synchronize();
       std::printf("%zu ", wrong.specialisations());
       cuvarargs::launch(wrong, {1, 2}, 1, cuvarargs::named("rate", 2.0));
       cuvarargs::synchronize();
     }},
    {"records-between-plugins", pass_records_between_plugins},
    {"wrong-type", [] { fault(wrong_type, 100000, 1, 2, 3, 2.0); }},
    {"wrong-struct", [] { fault(wrong_struct, 1, geo::point{}, std::vector<char>(99999)); }},
    {"too-many", [] { fault(too_many, 1, 10, 20); }},
    {"wrong-name", [] { fault(wrong_name, 1, cuvarargs::named("a", 1.0F)); }},
    {"wrong-row", [] { fault(wrong_row, 1, std::vector<std::vector<float>>(4)); }},
    {"wrong-group", [] { fault(wrong_group, 1, 1.0F, 2.0F, __half{}); }},
    {"not-in-slab",
     [] {
       const device_array<int> out{1};
       const cuvarargs::resident first = upload(list{}.push(1), tables);
       upload(list{}.push(2), tables);
       first_in_slab<<<1, 1>>>(out.data());
       cuvarargs::synchronize();
     }},
    {"print",
     [] {
       cuvarargs::launch(print_the_rest, {1, 1}, cuvarargs::named("skipped", 1), 0, short{-2}, "hi",
                         std::vector{1, 2}, reinterpret_cast<int*>(16), true, 2.5F, 7U);
       cuvarargs::synchronize();
     }},
    {"unasked",
     [] {
       cuvarargs::launch(misread, {1, 1}, too_many, nullptr);
       std::printf("%d\n", cudaDeviceSynchronize() != cudaSuccess);
     }},
    {"abort",
     [] {
       cuvarargs::launch(misread, {1, 1}, too_many, nullptr);
       if (cudaDeviceSynchronize() != cudaSuccess) std::abort();
     }},
    {"fork-after-runtime",
     [] {
       cuda_ok(cudaSetDevice(0));
       print_sum_in_child(list{});
     }},
    {"last-fault",
     [] {
       cuvarargs::launch(misread, {1, 1}, too_many, nullptr);
       while (!cuvarargs::last_fault()) std::this_thread::yield();
       cudaDeviceSynchronize();
       print_refusal(refusal_of([] { cuvarargs::launch(sum, {1, 1}, nullptr, spilling(1)); }));
       cudaDeviceReset();
       std::printf("%s\n", cuvarargs::last_fault()->what());
     }},
    {"large-copy", launch_without_grid_constant<varargs<>>},
    {"small-copy", launch_without_grid_constant<cuvarargs::basic_varargs<256>>},
    {"other-version", launch_kernel_of_later_version},
    {"other-gpu", launch_for_another_gpu},
    {"host-pointer",
     [] {
       int on_stack = 0;
       print_refusal(refusal_of(
           [&] { cuvarargs::launch(misread, {1, 1}, wrong_type, nullptr, 1, &on_stack); }));
       print_sum(list{}.push(6));
     }},
    {"bare-launch", [] { cuvarargs::launch(sum, {1, 1}, nullptr); }},
    {"exit", keep_until_exit},
    {"exit-running",
     [] {
       keep_until_exit();
       long long* total = nullptr;
       cuda_ok(cudaMalloc(&total, sizeof *total));
       stall(nullptr, 200000);
       cuvarargs::launch(sum, {1, 1}, total, spilling(1));
       std::exit(0);
     }},
    {"reset", reset_between_launches},
    {"fork",
     [] {
       const list values = spilling(1, 2, 3);
       print_sum_in_child(values);
       print_sum(values);
       print_sum_in_child(values);
       print_sum(values);
     }},
    {"plugins", use_plugins},
};

}  // namespace

int main(int /*count*/, char** arguments) { print_refusal(refusal_of(scenarios.at(arguments[1]))); }
