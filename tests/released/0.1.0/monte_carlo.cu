// 46 named parameters, a curandState* and four tables, with no struct and no cudaMalloc for any.
#include <curand_kernel.h>

#include <cmath>
#include <numeric>
#include <string>

#include "device_data.cuh"

using table = cuda::std::mdspan<const double, cuda::std::dextents<int, 2>>;

// On the CPU every draw is its mean, so a path there is the mean of all paths.
__host__ __device__ double draw([[maybe_unused]] curandState* state) {
#ifdef __CUDA_ARCH__
  return curand_normal_double(state);
#else
  return 0;
#endif
}

__host__ __device__ double simulate(const cuvarargs::varargs_reader& model, curandState* state) {
  double growth = model.get<double>("start");
  for (int factor = 0; factor < model.get<int>("factors"); ++factor) {
    const char name[] = {'f', static_cast<char>('0' + factor / 10),
                         static_cast<char>('0' + factor % 10)};
    growth += model.get<double>({name, 3}) * draw(state);
  }
  const table drift = model.get<table>("drift");
  const table volatility = model.get<table>("volatility");
  const table fee = model.get<table>("fee");
  const table dividend = model.get<table>("dividend");
  const int asset = model.get<int>("asset");
  for (int step = 0; step < model.get<int>("steps"); ++step) {
    growth += drift(step, asset) + volatility(step, asset) * draw(state) - fee(step, asset) +
              dividend(step, asset);
  }
  return growth * model.get<double>("scale") + model.get<double>("shift");
}

__global__ void paths(double* results, const __grid_constant__ cuvarargs::varargs<> args) {
  const cuvarargs::varargs_reader model{args};
  const unsigned path = blockIdx.x * blockDim.x + threadIdx.x;
  curandState* state = model.get<curandState*>("random") + path;
  curand_init(1, path, 0, state);
  results[path] = simulate(model, state);
}

int main() {
  using cuvarargs::named;
  constexpr int count = 64 * 256;
  const auto states = to_device(std::vector<curandState>(count));
  const auto results = to_device(std::vector<double>(count));

  cuvarargs::list model;
  model.push(named("start", 1.0), named("scale", 2.0), named("shift", -1.0), named("steps", 100),
             named("asset", 7), named("factors", 40), named("random", states.data()));
  for (int factor = 0; factor < 40; ++factor) {
    model.push(named((factor < 10 ? "f0" : "f") + std::to_string(factor), 0.001 * factor));
  }
  double values[100][10];
  for (const std::string name : {"drift", "volatility", "fee", "dividend"}) {
    for (int at = 0; at < 1000; ++at)
      values[at / 10][at % 10] = 2e-6 * at * static_cast<double>(name.size());
    model.push(named(name, values));  // copied now, so the array is free for the next table
  }
  cuvarargs::launch(paths, {64, 256}, results.data(), model);

  const std::vector<double> found = to_host(results);
  const double mean = std::accumulate(found.begin(), found.end(), 0.0) / count;
  const double expected = simulate(cuvarargs::varargs_reader{model}, nullptr);
  return std::abs(mean - expected) < 0.015 ? 0 : 1;  // five standard errors
}
