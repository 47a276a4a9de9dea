// Launches and calls that must be refused before anything is queued, beside their right twins.
#include <cuda_bf16.h>

#include "simulated/fixture.hpp"

using cuda::std::span;
using cuvarargs::list;
using simulated::define_kernel;

namespace app {
struct point {
  float x, y;
};
struct size {
  float x, y;
};
template <typename T>
struct box {
  T value;
};
struct bfloat {
  unsigned short bits;
};
}  // namespace app

template <>
struct cuvarargs::identity<app::bfloat> {
  using alias = __nv_bfloat16;
};

namespace {

float seen = 0;
float data[4] = {1, 2, 3, 4};

void blend(const cuvarargs::basic_varargs<256, float, const float*> terms) {
  for (auto [weight, x] : cuvarargs::varargs_reader{terms}.rest<float, const float*>())
    seen += weight * *x;
}
void quads(const cuvarargs::basic_varargs<256, span<const float, 4>> /*arguments*/) {}
void dependent(float first, float second, float (* /*rows*/)[4]) { seen = first + second; }
void large(const cuvarargs::varargs<> /*arguments*/) {}
void scale(float* x, int index, float factor) { seen = x[index] * factor; }
void shapes(app::point /*point*/, const app::box<int>* /*box*/, app::bfloat /*number*/,
            span<const float> values) {
  seen = values.back();
}
void offset_sum(const float* first, const small_varargs rest) {
  seen = *first + cuvarargs::varargs_reader{rest}.next<float>();
}

void trap(const small_varargs arguments) {
  const auto* mailbox = reinterpret_cast<const cuvarargs_mailbox*>(arguments.envelope.mailbox);
  *reinterpret_cast<cuvarargs_fault*>(mailbox->record) = {
      CUVARARGS_TYPE_MISMATCH, 3, cuvarargs::type_of<float>, cuvarargs::type_of<double>, {}};
  simulated::trap();
}

float result() {
  cuvarargs::synchronize();
  return std::exchange(seen, 0);
}

}  // namespace

TEST_CASE_FIXTURE(fresh_devices, "a declared group is checked on the host") {
  define_kernel(blend, "blend");
  list terms;
  for (int term = 0; term < 50; ++term) terms.push(0.5F, data + 1);
  list wrong = terms;
  wrong.push(0.5, data + 0);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 100: expected float, found double",
                cuvarargs::launch(blend, {1, 1}, wrong));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 100",
                cuvarargs::launch(blend, {1, 1}, cuvarargs::upload(wrong)));
  CHECK_REFUSED(INCOMPLETE_GROUP, "groups of 2", cuvarargs::launch(blend, {1, 1}, 1.0F));
  CHECK_REFUSED(CUDA_ERROR, "blend with grid (1, 1, 1), block (2000, 1, 1)",
                cuvarargs::launch(blend, {1, 2000}, terms));
  CHECK_REFUSED(CUDA_ERROR, "block (4294967295, 1, 1)",
                cuvarargs::launch(blend, {1, (1L << 32) + 1}, terms));
  CHECK(result() == 0);
  cuvarargs::launch(blend, {1, 1});
  cuvarargs::launch(blend, {1, 1}, cuvarargs::upload(terms));
  CHECK(result() == 50);

  define_kernel(quads, "quads");
  CHECK_REFUSED(EXTENT_MISMATCH, "argument 1",
                cuvarargs::launch(quads, {1, 1}, data, span{data, 3}));
  cuvarargs::launch(quads, {1, 1}, data);
}

TEST_CASE_FIXTURE(fresh_devices, "each way of failing to start says what to do") {
  define_kernel(large, "large", 3584);
  CHECK_REFUSED(NOT_GRID_CONSTANT, "declare the last parameter of large `const __grid_constant__`",
                cuvarargs::launch(large, {1, 1}));
  const auto launch_with = [&](cudaError_t error) {
    simulated::settings failing;
    failing.runtime_error = error;
    simulated::configure(failing);
    cuvarargs::launch(verify, {1, 1}, &counts, 0);
  };
  CHECK_REFUSED(NO_DRIVER, "install one", launch_with(cudaErrorInsufficientDriver));
  CHECK_REFUSED(NO_GPU, "CUDA_VISIBLE_DEVICES", launch_with(cudaErrorNoDevice));
  CHECK_REFUSED(CUDA_ERROR, "__global__", launch_with(cudaErrorInvalidDeviceFunction));
  CHECK_STATUS(WRONG_ARCHITECTURE,
               "which is sm_86; it was launched from a file built for sm_90, sm_100",
               cuvarargs_explain_runtime_error(cudaErrorNoKernelImageForDevice, "", "900,1000"));

  alignas(16) cuvarargs_header later{CUVARARGS_MAGIC, 3, 0, 64, 64, 0, 0, 0, 0, 0, 64, 0, 0, 0, {}};
  CHECK_STATUS(VERSION_MISMATCH, "format version 3", cuvarargs_check_pointers({&later, 64}));
  later.version = 2;
  later.entry_count = 1;
  CHECK_STATUS(BAD_BYTES, "not a serialized list", cuvarargs_check_pointers({&later, 64}));
}

