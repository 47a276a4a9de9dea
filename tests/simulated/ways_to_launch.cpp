// Prototypes, stream wrappers, as_parameter and try_launch.
#include <array>
#include <cuda/stream_ref>
#include <future>

#include "simulated/fixture.hpp"
#include "support/dlpack.hpp"

using cuda::std::span;
using cuvarargs::list;
using cuvarargs::varargs_reader;
using simulated::define_kernel;

template <int N>
struct tile {
  float values[N];
};

namespace {

float data[4] = {1, 2, 3, 4};
std::vector<float> seen;

std::vector<float> results() {
  simulated::finish();
  return std::exchange(seen, {});
}

void scale(const float* x, long n, float by) { seen.push_back(x[n] * by); }
void two_tiles(tile<8> first, cuda::std::array<float, 3> second) {
  seen.push_back(first.values[7] + second[2]);
}
void last_of(span<const float> values) { seen.push_back(values[values.size() - 1]); }
void sum(const cuvarargs::basic_varargs<256, float> terms) {
  seen.push_back(0);
  varargs_reader{terms}.for_each<float>([](float term) { seen.back() += term; });
}

list ones(int count) {
  list values;
  while (count-- > 0) values.push(1.0F);
  return values;
}

}  // namespace

TEST_CASE_FIXTURE(fresh_devices, "R9: a signature may be pasted from a prototype") {
  CUfunction kernel = define_kernel(scale, "scale");
  // NOLINTBEGIN(bugprone-suspicious-missing-comma)
  for (const char* signature :
       {"const float* __restrict__ x, long int n, float by",
        "float const x[], std::int64_t const, const float = 1",
        "void scale(\r\n  const float* x,\r\n  long n = 1 << 20,\r\n  float by) noexcept {",
        "CUdeviceptr x, signed long long n /* how, many */, float by // last",
        "extern \"C\" __global__ void __launch_bounds__(32, 2) scale(const float *__restrict "
        "x,\n\tlong n, float);"}) {
    // NOLINTEND(bugprone-suspicious-missing-comma)
    CAPTURE(signature);
    cuvarargs::call({kernel, signature}, {1, 1}, data + 0, 2L, 2.0F);
    CHECK(results() == std::vector{6.0F});
    CHECK_REFUSED(TYPE_MISMATCH, "argument 1",
                  cuvarargs::call({kernel, signature}, {1, 1}, data + 0, 2.0, 2.0F));
    CHECK_REFUSED(TYPE_MISMATCH, "argument 2",
                  cuvarargs::call({kernel, signature}, {1, 1}, data + 0, 2L, 2));
  }
  cuvarargs::call({kernel, "CUdeviceptr, long, float"}, {1, 1}, reinterpret_cast<CUdeviceptr>(data),
                  0L, 1.0F);
  CHECK(results() == std::vector{1.0F});
  cuvarargs_type type = 0;
  for (const char* wrong :
       {"long short", "long long long", "signed unsigned", "char int", "const"}) {
    CHECK_STATUS(INVALID_ARGUMENT, "not a known type", cuvarargs_parse_type(wrong, &type));
  }
}

TEST_CASE_FIXTURE(fresh_devices, "R8: call takes kernels whose parameters hold expressions") {
  const tile<8> eight{{0, 0, 0, 0, 0, 0, 0, 1}};
  const cuda::std::array<float, 3> three{0, 0, 2};
  // With an int N, the parameters are tile<2 * N> or tile<(1 << N)>, and then array<float, N>.
  for (const char* name : {"_Z1kILi4ELi3EEv4tileIXmlLi2ET_EEN4cuda3std3__45arrayIfXT0_EEE",
                           "_Z1kILi3EEv4tileIXlsLi1ET_EEN4cuda3std3__45arrayIfXT_EEE",
                           "_Z1kILi3EENSt9enable_ifIXltT_Li9EEvE4typeE4tileIXrsLi64ET_"
                           "EEN4cuda3std3__45arrayIfXT_EEE"}) {
    CAPTURE(name);
    CUfunction kernel = define_kernel(two_tiles, name);
    cuvarargs::call(kernel, {1, 1}, eight, three);
    CHECK(results() == std::vector{3.0F});
    CHECK_REFUSED(TYPE_MISMATCH, "argument 1",
                  cuvarargs::call(kernel, {1, 1}, eight, cuda::std::array<int, 3>{}));
    CHECK_REFUSED(SIZE_MISMATCH, "argument 0", cuvarargs::call(kernel, {1, 1}, tile<4>{}, three));
  }
}

TEST_CASE_FIXTURE(fresh_devices,
                  "R8: a kernel whose name is too long to demangle is still checked") {
  define_kernel(scale, ("_Z1100" + std::string(1100, 'k') + "PKflf").c_str());
  CHECK_REFUSED(TYPE_MISMATCH, "argument 2", cuvarargs::call(scale, {1, 1}, data + 0, 1L, 2));
  cuvarargs::call(scale, {1, 1}, data + 0, 1L, 2.0F);
  CHECK(results() == std::vector{4.0F});
}

