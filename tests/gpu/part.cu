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
// Each library has its own definition of each. Those of `swapped` differ, as in a stale build.
struct shared {
  int first;
  std::vector<int> others;
};
CUVARARGS_FIELDS(shared, first, others);
namespace {
struct swapped {
  int low, high;
};
#if PART == 1
CUVARARGS_FIELDS(swapped, low, high);
#else
CUVARARGS_FIELDS(swapped, high, low);
#endif

using both =
    cuvarargs::varargs<cuvarargs::once<cuvarargs::record<shared>>, cuvarargs::record<swapped>>;
__global__ void add_fields(const __grid_constant__ both arguments) {
  const auto fields = cuvarargs::varargs_reader{arguments}.next<cuvarargs::record<shared>>();
  total = fields.first + fields.others[1];
}
}  // namespace

extern "C" void push_records(cuvarargs::list* to, bool with_swapped) {
  to->push(shared{PART, {0, 100}});
  if (with_swapped) to->push(swapped{});
}
// Gives the sum, or minus the status of the refusal.
extern "C" int read_records(const cuvarargs::list* from) {
  int result = -cuvarargs::try_launch(add_fields, {1, 1}, *from);
  if (result == 0) cudaMemcpyFromSymbol(&result, total, sizeof result);
  return result;
}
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