TEST_CASE_FIXTURE(fresh_devices,
                  "a kernel's fault comes back from synchronize, and outlasts a reset") {
  define_kernel(trap, "trap");
  cuvarargs::launch(trap, {1, 1});
  CHECK_FALSE(cuvarargs::last_fault());
  CHECK_REFUSED(TYPE_MISMATCH, "argument 3: expected float, found double",
                cuvarargs::synchronize());
  CUstream on_first = stream;
  cudaSetDevice(1);
  // E5: each device speaks of itself.
  cuvarargs::launch(verify, {1, 1}, &counts, hash_of(list{}));
  CHECK_FALSE(cuvarargs::last_fault());
  cuvarargs::synchronize();
  CHECK_STATUS(CUDA_ERROR, "launch failed",
               cuvarargs_explain_runtime_error(cudaErrorLaunchFailure, "launch failed", nullptr));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 3", cuvarargs::synchronize(on_first));
  cuvarargs::launch(trap, {1, 1});
  CHECK_REFUSED(TYPE_MISMATCH, "argument 3", cuvarargs::synchronize());
  cudaSetDevice(0);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 3", cuvarargs::synchronize());
  simulated::reset();
  cuvarargs_fault fault{};
  CHECK(cuvarargs_last_fault(&fault) == CUVARARGS_TYPE_MISMATCH);
  CHECK(fault.index == 3);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "the pointer check refuses host memory, whatever address CUDA gives it") {
  auto* device = static_cast<float*>(simulated::allocate(16));
  const auto check = [&](const auto& argument) {
    cuvarargs::check_pointers(list{}.push(device, argument));
  };
  check(static_cast<float*>(nullptr));
  check(span{device, 4});
  check(device + 4);  // E6
  check(data);
  check(cuvarargs::strided<float, 1>{device + 3, {4}, {-4}});
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 1: this float* reaches", check(data + 0));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "span<float>", check(span{device, 5}));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 1", check(std::vector{device, data + 0}));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 1", check(std::vector<span<float>>{{data, 1}}));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE,
                "argument 1.2:", check(cuvarargs::nested(list{}.push(1, 2, data + 0))));
}

TEST_CASE_FIXTURE(fresh_devices, "call checks the count and the types of a C++ kernel") {
  define_kernel(scale, "_Z5scalePfif");
  const auto call = [](const auto&... arguments) { cuvarargs::call(scale, {1, 1}, arguments...); };
  float* x = data;
  CHECK(refusal_of([&] { call(x, 1, 2.0); }).message ==
        "argument 2 of scale(float*, int, float): expected float, found double");
  CHECK_REFUSED(TYPE_MISMATCH, "expected float, found int", call(x, 1, 2));
  CHECK_REFUSED(TYPE_MISMATCH, "expected float*, found double*",
                call(static_cast<double*>(nullptr), 1, 2.0F));
  CHECK_REFUSED(TYPE_MISMATCH, "found const float*", call(static_cast<const float*>(x), 1, 2.0F));
  CHECK_REFUSED(TYPE_MISMATCH, "cannot take this span<const float>", call(data, 1, 2.0F));
  CHECK_REFUSED(COUNT_MISMATCH, "expected 3 arguments, found 2", call(x, 1));
  CHECK_REFUSED(COUNT_MISMATCH, "expected 3 arguments, found 4", call(x, 1, 2.0F, 3));
  CHECK_REFUSED(SIZE_MISMATCH, "expected 4 bytes, found 8", call(x, 1, cuvarargs::opaque(2.0)));
  CHECK(result() == 0);
  call(list{}.push(span{data}, 1, 2.0F));
  CHECK(result() == 4);
  call(static_cast<void*>(x), 2, cuvarargs::opaque(2.0F));
  CHECK(result() == 6);
}

