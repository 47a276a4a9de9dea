// One list, kept in each place where it can live, and then in a graph.
#include "device_data.cuh"

__constant__ cuvarargs::slab<40000> tables;

__global__ void blend(float* out,
                      const __grid_constant__ cuvarargs::varargs<float, const float*> terms) {
  cuvarargs::varargs_reader reader{terms, tables};
  float sum = 0;
  reader.for_each<float, const float*>([&](float weight, const float* x) { sum += weight * *x; });
  *out += sum;
}

__global__ void count(float* out, cuvarargs::list_ref terms) {
  *out += static_cast<float>(cuvarargs::varargs_reader{terms}.size());
}

__global__ void scale(float* x, int index, float factor) { x[index] *= factor; }

int main() {
  float* x = to_device<float>({4, 8}).data();
  float* y = x + 1;
  const auto result = to_device<float>({0});
  float* out = result.data();
  const auto memory = to_device(std::vector<char>(1000));
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);

  cuvarargs::list terms;
  terms.push(0.5F, x).push(0.25F, y);

  auto kept = cuvarargs::upload(terms, stream);              // a device buffer
  auto mine = cuvarargs::upload(terms, memory, stream);      // your cuda::std::span
  auto constant = cuvarargs::upload(terms, tables, stream);  // the slab
  cuvarargs::launch(blend, {1, 1, 0, stream}, out, kept);
  count<<<1, 1, 0, stream>>>(out, kept.ref(stream));
  cuvarargs::launch(blend, {1, 1, 0, stream}, out, mine);
  cuvarargs::launch(blend, {1, 1, 0, stream}, out, constant);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphNode_t node = cuvarargs::add_kernel_node(graph, {}, blend, {1, 1}, out, terms);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cuvarargs::update_kernel_node(executable, node, blend, {1, 1}, out, terms.push(1.0F, x));
  cudaGraphLaunch(executable, stream);

  cuvarargs::list values;
  values.push(out, 0, 2.0F);
  cuvarargs::call(scale, {1, 1, 0, stream}, values);

  return to_host(result)[0] == 2 * (5 * 4 + 8) ? 0 : 1;
}
