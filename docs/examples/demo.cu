// Builds a list from the command line, and has a kernel read it: demo 10 11 2.5
#include <charconv>
#include <cstdio>
#include <cuvarargs/cuvarargs.cuh>

__host__ __device__ void print_and_sum(cuvarargs::varargs_reader reader) {
  double sum = 0;
  printf("%d arguments\n", static_cast<int>(reader.size()));
  for (int index = 0; reader.remaining() > 0; ++index) {
    if (const auto number = reader.try_next<int>()) {
      printf("  %d: int %d\n", index, *number);
      sum += *number;
    } else if (const auto wide = reader.try_next<long long>()) {
      printf("  %d: long long %lld\n", index, *wide);
      sum += static_cast<double>(*wide);
    } else if (const auto real = reader.try_next<double>()) {
      printf("  %d: double %.15g\n", index, *real);
      sum += *real;
    } else {
      printf("  %d: text \"%s\"\n", index, reader.next<cuvarargs::text>().data());
    }
  }
  printf("sum: %.15g\n", sum);
}

__global__ void print_on_gpu(const __grid_constant__ cuvarargs::varargs<> args) {
  print_and_sum(cuvarargs::varargs_reader{args});
}

template <typename Number>
bool push_as(cuvarargs::list& values, std::string_view word) {
  Number number{};
  const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool whole = problem == std::errc{} && end == word.data() + word.size();
  if (whole) values.push(number);
  return whole;
}

int main(int argc, char** argv) try {
  std::vector<std::string_view> words(argv + 1, argv + argc);
  if (words.empty()) words = {"10", "11", "2.5", "hello"};
  cuvarargs::list values;
  for (const std::string_view word : words) {
    if (!push_as<int>(values, word) && !push_as<long long>(values, word) &&
        !push_as<double>(values, word)) {
      values.push(word);
    }
  }

  cudaDeviceProp gpu{};
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) {
    print_and_sum(cuvarargs::varargs_reader{values});
    std::puts("No GPU is available, so the same reader ran on the CPU.");
    return 0;
  }
  cuvarargs::launch(print_on_gpu, {1, 1}, values);
  cuvarargs::synchronize();
  std::printf("Read by a kernel on %s.\n", gpu.name);
  return 0;
} catch (const cuvarargs::error& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
