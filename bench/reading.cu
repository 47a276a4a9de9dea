// The device's cost of reading a list, wherever it lies.
#include <numeric>

#include "kernels/blend.cuh"
#include "kernels/named.cuh"
#include "race.cuh"

using bench::compare;

namespace {

// CUDA lets go of the last graph's hold a little after it is destroyed.
cuvarargs::resident upload_to_slab(const cuvarargs::list& list) {
  while (true) {
    cuvarargs::resident kept = upload(list, bench_slab);
    if (kept.placement() == cuvarargs::placement::constant_slab) return kept;
  }
}

template <int Arrays>
void weighted_sum(std::size_t elements) {
  const bool large = elements > 4096;
  const race<float> kernels{elements, large ? 1 + 128 / Arrays : 200};
  const weighted_arrays<terms<Arrays>> given{Arrays, elements};
  const device_array<terms<Arrays>> table{std::vector{given.by_value}};

  const auto ours = [&](auto kernel) { return kernels.ours(kernel, given.list); };
  const bench::contender from_struct =
      kernels.by_hand("a struct by value", blend_by_hand<Arrays>, given.by_value);
  const bench::contender from_table =
      kernels.by_hand("a table in device memory", blend_from_table<Arrays>, table.data());
  const bench::method how = kernels.against(from_struct);
  const std::string what = "sum of " + std::to_string(Arrays) + (large ? " x 4M, " : " x 4K, ");
  constexpr std::size_t full =
      Arrays > 256 ? sizeof(large_varargs<>) : sizeof(cuvarargs::varargs<>);
  const std::string parameter = Arrays > 256 ? "basic_varargs<32240>" : "varargs<>";
  if (large) {
    compare(what + "rest, inline", 1.05, how,
            {ours(blend_with_rest<full>), from_struct, from_table});
    compare(what + "rest, spilled", 1.05, how,
            {ours(blend_with_rest<96>), from_struct, from_table});
    compare(what + "for_each, inline", 1.05, how,
            {ours(blend_with_for_each<full>), from_struct, from_table});
    compare(what + "for_each, spilled", 1.05, how,
            {ours(blend_with_for_each<96>), from_struct, from_table});
  } else {
    compare(what + "for_each, fitted basic_varargs", 1.20, how,
            {ours(blend_with_for_each<112 + 12 * Arrays>), from_struct});
    compare(what + "for_each, " + parameter, bench::no_target, how,
            {ours(blend_with_for_each<full>), from_struct});
    compare(what + "rest, " + parameter, bench::no_target, how,
            {ours(blend_with_rest<full>), from_struct});
    const auto kept = [&](const char* name, const cuvarargs::resident& source) {
      return kernels.replayed(name, [&] {
        cuvarargs::launch(blend_from_slab<96>, kernels.where(), kernels.out(), source);
      });
    };
    compare(what + "slab or a buffer", bench::no_target, how,
            {kept("slab", upload_to_slab(given.list)),
             kept("the same in a device buffer", upload(given.list))});
  }
}

struct coefficients {
  int count;
  float values[7000];
};
__constant__ coefficients constant_coefficients;

// With a `Skew` of 1, each thread of a warp starts at another coefficient.
template <int Skew>
__global__ void polynomial_by_hand(float* out) {
  const float x = static_cast<float>(threadIdx.x) / 512;
  float sum = 0;
  for (int term = static_cast<int>(threadIdx.x) % 32 * Skew; term < constant_coefficients.count;
       ++term) {
    sum = sum * x + constant_coefficients.values[term];
  }
  out[element_index()] = sum;
}

struct wide_coefficients {
  float4 values[1750];
  int count;
};

__device__ void polynomial_in_fours(float* out, const wide_coefficients& given) {
  const float x = static_cast<float>(threadIdx.x) / 512;
  float sum = 0;
#pragma unroll 4
  for (int at = 0; at < given.count; ++at) {
    const float4 four = given.values[at];
    sum = (((sum * x + four.x) * x + four.y) * x + four.z) * x + four.w;
  }
  out[element_index()] = sum;
}

// The parameters lie in constant memory too, and this file has no room for more of its own.
__global__ void fours_of_constants(float* out, const __grid_constant__ wide_coefficients given) {
  polynomial_in_fours(out, given);
}

__global__ void fours_of_table(float* out, const wide_coefficients* __restrict__ given) {
  polynomial_in_fours(out, *given);
}

template <int Skew>
__global__ void polynomial_with_for_each(
    float* out, const __grid_constant__ cuvarargs::basic_varargs<96, float> given) {
  const float x = static_cast<float>(threadIdx.x) / 512;
  cuvarargs::varargs_reader reader{given, bench_slab};
  reader.skip(threadIdx.x % 32 * Skew);
  float sum = 0;
  reader.for_each<float>([&](float value) { sum = sum * x + value; });
  out[element_index()] = sum;
}

template <int Skew>
void polynomial(int count) {
  const race<float> kernels{1 << 18, 10};
  coefficients by_hand{count, {}};
  cuvarargs::list list;
  for (int term = 0; term < count; ++term)
    list.push(by_hand.values[term] = 1 / static_cast<float>(term + 1));
  cuda_ok(cudaMemcpyToSymbol(constant_coefficients, &by_hand, sizeof by_hand));
  const auto ours = [&](const char* name, const cuvarargs::resident& kept) {
    return kernels.replayed(name, [&] {
      cuvarargs::launch(polynomial_with_for_each<Skew>, kernels.where(), kernels.out(), kept);
    });
  };
  const bench::contender slab = ours("slab", upload_to_slab(list));
  const bench::contender constant = kernels.replayed("a __constant__ struct", [&] {
    polynomial_by_hand<Skew><<<kernels.blocks(), 256, 0, kernels.stream()>>>(kernels.out());
  });
  const std::string what =
      "slab of " + std::to_string(count) + " floats, " + (Skew == 0 ? "in step" : "out of step");
  const bench::method how = kernels.against(constant);
  if (Skew == 0) {
    wide_coefficients wide{{}, count / 4};
    std::memcpy(wide.values, by_hand.values, sizeof wide.values);
    const device_array<wide_coefficients> table{std::vector{wide}};
    compare(what, 1.10, how,
            {slab, constant, kernels.by_hand("constant float4s", fours_of_constants, wide),
             kernels.by_hand("float4s in device memory", fours_of_table, table.data())});
  }
  compare(what + ", or a buffer", bench::no_target, how,
          {slab, ours("the same in a device buffer", upload(list))});
}

template <bool EveryStep>
void named_values(const char* what) {
  int multiprocessors = 0;
  cuda_ok(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const race<double> kernels{std::size_t{512} * multiprocessors, 10};
  const named_parameters given;
  int steps = 400;
  const auto by_hand = [&] {
    return kernels.by_hand("a struct by value", iterate_by_hand<EveryStep>, steps, given.by_value);
  };
  const bench::contender trial = by_hand();
  steps = static_cast<int>(steps * 100 / kernels.against(trial).measure(trial.run));
  compare(what, 1.05, kernels.against(by_hand()),
          {kernels.ours(iterate_by_name<EveryStep>, steps, given.list), by_hand()});
}

using matrix = cuda::std::mdspan<const float, cuda::std::dextents<int, 2>>;

__device__ float first_of(const float* x) { return *x; }
__device__ float first_of(matrix x) { return *x.data_handle(); }
__device__ float first_of(cuvarargs::tensor x) { return *static_cast<const float*>(x.data()); }

template <typename Read>
__global__ void one_for_each_block(float* out, const __grid_constant__ cuvarargs::varargs<> given) {
  out[blockIdx.x] = first_of(cuvarargs::varargs_reader{given}.rest<Read>()[blockIdx.x]);
}

// push(list, address, index) pushes argument `index` of an irregular list, or for -1 the usual one.
template <typename Read, typename Push>
void odd_arguments(const std::string& what, double launch_target, const Push& push) {
  constexpr int count = 50176;
  const race<float> kernels{count, 10};
  const device_array<float> data{count + 256};
  fill<<<count / 256 + 1, 256>>>(data.data());
  cuvarargs::list lists[2];
  for (int index = 0; index < count; ++index) {
    push(lists[0], data.data() + index, index), push(lists[1], data.data() + index, -1);
  }
  const auto launch = [&](int which) {
    return [&, which] {
      cuvarargs::launch(one_for_each_block<Read>, {count, 32, 0, kernels.stream()}, kernels.out(),
                        lists[which]);
    };
  };
  const bench::contender regular = kernels.replayed("a regular list", launch(1));
  bench::method how = kernels.against(regular);
  compare("50K " + what + ", kernel", 1.2, how, {kernels.replayed("list", launch(0)), regular});
  how.measure = bench::back_to_back(30);
  compare("50K " + what + ", launch", launch_target, how,
          {{"list", launch(0)}, {"a regular list", launch(1)}});
}

void odd_arguments() {
  using cuda::std::span;
  using cuvarargs::list;
  const auto as_ints = [](float* x) { return span{reinterpret_cast<int*>(x), 1}; };
  odd_arguments<const float*>("pointers, one const", 1.2, [](list& to, float* x, int index) {
    index == 30000 ? to.push(static_cast<const float*>(x)) : to.push(x);
  });
  odd_arguments<matrix>("matrices, one of 1 x 8", 1.2, [](list& to, float* x, int index) {
    to.push(matrix{x, index == 30000 ? 1 : 4, 8});
  });
  odd_arguments<cuvarargs::tensor>("tensors, one of ints", 1.2, [&](list& to, float* x, int index) {
    index == 30000 ? to.push(as_ints(x)) : to.push(span{x, 1});
  });
  odd_arguments<cuvarargs::tensor>(
      "tensors of mixed types", bench::no_target, [&](list& to, float* x, int index) {
        index >= 0 && cuvarargs::detail::mix(1, index) % 3 == 0 ? to.push(as_ints(x))
                                                                : to.push(span{x, 1});
      });
}

}  // namespace

void bench::reading() {
  odd_arguments();
  for (const std::size_t elements : {4 << 20, 4 << 10}) {
    weighted_sum<4>(elements);
    weighted_sum<64>(elements);
    weighted_sum<512>(elements);
  }
  named_values<false>("46 named values, then 100 us of work");
  named_values<true>("46 named values, used throughout 100 us of work");
  polynomial<0>(256);
  polynomial<0>(7000);
  polynomial<1>(256);
}
