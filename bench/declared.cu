// Each way of reading a list, declared and not, against a struct.
#include "kernels/blend.cuh"
#include "kernels/named.cuh"
#include "kernels/ten_fields.cuh"
#include "table.cuh"

using bench::compare;
using cuvarargs::once;

#define VALUES TEN_FIELDS(a), TEN_FIELDS(b), TEN_FIELDS(c), TEN_FIELDS(d), e0, e1, e2, e3, e4, e5
#define OF_MARKET(field) given.field,

struct market {
  double VALUES;
  cuda::std::span<const double> drift, volatility, fee, dividend;
};
CUVARARGS_FIELDS(market, VALUES, drift, volatility, fee, dividend);

namespace {

constexpr const char* a_struct = "a struct by value";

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
void record_values(const grid_size& size) {
  using declared = once<cuvarargs::record<market>>;
  const int steps = EveryStep ? 20 : 0;
  const race<double> kernels{size.threads, size.launches()};
  const device_array<double> table{std::vector<double>(256, 0.25)};
  market given{};
  given.c3 = 1e-20, given.e4 = 0.125, given.e5 = 0.25;  // so that no thread overflows
  given.drift = given.volatility = given.fee = given.dividend = table.span();
  const bench::contender by_hand =
      kernels.by_hand(a_struct, price_by_hand<EveryStep>, steps, given);
  bench::method how = kernels.against(by_hand);
  const std::string what = std::string{"a record of 50 fields, "} +
                           (EveryStep ? "in a loop, " : "read once, ") + size.name;
  const auto only_inline = price_by_record<EveryStep, cuvarargs::inline_varargs<2048, declared>>;
  compare(what + ", inline_varargs", 1.05, how, {kernels.ours(only_inline, steps, given), by_hand});
  compare(what + ", varargs", 1.05, how,
          {kernels.ours(price_by_record<EveryStep, cuvarargs::varargs<declared>>, steps, given),
           by_hand});
  if (EveryStep || size.threads != 4096) return;
  how.measure = bench::back_to_back(300);
  how.rounds = 101;
  compare("push a record of 50 fields and launch", 1.10, how,
          {{"launch",
            [&] { cuvarargs::launch(only_inline, kernels.where(), kernels.out(), steps, given); }},
           {"<<<>>> with a struct", [&] {
              price_by_hand<EveryStep>
                  <<<kernels.blocks(), 256, 0, kernels.stream()>>>(kernels.out(), steps, given);
            }}});
}

template <int Arrays>
void biased_sum(const grid_size& size) {
  const race<float> kernels{size.threads, size.launches()};
  const weighted_arrays<terms<Arrays>> given{Arrays, size.threads};
  const device_array<terms<Arrays>> table{std::vector{given.by_value}};
  const bench::contender by_value =
      kernels.by_hand(a_struct, blend_by_hand<Arrays>, given.by_value);
  const bench::contender from_table =
      kernels.by_hand("a table in device memory", blend_from_table<Arrays>, table.data());
  const bench::method how = kernels.against(by_value);
  cuvarargs::list biased;
  biased.push(0.0).append(given.list);
  const std::string what = "sum of " + std::to_string(Arrays) + " x " + size.name + ", ";
  const auto compare_both = [&](const char* name, auto way) {
    constexpr read_by reads = decltype(way)::value;
    using anywhere = cuvarargs::varargs<once<double>, float, const float*>;
    using only_inline = biased_terms < Arrays<256 ? sizeof(anywhere) : 6400>;
    compare(what + name + ", once and inline_varargs", 1.10, how,
            {kernels.ours(blend_after_bias<reads, only_inline>, biased), by_value});
    compare(what + name + ", once and varargs", 1.25, how,
            {kernels.ours(blend_after_bias<reads, anywhere>, biased), by_value, from_table});
  };
  compare_both("rest", std::integral_constant<read_by, read_by::rest>{});
  compare_both("for_each", std::integral_constant<read_by, read_by::for_each>{});
  compare_both("next", std::integral_constant<read_by, read_by::next>{});
  compare(what + "next, undeclared", 2.5, how,
          {kernels.ours(blend_after_bias<read_by::next, cuvarargs::varargs<>>, biased), by_value});
}

void names(const grid_size& size) {
  const race<double> kernels{size.threads, size.launches()};
  const named_parameters given;
  const bench::contender read_once =
      kernels.by_hand(a_struct, iterate_by_hand<false>, 0, given.by_value);
  compare("46 names, undeclared, " + size.name, 2.0, kernels.against(read_once),
          {kernels.ours(iterate_by_name<false>, 0, given.list), read_once});
  const bench::contender looped =
      kernels.by_hand(a_struct, descend<parameters>, 200, given.by_value);
  compare("2 names in each of 200 turns, " + size.name, bench::no_target, kernels.against(looped),
          {kernels.ours(descend<large_varargs<>>, 200, given.list), looped});
}

void mixed_columns(const grid_size& size) {
  const race<hash> kernels{size.threads, size.launches()};
  const mixed_table given{32, size.threads};
  const bench::contender by_hand =
      kernels.by_hand("a switch over a struct", hash_by_switch<column_table>, given.by_value);
  const auto hash_with = [&](const std::string& way, auto kernel) {
    compare("hash of 32 x " + size.name + ", " + way, 1.10, kernels.against(by_hand),
            {kernels.ours(kernel, given.list), by_hand});
  };
  hash_with("visit_each, varargs", hash_by_visit<cuvarargs::varargs<>>);
  hash_with("visit_each, inline_varargs", hash_by_visit<cuvarargs::inline_varargs<2048>>);
  hash_with("tensor, varargs", hash_by_tensor<cuvarargs::varargs<cuvarargs::tensor>>);
  hash_with("tensor, inline_varargs",
            hash_by_tensor<cuvarargs::inline_varargs<2048, cuvarargs::tensor>>);
}

template <typename... Values>
__device__ float largest_of_pack(Values... values) {
  float most = -1e38F;
  ((most = fmaxf(most, static_cast<float>(values))), ...);
  return most;
}

__device__ float largest_of_list(cuvarargs::varargs_reader values) {
  float most = -1e38F;
  values.visit_each([&](auto value) { most = fmaxf(most, static_cast<float>(value)); });
  return most;
}

template <bool MakesList>
__global__ void largest(float* out, const float* x) {
  const auto largest_of = [](auto... values) {
    return MakesList ? largest_of_list(cuvarargs::make_list(values...))
                     : largest_of_pack(values...);
  };
  const float own = x[element_index()];
  out[element_index()] =
      largest_of(own, threadIdx.x % 2, 0.25, static_cast<short>(own * 3), own * own);
}

void device_function(const grid_size& size) {
  const race<float> kernels{size.threads, size.launches()};
  const weighted_arrays<terms<1>> given{1, size.threads};
  const bench::contender pack =
      kernels.by_hand("a template pack", largest<false>, given.data.data());
  compare("make_list and a __device__ function, " + size.name, 1.10, kernels.against(pack),
          {kernels.by_hand("make_list", largest<true>, given.data.data()), pack});
}

}  // namespace

void bench::declared() {
  for (const grid_size& size : grid_sizes) {
    record_values<false>(size);
    record_values<true>(size);
    biased_sum<4>(size);
    biased_sum<64>(size);
    biased_sum<512>(size);
    names(size);
    mixed_columns(size);
    device_function(size);
  }
}
