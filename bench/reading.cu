// The device's cost of reading a list. Each kernel is replayed from a graph, so the host's is left
// out.
#include <numeric>

#include "harness.hpp"
#include "reference_kernels.cuh"
#include "support/gpu.cuh"

using bench::compare;

namespace {

// Times kernels that must all write what the reference wrote.
template <typename T>
class race {
 public:
  race(std::size_t elements, int launches)
      : out_(elements), elements_(elements), launches_(launches) {}

  T* out() const { return out_.data(); }
  cudaStream_t stream() const { return stream_; }
  unsigned blocks() const { return static_cast<unsigned>(elements_ / 256); }
  cuvarargs::config where() const { return {blocks(), 256, 0, stream_}; }

  bench::contender replayed(const char* name, const bench::action& launch) const {
    const std::shared_ptr<CUgraphExec_st> graph = instantiate(capture(stream_, [&] {
      for (int each = 0; each < launches_; ++each) launch();
    }));
    return {name, [this, graph] { cuda_ok(cudaGraphLaunch(graph.get(), stream_)); }};
  }

  bench::method against(const bench::contender& reference) const {
    const auto result_of = [this](const bench::action& run) {
      cuda_ok(cudaMemsetAsync(out(), 0xFF, elements_ * sizeof(T), stream_));
      run();
      return out_.read();
    };
    return {bench::back_to_back(2, launches_),
            [result_of, expected = result_of(reference.run)](const bench::action& run) {
              return result_of(run) == expected;
            },
            11};
  }

 private:
  owned_stream stream_;
  device_array<T> out_;
  std::size_t elements_;
  int launches_;
};

__global__ void fill(float* values) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  values[index] = static_cast<float>(cuvarargs::detail::mix(1, index) % 1000) / 1000;
}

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
  const device_array<float> data{Arrays * elements};
  fill<<<Arrays * kernels.blocks(), 256>>>(data.data());
  terms<Arrays> by_value{Arrays, {}, {}};
  cuvarargs::list list;
  for (int term = 0; term < Arrays; ++term) {
    list.push(by_value.weights[term] = 0.5F + static_cast<float>(term),
              by_value.arrays[term] = data.data() + term * elements);
  }
  const device_array<terms<Arrays>> table{std::vector{by_value}};

  const auto ours = [&](auto kernel) {
    return kernels.replayed(
        "list", [&] { cuvarargs::launch(kernel, kernels.where(), kernels.out(), list); });
  };
  const bench::contender from_struct = kernels.replayed("a struct by value", [&] {
    blend_by_hand<<<kernels.blocks(), 256, 0, kernels.stream()>>>(kernels.out(), by_value);
  });
  const bench::contender from_table = kernels.replayed("a table in device memory", [&] {
    blend_from_table<<<kernels.blocks(), 256, 0, kernels.stream()>>>(kernels.out(), table.data());
  });
  const bench::method how = kernels.against(from_struct);
  const std::string what = "sum of " + std::to_string(Arrays) + (large ? " x 4M, " : " x 4K, ");
  constexpr std::size_t full =
      Arrays > 256 ? sizeof(large_varargs<>) : sizeof(cuvarargs::varargs<>);
  const std::string parameter = Arrays > 256 ? "basic_varargs<32240>" : "varargs<>";
  cuvarargs::list biased;
  biased.push(0.0).append(list);
  for (const auto& [name, kernel] :
       {std::pair{"rest", &blend_after_bias<read_by::rest, biased_terms<full>>},
        {"for_each", &blend_after_bias<read_by::for_each, biased_terms<full>>},
        {"next", &blend_after_bias<read_by::next, biased_terms<full>>}}) {
    const auto launch = [&, kernel = kernel] {
      cuvarargs::launch(kernel, kernels.where(), kernels.out(), biased);
    };
    compare(what + name + ", once and inline_varargs", 1.10, how,
            {kernels.replayed("list", launch), from_struct});
  }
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
        cuvarargs::launch(blend_from_slab, kernels.where(), kernels.out(), source);
      });
    };
    compare(
        what + "slab or a buffer", bench::no_target, how,
        {kept("slab", upload_to_slab(list)), kept("the same in a device buffer", upload(list))});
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

template <int Skew>
__global__ void polynomial_with_for_each(
    float* out, const __grid_constant__ cuvarargs::basic_varargs<96, float> given) {
  const float x = static_cast<float>(threadIdx.x) / 512;
  cuvarargs::varargs_reader reader{given, bench_slab};
  for (int term = 0; term < static_cast<int>(threadIdx.x) % 32 * Skew; ++term) reader.next<float>();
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
  if (Skew == 0) compare(what, 1.10, how, {slab, constant});
  compare(what + ", or a buffer", bench::no_target, how,
          {slab, ours("the same in a device buffer", upload(list))});
}

#define TEN_NAMES(stem) \
  stem "0", stem "1", stem "2", stem "3", stem "4", stem "5", stem "6", stem "7", stem "8", stem "9"
#define NAMES                                                                                   \
  TEN_NAMES("rate"), TEN_NAMES("spread"), TEN_NAMES("volatility"), TEN_NAMES("mean_reversion"), \
      "spot", "strike", "barrier", "dividend", "maturity", "correlation"

struct parameters {
  double values[46];
};

__device__ double horner(const parameters& given, double x) {
  double sum = 0;
  for (const double value : given.values) sum = sum * x + value;
  return sum;
}

