// Kernels over 46 doubles, in a struct or by name.
#pragma once

#include <cuvarargs/reader_core.cuh>

#include "element_index.cuh"

#define TEN_NAMES(stem) \
  stem "0", stem "1", stem "2", stem "3", stem "4", stem "5", stem "6", stem "7", stem "8", stem "9"
#define NAMES                                                                                   \
  TEN_NAMES("rate"), TEN_NAMES("spread"), TEN_NAMES("volatility"), TEN_NAMES("mean_reversion"), \
      "spot", "strike", "barrier", "dividend", "maturity", "correlation"

struct parameters {
  double values[46];
};

__device__ inline double horner(const parameters& given, double x) {
  double sum = 0;
  for (const double value : given.values) sum = sum * x + value;
  return sum;
}

// The work uses the values once, or in every step. Then a struct's are constant operands, while
// those of any table take registers.
template <bool EveryStep>
__device__ void iterate(double* out, const parameters& given, int steps) {
  const double start = horner(given, element_index() * 1e-7);
  double x = start;
  for (int step = 0; step < steps; ++step) {
    if (EveryStep) x = horner(given, x);
    for (int term = 0; !EveryStep && term < 46; ++term) x = x * x * 0.5 + start;
  }
  out[element_index()] = x;
}

template <bool EveryStep>
__global__ void iterate_by_hand(double* out, int steps, const __grid_constant__ parameters given) {
  iterate<EveryStep>(out, given, steps);
}

template <bool EveryStep, size_t Bytes = 32240>
__global__ void iterate_by_name(double* out, int steps,
                                const __grid_constant__ cuvarargs::basic_varargs<Bytes> given) {
  const cuvarargs::varargs_reader reader{given};
  const auto get_all = [&](const auto&... names) {
    return parameters{{reader.get<double>(names)...}};
  };
  iterate<EveryStep>(out, get_all(NAMES), steps);
}

// Two values that each turn of a loop asks for again.
template <typename Given>
__global__ void descend(double* out, int steps, const __grid_constant__ Given given) {
  double x = element_index() * 1e-7;
  if constexpr (sizeof given == sizeof(parameters)) {
    for (int step = 0; step < steps; ++step) x = x * given.values[40] + given.values[45];
  } else {
    const cuvarargs::varargs_reader reader{given};
    for (int step = 0; step < steps; ++step)
      x = x * reader.get<double>("spot") + reader.get<double>("correlation");
  }
  out[element_index()] = x;
}

#ifndef __CUDACC_RTC__
#include <cuvarargs/list/list.hpp>

struct named_parameters {
  parameters by_value{};
  cuvarargs::list list;

  named_parameters() {
    for (const char* name : {NAMES}) {
      const size_t index = list.size();
      list.push(
          cuvarargs::named(name, by_value.values[index] = 0.005 * static_cast<double>(index + 1)));
    }
  }
};
#endif
