// A model's parameters and tables go into a kernel whole, with no cudaMalloc for any of them.
#include <curand_kernel.h>

#include <cmath>
#include <numeric>

#include "device_data.cuh"

struct model {
  double start;
  int asset;
  std::vector<double> factors;
  double drift[100][10];
  double volatility[100][10];
};
CUVARARGS_FIELDS(model, start, asset, factors, drift, volatility);

using cuvarargs::once;
using cuvarargs::record;

__global__ void paths(
    double* results, const __grid_constant__ cuvarargs::varargs<once<record<model>>, double> args) {
  cuvarargs::varargs_reader reader{args};
  const auto& m = reader.next<record<model>>();  // m.factors is a span, and m.drift an mdspan

  const unsigned path = blockIdx.x * blockDim.x + threadIdx.x;
  curandState random;
  curand_init(1, path, 0, &random);
  double growth = m.start;
  for (const double factor : m.factors) growth += factor * curand_normal_double(&random);
  for (int step = 0; step < m.drift.extent(0); ++step) {
    growth += m.drift(step, m.asset) + m.volatility(step, m.asset) * curand_normal_double(&random);
  }
  reader.for_each<double>([&](double fee) { growth -= fee; });
  results[path] = growth;
}

int main() {
  constexpr int count = 64 * 256;
  const auto results = to_device(std::vector<double>(count));
  model market{1, 7, std::vector<double>(40), {}, {}};
  for (int factor = 0; factor < 40; ++factor) market.factors[factor] = 0.002 * (factor + 1);
  for (int step = 0; step < 100; ++step) {
    market.drift[step][7] = 0.0001 * (step + 1);
    market.volatility[step][7] = 0.0005 * (step + 1);
  }
  cuvarargs::launch(paths, {64, 256}, results.data(), market, 0.125, 0.25);

  // Independent draws add their means and their variances. Each bound is five standard errors.
  const std::vector<double> found = to_host(results);
  const double mean = std::accumulate(found.begin(), found.end(), 0.0) / count;
  const double variance =
      std::inner_product(found.begin(), found.end(), found.begin(), 0.0) / count - mean * mean;
  return std::abs(mean - 1.13) < 0.0163 && std::abs(variance - 0.17315) < 0.0096 ? 0 : 1;
}