// The work uses the values once, or in every step. Then a struct's are constant operands, while
// those of any table take registers.
template <bool EveryStep>
__device__ void iterate(double* out, const parameters& given, int steps) {
  const double start = horner(given, element_index() * 1e-6);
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

template <bool EveryStep>
__global__ void iterate_by_name(double* out, int steps,
                                const __grid_constant__ large_varargs<> given) {
  const cuvarargs::varargs_reader reader{given};
  const auto get_all = [&](const auto&... names) {
    return parameters{{reader.get<double>(names)...}};
  };
  iterate<EveryStep>(out, get_all(NAMES), steps);
}

template <bool EveryStep>
void named_values(const char* what) {
  int multiprocessors = 0;
  cuda_ok(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const race<double> kernels{std::size_t{512} * multiprocessors, 10};
  parameters by_value{};
  cuvarargs::list list;
  for (const char* name : {NAMES}) {
    const std::size_t index = list.size();
    list.push(
        cuvarargs::named(name, by_value.values[index] = 0.005 * static_cast<double>(index + 1)));
  }
  int steps = 400;
  const auto by_hand = [&] {
    return kernels.replayed("a struct by value", [&] {
      iterate_by_hand<EveryStep>
          <<<kernels.blocks(), 256, 0, kernels.stream()>>>(kernels.out(), steps, by_value);
    });
  };
  const bench::contender trial = by_hand();
  steps = static_cast<int>(steps * 100 / kernels.against(trial).measure(trial.run));
  compare(what, 1.05, kernels.against(by_hand()),
          {kernels.replayed("get",
                            [&] {
                              cuvarargs::launch(iterate_by_name<EveryStep>, kernels.where(),
                                                kernels.out(), steps, list);
                            }),
           by_hand()});
}

}  // namespace

#define TEN_FIELDS(stem) \
  stem##0, stem##1, stem##2, stem##3, stem##4, stem##5, stem##6, stem##7, stem##8, stem##9
#define VALUES TEN_FIELDS(a), TEN_FIELDS(b), TEN_FIELDS(c), TEN_FIELDS(d), e0, e1, e2, e3, e4, e5
#define OF_MARKET(field) given.field,

struct market {
  double VALUES;
  cuda::std::span<const double> drift, volatility, fee, dividend;
};
CUVARARGS_FIELDS(market, VALUES, drift, volatility, fee, dividend);

namespace {

template <bool EveryStep, typename Market>
__device__ void price(double* out, const Market& given, int steps) {
  iterate<EveryStep>(out, {{CUVARARGS_EACH(OF_MARKET, VALUES)}}, steps);
  const unsigned at = threadIdx.x;
  out[element_index()] +=
      given.drift[at] + given.volatility[at] + given.fee[at] + given.dividend[at];
}

template <bool EveryStep>
__global__ void price_by_hand(double* out, int steps, const __grid_constant__ market given) {
  price<EveryStep>(out, given, steps);
}

template <bool EveryStep, typename Varargs>
__global__ void price_by_record(double* out, int steps, const __grid_constant__ Varargs given) {
  price<EveryStep>(out, cuvarargs::varargs_reader{given}.next<cuvarargs::record<market>>(), steps);
}

template <bool EveryStep>
void record_values(std::size_t threads, const std::string& size) {
  using declared = cuvarargs::once<cuvarargs::record<market>>;
  const int steps = EveryStep ? 20 : 0;
  const race<double> kernels{threads, threads > 1 << 20 ? 2 : 100};
  const device_array<double> table{std::vector<double>(256, 0.25)};
  market given{};
  given.c3 = 1e-20, given.e4 = 0.125, given.e5 = 0.25;  // so that no thread overflows
  given.drift = given.volatility = given.fee = given.dividend = table.span();
  const auto by_hand = [&] {
    price_by_hand<EveryStep>
        <<<kernels.blocks(), 256, 0, kernels.stream()>>>(kernels.out(), steps, given);
  };
  const bench::contender from_struct = kernels.replayed("a struct by value", by_hand);
  bench::method how = kernels.against(from_struct);
  const std::string what =
      std::string{"a record of 50 fields, "} + (EveryStep ? "in a loop, " : "read once, ") + size;
  const auto launch = [&](auto kernel) {
    return [&, kernel] { cuvarargs::launch(kernel, kernels.where(), kernels.out(), steps, given); };
  };
  const auto inline_launch =
      launch(price_by_record<EveryStep, cuvarargs::inline_varargs<2048, declared>>);
  compare(what + ", inline_varargs", 1.05, how,
          {kernels.replayed("record", inline_launch), from_struct});
  compare(
      what + ", varargs", 1.05, how,
      {kernels.replayed("record", launch(price_by_record<EveryStep, cuvarargs::varargs<declared>>)),
       from_struct});
  if (EveryStep || threads != 4096) return;
  how.measure = bench::back_to_back(300);
  compare("push a record of 50 fields and launch", 1.10, how,
          {{"launch", inline_launch}, {"<<<>>> with a struct", by_hand}});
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
  for (const auto& [threads, size] :
       {std::pair{4 << 10, "4K"}, {64 << 10, "64K"}, {4 << 20, "4M"}}) {
    record_values<false>(threads, size);
    record_values<true>(threads, size);
  }
  polynomial<0>(256);
  polynomial<0>(7000);
  polynomial<1>(256);
}
