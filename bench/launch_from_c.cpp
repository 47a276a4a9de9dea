// For each line that it reads, prints the microseconds that from_python.py's launch of three arrays
// takes through the C ABI.
#include <cuvarargs/cuvarargs.hpp>
#include <fstream>

#include "harness.hpp"
#include "support/runtime.hpp"

int main(int count, char** arguments) try {
  using cuvarargs::detail::check;
  std::string source;
  std::getline(std::ifstream{arguments[count - 1]}, source, '\0');
  const device_array<float> out{1}, x{std::vector{1.0F}};
  cuvarargs_program* program = nullptr;
  cuvarargs_list* lists[2] = {};
  check(cuvarargs_program_create(source.c_str(), "blend", nullptr, &program));
  for (cuvarargs_list*& each : lists) check(cuvarargs_list_create(&each));
  const cuvarargs_kernel kernel{sizeof kernel, nullptr, nullptr, nullptr, nullptr, program};
  const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  const auto push = [](cuvarargs_list* list, auto... values) {
    cuvarargs_bytes bytes{};
    check(cuvarargs_list_clear(list));
    (check(cuvarargs_push_value(list, nullptr, cuvarargs::type_of<decltype(values)>, &values)),
     ...);
    return check(cuvarargs_list_bytes(list, &bytes)), bytes;
  };
  const auto launch_many = [&] {
    for (int turn = 0; turn < 3000; ++turn) {
      const cuvarargs_arguments given{sizeof given,
                                      push(lists[0], out.data()),
                                      push(lists[1], 0.5F, x.data(), 2.0F, x.data()),
                                      nullptr,
                                      nullptr,
                                      nullptr};
      check(cuvarargs_launch(&kernel, &config, &given));
    }
    cuda_ok(cudaDeviceSynchronize());
  };
  launch_many();
  while (std::getchar() != EOF) {
    std::printf("%f\n", bench::microseconds(launch_many) / 3000);
    std::fflush(stdout);
  }
  return out[0] == 2.5F ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