TEST_CASE_FIXTURE(fresh_devices, "call tells classes apart, and follows aliases") {
  define_kernel(shapes,
                "_Z6shapesN3app5pointEPKNS_3boxIiEENS_6bfloatEN4cuda3std3__"
                "44spanIKfLm18446744073709551615EEE");
  const auto call = [](auto point, auto* box, auto values) {
    cuvarargs::call(shapes, {1, 1}, point, box, app::bfloat{}, values);
  };
  app::box<int>* ints = nullptr;
  app::box<float>* floats = nullptr;
  CHECK_REFUSED(TYPE_MISMATCH, "expected app::point, found app::size",
                call(app::size{}, ints, span{data}));
  CHECK_REFUSED(TYPE_MISMATCH, "expected app::point, found double", call(1.0, ints, span{data}));
  CHECK_REFUSED(TYPE_MISMATCH, "found app::box<float>*", call(app::point{}, floats, span{data}));
  CHECK_REFUSED(TYPE_MISMATCH, "expected span<const float>, found span<int>",
                call(app::point{}, ints, span<int>{}));
  call(app::point{}, ints, span{data});
  CHECK(result() == 4);
}

TEST_CASE_FIXTURE(fresh_devices, "call takes a template's dependent types by size") {
  // template <typename T> void k(typename acc<T>::type, typename T::value, float (*)[4]), for foo
  CUfunction kernel = define_kernel(dependent, "_Z1kI3fooEvN3accIT_E4typeENS2_5valueEPA4_f");
  CHECK_REFUSED(TYPE_MISMATCH, "argument 2", cuvarargs::call(kernel, {1, 1}, 1.0F, 2.0F, 3.0));
  CHECK_REFUSED(SIZE_MISMATCH, "argument 1", cuvarargs::call(kernel, {1, 1}, 1.0F, 2.0, &data));
  cuvarargs::call(kernel, {1, 1}, 1.0F, 2.0F, &data);
  CHECK(result() == 3);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "an extern C kernel is checked by size, or by a stated signature") {
  CUfunction function = define_kernel(scale, "scale");
  const auto call = [&](const char* signature, auto... rest) {
    cuvarargs::call({reinterpret_cast<CUkernel>(function), signature}, {1, 1}, data + 0, 1,
                    rest...);
  };
  CHECK_REFUSED(SIZE_MISMATCH, "argument 2 of scale: expected 4 bytes, found 8",
                call(nullptr, 2.0));
  CHECK_REFUSED(COUNT_MISMATCH, "expected 3 arguments, found 2", call(nullptr));
  CHECK_REFUSED(TYPE_MISMATCH, "expected float, found int", call("float*, int, float", 2));
  CHECK_REFUSED(SIZE_MISMATCH, "expected 4 bytes", call("float*, int, double", 2.0));
  CHECK_REFUSED(COUNT_MISMATCH, "the stated signature has 2", call("float*, int"));
  call("float* __restrict__, int32_t, const float", 2.0F);
  call(nullptr, 3.0F);
  CHECK(result() == 6);

  // The module is reloaded, and the handle and the name come back with other parameters.
  const auto reload = [](std::vector<std::pair<std::size_t, std::size_t>> places) {
    define_kernel(reinterpret_cast<const void*>(scale), {"scale", std::move(places), {}});
  };
  reload({{0, 8}, {8, 4}, {16, 8}});
  CHECK_REFUSED(SIZE_MISMATCH, "expected 8 bytes, found 4", call(nullptr, 3.0F));
  reload({{0, 8}, {8, 4}, {12, 4}, {16, 4}});
  CHECK_REFUSED(COUNT_MISMATCH, "expected 4 arguments, found 3", call(nullptr, 3.0F));
  reload({{0, 8}, {8, 4}});
  CHECK_REFUSED(COUNT_MISMATCH, "argument 2 of scale: it has only 2 parameters",
                call(nullptr, 3.0F, 1));
}

