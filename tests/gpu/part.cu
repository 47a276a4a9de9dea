// Built twice, as PART 1 and PART 10, the second with the per-thread default stream. The two are
// linked together, with and without -rdc, and also made into two shared libraries.
#include <cuvarargs/cuvarargs.hpp>

#define JOIN_(first, second) first##second
#define JOIN(first, second) JOIN_(first, second)

static __constant__ cuvarargs::slab<4000> tables;
static __device__ int total;

__global__ void sum_1(int* out, const __grid_constant__ cuvarargs::varargs<int> arguments);
__global__ void JOIN(sum_, PART)(int* out,
                                 const __grid_constant__ cuvarargs::varargs<int> arguments) {
  *out = 0;
  cuvarargs::varargs_reader{arguments, tables}.for_each<int>([&](int value) { *out += value; });
}

// 3 * PART, or -1. Each launch must be on this file's own default stream.
static int run(void (*kernel)(int*, cuvarargs::varargs<int>)) {
  void* out = nullptr;
  cudaGetSymbolAddress(&out, total);
  const cuvarargs::resident kept =
      cuvarargs::upload(cuvarargs::list{}.push(PART, 2 * PART), tables);
#if PART == 10
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  std::size_t nodes = 0;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  cuvarargs::launch(kernel, {1, 1}, static_cast<int*>(out), kept);
  cudaStreamEndCapture(nullptr, &graph);
  if (cudaGraphGetNodes(graph, nullptr, &nodes) != cudaSuccess || nodes != 1) return -1;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, nullptr);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
#else
  cuvarargs::launch(kernel, {1, 1}, static_cast<int*>(out), kept);
#endif
  int result = -1;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  return result;
}

#ifdef PLUGIN
extern "C" int run_part() { return run(JOIN(sum_, PART)); }
#elif PART == 1
int run_first_part() { return run(sum_1); }
#else
#include <cstdio>
int run_first_part();
int main() {
  const int results[] = {run_first_part(), run(sum_10), run(sum_1)};
  std::printf("%d %d %d\n", results[0], results[1], results[2]);
}
#endif
