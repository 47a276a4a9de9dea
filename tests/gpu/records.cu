#include "support/records.hpp"

#include "gpu/driver_api.hpp"
#include "gpu/fixture.cuh"

using cuvarargs::once;
using cuvarargs::record;
using pricing::model;

namespace {

template <typename Varargs>
__global__ void price(double* out, const __grid_constant__ Varargs arguments) {
  varargs_reader reader{arguments};
  double sum = checksum(reader.next<record<model>>());
  for (const auto& each : reader.rest<record<pricing::wide>>()) sum += each.f0 + each.f127;
  *out = sum;
}
using anywhere = varargs<once<record<model>>, record<pricing::wide>>;
using only_inline = cuvarargs::inline_varargs<16000, once<record<model>>, record<pricing::wide>>;

__global__ void small_lists(float* out) {
  const auto mixed = cuvarargs::make_list('a', out, 1.5F, 2, 2.5F, 3);
  varargs_reader reader{mixed};
  reader.skip();
  float* target = reader.next<float*>();
  reader.for_each<float, int>(
      [&](float weight, int x) { *target += weight * static_cast<float>(x); });
  const auto uniform = cuvarargs::make_list(1.0F, 2.0F, 3.0F, 4.0F, 5.0F);
  varargs_reader{uniform}.for_each<float>([&](float value) { *target += value; });
}

}  // namespace

TEST_CASE("R4: a kernel reads records in every placement") {
  const device_array<double> out{1};
  pricing::wide wide{};
  wide.f0 = 100, wide.f127 = 1000;
  list values;
  values.push(example_model(), wide, wide);
  const auto run = [&](auto kernel, const auto& source) {
    cuda_ok(cudaMemset(out.data(), 0, sizeof(double)));
    return cuvarargs::launch(kernel, {1, 1}, out.data(), source), out[0];
  };
  CHECK(run(price<only_inline>, values) == 2279);
  CHECK(run(price<anywhere>, list{}.push(example_model())) == 79);
  CHECK(run(price<anywhere>, values) == 2279);
  CHECK(run(price<anywhere>, upload(values, tables)) == 2279);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0: pricing::model: expected field 0 to be is_on",
                run(price<anywhere>, wide));

  const owned_stream stream;
  cuvarargs::live_list live{values, stream};
  const owned_executable graph = instantiate(capture(
      stream, [&] { cuvarargs::launch(price<anywhere>, {1, 1, 0, stream}, out.data(), live); }));
  live.set("start", 2.0, stream);
  cuda_ok(cudaGraphLaunch(graph.get(), stream));
  CHECK(out[0] == 2280);
}

TEST_CASE(
    "NVRTC reads a record through a twin of the host's struct, and a driver's kernel is checked") {
  const device_array<double> out{1};
  const std::string cubin = compile_with_nvrtc(R"(
    #include <cuvarargs/reader.cuh>
    struct curve { float shift; cuda::std::span<const double> rates; };
    CUVARARGS_FIELDS(curve, shift, rates);
    using namespace cuvarargs;
    __global__ void k(double* out, const __grid_constant__ varargs<once<record<curve>>, int> given) {
      const auto& found = varargs_reader{given}.next<record<curve>>();
      *out = found.shift + found.rates[1];
    })",
                                               gpu_architecture());
  CUmodule module = nullptr;
  cuvarargs_kernel kernel{sizeof kernel, nullptr, nullptr, nullptr, nullptr, nullptr};
  REQUIRE(DRIVER(cuModuleLoadData)(&module, cubin.data()) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuModuleEnumerateFunctions)(&kernel.function, 1, module) == CUDA_SUCCESS);
  cuvarargs::detail::check(cuvarargs_warm_up(&kernel, 0, 0));
  const auto launch = [&](const auto&... values) {
    cuvarargs::launch(kernel.function, {1, 1}, out.data(), values...);
  };
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1: expected int, found double",
                launch(pricing::curve{}, 1.0));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0: pricing::curve: expected field 0 to be shift",
                launch(pricing::wide{}));
  launch(pricing::curve{4, {5, 6}}, 1);
  CHECK(out[0] == 10);
  DRIVER(cuModuleUnload)(module);
}

TEST_CASE("a kernel reads lists that it made") {
  const device_array<float> out{1};
  small_lists<<<1, 1>>>(out.data());
  CHECK(out[0] == 25.5F);
}
