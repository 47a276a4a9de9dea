#include <cstdio>
#include <cuvarargs/cuvarargs.cuh>

__global__ void sum(int* total, const __grid_constant__ cuvarargs::varargs<int> args) {
  cuvarargs::varargs_reader reader{args};
  for (int value : reader.rest<int>()) *total += value;
}

int main() {
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));

  cuvarargs::launch(sum, {1, 1}, total, 10, 11);  // as many arguments as you like

  cuvarargs::list values;  // or a list built at run time, of any length
  for (int value = 0; value < 10000; ++value) values.push(value);
  cuvarargs::launch(sum, {1, 1}, total, values);
  cuvarargs::synchronize();  // throws cuvarargs::error

  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("%d\n", result);
  return result == 10 + 11 + 10000 * 9999 / 2 ? 0 : 1;
}