TEST_CASE_FIXTURE(fresh_devices, "a launch from C checks the ordinary parameters too") {
  cuvarargs_kernel kernel{
      sizeof kernel,
      define_kernel(offset_sum, "_Z10offset_sumPKfN9cuvarargs13basic_varargsILm256EJEEE"),
      nullptr,
      nullptr,
      nullptr,
      nullptr};
  const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  const auto launch = [&](const list& parameters) {
    list rest;
    const cuvarargs_arguments arguments{sizeof arguments,
                                        cuvarargs::detail::bytes_of(parameters),
                                        cuvarargs::detail::bytes_of(rest.push(0.5F)),
                                        nullptr,
                                        nullptr,
                                        nullptr};
    return cuvarargs_launch(&kernel, &config, &arguments);
  };
  CHECK_STATUS(TYPE_MISMATCH, "expected const float*, found int64_t", launch(list{}.push(1L)));
  CHECK_STATUS(COUNT_MISMATCH, "expected 1 arguments before the list, found 0", launch(list{}));
  CHECK(launch(list{}.push(data + 1)) == CUVARARGS_OK);
  CHECK(result() == 2.5F);
  kernel.function = define_kernel(scale, "_Z5scalePfif");
  CHECK_STATUS(TYPE_MISMATCH, "launch it with cuvarargs_call", launch(list{}.push(data + 0, 1)));
  kernel.function = define_kernel(scale, "scale");
  CHECK_STATUS(SIZE_MISMATCH, "is no cuvarargs::varargs", launch(list{}.push(data + 0, 1)));
  kernel.function = nullptr;
  CHECK_STATUS(INVALID_ARGUMENT, "set one of", launch(list{}));
}

TEST_CASE_FIXTURE(fresh_devices, "a green context's stream serves its own device alone") {
  cudaSetDevice(1);
  CUstream foreign = simulated::create_green_stream();
  cudaSetDevice(0);
  stream = simulated::create_green_stream();
  const cuvarargs::list values = list_of(1000, 1);
  const cuvarargs::resident kept = cuvarargs::upload(values, stream);
  launch(values);
  launch(values, kept);

  stream = foreign;
  const cuda::std::span<char> memory(static_cast<char*>(simulated::allocate(2000)), 2000);
  CHECK_REFUSED(WRONG_CONTEXT, "the stream belongs", launch(values));
  CHECK_REFUSED(WRONG_CONTEXT, "the stream belongs", kept.ref(foreign));
  CHECK_REFUSED(WRONG_CONTEXT, "the stream belongs", cuvarargs::upload(values, memory, foreign));
  simulated::finish();
  CHECK(counts.right == 2);
}

TEST_CASE_FIXTURE(fresh_devices, "an integer that an ordinary parameter cannot hold is refused") {
  const auto narrow =
      +[](int value, const small_varargs /*rest*/) { seen = static_cast<float>(value); };
  define_kernel(narrow, "narrow");
  CHECK_REFUSED(INVALID_ARGUMENT, "argument 0: its value does not fit",
                cuvarargs::launch(narrow, {1, 1}, 1L << 40));
  cuvarargs::launch(narrow, {1, 1}, -7L);
  CHECK(result() == -7);
}

TEST_CASE_FIXTURE(fresh_devices, "an option struct may be shorter or longer than this release's") {
  struct {
    cuvarargs_config known{sizeof known + 8, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
    std::size_t later = 0;
  } config;
  const cuvarargs_kernel kernel{16,
                                define_kernel(offset_sum, "offset_sum"),
                                reinterpret_cast<CUkernel>(1),
                                "not read",
                                nullptr,
                                nullptr};
  list parameters;
  list rest;
  const cuvarargs_arguments arguments{offsetof(cuvarargs_arguments, resident),
                                      cuvarargs::detail::bytes_of(parameters.push(data + 1)),
                                      cuvarargs::detail::bytes_of(rest.push(0.5F)),
                                      reinterpret_cast<cuvarargs_resident*>(1),
                                      nullptr,
                                      nullptr};
  CHECK(cuvarargs_launch(&kernel, &config.known, &arguments) == CUVARARGS_OK);
  CHECK(result() == 2.5F);
  config.later = 1;
  CHECK_STATUS(VERSION_MISMATCH, "`config` sets a field past",
               cuvarargs_launch(&kernel, &config.known, &arguments));

  cuvarargs_memory usage[2] = {{16, 7, 7, 7, 7}, {7, 7, 7, 7, 7}};
  CHECK(cuvarargs_memory_usage(usage) == CUVARARGS_OK);
  CHECK((usage[0].struct_size == 16 && usage[0].device_in_use == 0 && usage[0].device_cached == 7));
  usage[0].struct_size = sizeof usage[0] + 8;
  CHECK(cuvarargs_memory_usage(usage) == CUVARARGS_OK);
  CHECK((usage[1].struct_size == 0 && usage[1].device_in_use == 7));
}
