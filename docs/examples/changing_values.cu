// A graph that is captured once, and gets a new rate at each step.
#include "device_data.cuh"

__global__ void descend(float* weight, const __grid_constant__ cuvarargs::varargs<> state) {
  const cuvarargs::varargs_reader reader{state};
  for (int turn = 0; turn < reader.get<int>("turns"); ++turn) *weight -= reader.get<float>("rate");
}

int main() {
  using cuvarargs::named;
  const auto weights = to_device<float>({100});
  float* weight = weights.data();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);

  cuvarargs::list values;
  values.push(named("rate", 0.0F), named("turns", 1));
  cuvarargs::live_list state{values, stream};

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cuvarargs::launch(descend, {1, 1, 0, stream}, weight, state);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);

  for (const float rate : {8.0F, 4.0F, 2.0F}) {
    state.set("rate", rate, stream);
    cudaGraphLaunch(executable, stream);
  }
  state.assign(values.set("rate", 1.0F).set("turns", 3), stream);
  cudaGraphLaunch(executable, stream);

  return to_host(weights)[0] == 100 - 14 - 3 ? 0 : 1;
}