TEST_CASE_FIXTURE(fresh_devices, "V15: a DLPack tensor of another device is refused") {
  define_kernel(last_of, "last_of");
  std::int64_t extent = 4;
  list values;
  values.push(1, cuvarargs::nested(
                     list{}.push(managed_floats(data, extent), managed_floats(data, extent, 1))));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 1.1: this DLPack tensor is on device 1",
                launch(values));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "on device 1", cuvarargs::upload(values));
  values.clear();
  values.push(managed_floats(data, extent, 1).dl_tensor);
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 0", cuvarargs::call(last_of, {1, 1}, values));
  cuvarargs::call(last_of, {1, 1}, values.set(0, managed_floats(data, extent)));
  CHECK(results() == std::vector{4.0F});
}

TEST_CASE_FIXTURE(fresh_devices, "a stream may be given as any wrapper") {
  struct converting {
    cudaStream_t handle;
    operator cudaStream_t() const { return handle; }
  };
  define_kernel(sum, "sum");
  cuvarargs::launch(sum, {1, 1, 0, cuda::stream_ref{stream}},
                    cuvarargs::upload(ones(2), cuda::stream_ref{stream}));
  CHECK(simulated::observe().last_stream == stream);
  cuvarargs::launch(sum, {1, 1, 0, 0}, 1.0F);  // NOLINT(modernize-use-nullptr)
  CHECK(simulated::observe().last_stream != stream);
  cuvarargs::synchronize();
  cuvarargs::launch(sum, {1, 1, 0, converting{stream}}, 3.0F);
  CHECK(simulated::observe().last_stream == stream);
  CHECK(results() == std::vector{1.0F, 2.0F, 3.0F});
}

TEST_CASE_FIXTURE(fresh_devices,
                  "as_parameter checks the group, and holds a spill for the launch") {
  CUfunction kernel = define_kernel(sum, "sum");
  const auto chevrons = [&](cuvarargs::basic_varargs<256, float> terms) {
    void* each[] = {&terms};
    const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream, nullptr, 0};
    REQUIRE(cuLaunchKernelEx(&config, kernel, each, nullptr) == CUDA_SUCCESS);
  };
  for (const int count : {2, 900, 901, 902}) chevrons(cuvarargs::as_parameter(ones(count), stream));
  chevrons(cuvarargs::as_parameter(cuvarargs::upload(ones(5), stream), stream));
  chevrons(cuvarargs::as_parameter(cuvarargs::live_list{ones(6), stream}, stream));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1",
                chevrons(cuvarargs::as_parameter(ones(1).push(2), stream)));
  CHECK(results() == std::vector<float>{2, 900, 901, 902, 5, 6});
  check_nothing_held();
}

TEST_CASE_FIXTURE(fresh_devices, "try_launch returns what launch would throw") {
  define_kernel(sum, "sum");
  CHECK_STATUS(TYPE_MISMATCH, "argument 1", cuvarargs::try_launch(sum, {1, 1}, 1.0F, 2));
  CHECK_STATUS(NULL_VIEW, "argument 0",
               cuvarargs::try_launch(sum, {1, 1}, span<float>(static_cast<float*>(nullptr), 2)));
  CHECK(cuvarargs::try_launch(sum, {1, 1}, 1.0F, std::pair{2.0F, 3.0F}) == CUVARARGS_OK);
  CHECK(results() == std::vector{6.0F});
}

// It is among these tests since they run under TSan too. Each thread may be the one to seal it.
TEST_CASE("threads may share a const list") {
  list values;
  for (int index = 0; index < 5000; ++index) values.push(index, 0.5);
  std::vector<std::future<int>> sums(8);
  for (std::future<int>& sum : sums) {
    sum = std::async(std::launch::async, [&shared = std::as_const(values)] {
      const int last = cuvarargs::varargs_reader{shared}.at<int>(9998);
      return last + static_cast<int>(list{shared}.size());
    });
  }
  for (std::future<int>& sum : sums) CHECK(sum.get() == 4999 + 10000);
}

TEST_CASE_FIXTURE(fresh_devices, "a node passes over an attribute that is to be ignored") {
  const cuvarargs::list values = list_of(8, 1);
  cudaLaunchAttribute ignored{};
  const cudaLaunchConfig_t where{1, 1, 0, nullptr, &ignored, 1};
  CUgraph graph = simulated::create_graph();
  cuvarargs::add_kernel_node(graph, {}, verify, where, &counts, hash_of(values), values);
  simulated::replay(graph, stream);
  simulated::finish();
  simulated::destroy(graph);
  CHECK(counts.right == 1);
}
