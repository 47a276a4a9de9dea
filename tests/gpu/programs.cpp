// Kernels compiled for their list.
#include <future>
#include <thread>

#include "support/checks.hpp"
#include "support/random_reads.hpp"
#include "support/runtime.hpp"

using cuvarargs::list;
using cuvarargs::program;

namespace {

constexpr const char* sums = R"(#include <cuvarargs/reader_core.cuh>
  namespace geo {
  template <typename T>
  __global__ void sum(T* out, const __grid_constant__ cuvarargs::varargs<> given) {
    T total = 0;
    cuvarargs::varargs_reader{given}.visit_each([&](auto value) { total = 2 * total + value; });
    *out = total;
  }
  })";

}  // namespace

TEST_CASE("a specialised kernel, the generic one and the host read random layouts alike") {
  const auto agree = [](unsigned seed) {
    random_reads reads{seed, false};
    const std::string source = reads.source(seed % 4 == 0 ? 128 : 3584);
    const program specialised{source, "reads", with_test_folder()};
    const program generic{source, "reads", with_test_folder(0)};
    const device_array<steps::hash> out{1};
    bool same = true;
    for (const std::size_t length : {1, 7, 5000}) {
      const list values = reads.values(length);
      const auto check = [&](const program& kernel, const auto& given) {
        cuda_ok(cudaMemset(out.data(), 0, sizeof(steps::hash)));
        cuvarargs::launch(kernel, {1, 1}, out.data(), given);
        same = same && out[0] == reads.on_host(values);
      };
      check(specialised, values), check(specialised, upload(values)), check(generic, values);
    }
    return same && specialised.specialisations() == 1 && generic.specialisations() == 0;
  };
  std::vector<std::future<bool>> results(std::getenv("SANITIZED") == nullptr ? 12 : 4);
  for (unsigned seed = 0; seed < results.size(); ++seed)
    results[seed] = std::async(std::launch::async, agree, seed);
  for (unsigned seed = 0; seed < results.size(); ++seed) CHECK_MESSAGE(results[seed].get(), seed);
}

TEST_CASE("a thousand layouts give right values, and only the first few are compiled") {
  const program sum{sums, "geo::sum<double>"};
  const device_array<double> out{1000};
  std::vector<double> expected(1000);
  for (unsigned layout = 0; layout < 1000; ++layout) {
    list values;
    for (unsigned bit = 0; bit < 10; ++bit) {
      (layout >> bit & 1U) == 0 ? values.push(bit) : values.push(0.5F);
      expected[layout] = 2 * expected[layout] + ((layout >> bit & 1U) == 0 ? bit : 0.5);
    }
    cuvarargs::launch(sum, {1, 1}, out.data() + layout, values);
  }
  CHECK(out.read() == expected);
  CHECK(sum.specialisations() == 8);
}

TEST_CASE("a graph outlives its program, and a captured live list may change its layout") {
  const owned_stream stream;
  const device_array<double> out{3};
  cuvarargs::live_list live{list{}.push(1, 2), stream, 1000};
  const owned_executable graph = [&] {
    const program sum{sums, "geo::sum<double>"};
    const owned_graph captured = capture(stream, [&] {
      cuvarargs::launch(sum, {1, 1, 0, stream}, out.data(), 1, 0.5);
      cuvarargs::launch(sum, {1, 1, 0, stream}, out.data() + 1, live);
    });
    cudaGraphNode_t node =
        cuvarargs::add_kernel_node(captured.get(), {}, sum, {1, 1}, out.data() + 2, 1);
    owned_executable made = instantiate(captured);
    cuvarargs::update_kernel_node(made.get(), node, sum, {1, 1}, out.data() + 2, 4.0F, true);
    return made;
  }();
  cuvarargs::trim();
  live.assign(list{}.push(0.25F, short{3}, 1.0), stream);
  cuda_ok(cudaGraphLaunch(graph.get(), stream));
  CHECK(out.read() == std::vector{2.5, 8.0, 9.0});
}

TEST_CASE("a program reads odd arguments and groups of tensors, inline too") {
  const program last{R"(#include <cuvarargs/reader_core.cuh>
    using namespace cuvarargs;
    __global__ void k(int* out, const __grid_constant__ inline_varargs<4000, tensor> given) {
      varargs_reader{given}.for_each<tensor>([&](tensor x) { *out += x.element_size() * *static_cast<const char*>(x.data()); });
    })",
                     "k"};
  const device_array<int> out{1};
  const device_array<int> five{std::vector{5}};
  list values;
  for (int index = 0; index < 40; ++index)
    index == 17 ? values.push(std::vector<short>{100}) : values.push(five.span());
  cuvarargs::launch(last, {1, 1}, out.data(), values);
  CHECK(out[0] == 39 * 20 + 200);
  CHECK(last.specialisations() == 1);
  CHECK_REFUSED(DOES_NOT_FIT, "a list on the device",
                cuvarargs::launch(last, {1, 1}, out.data(), upload(values)));
}

TEST_CASE("a program has one copy of its variables, and all the shared memory that it asks for") {
  const program counts{R"(#include <cuvarargs/reader_core.cuh>
    extern __shared__ int room[];
    __global__ void k(int* out, const __grid_constant__ cuvarargs::varargs<> given) {
      static int arguments;
      room[15000] = cuvarargs::varargs_reader{given}.size();
      __syncthreads();
      *out = atomicAdd(&arguments, room[15000 + threadIdx.x]);
    })",
                       "k"};
  const device_array<int> out{1};
  const cuvarargs::config where{1, 1, 60004};
  cuvarargs::launch(counts, where, out.data(), 1, 2);
  cuvarargs::launch(counts, where, out.data(), 1.0);
  cuvarargs::launch(counts, where, out.data());
  CHECK(out[0] == 3);
}

TEST_CASE("call takes a program whose kernel has no list, and checks its types") {
  const program set{
      "#include <value.h>\nextern \"C\" __global__ void k(float* out, float x) { *out = x + VALUE; "
      "}",
      "k",
      {{}, {}, {{"value.h", "#define VALUE 2\n"}}}};
  const device_array<float> out{1};
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1 of k: expected float, found int",
                cuvarargs::call(set, {1, 1}, out.data(), 1));
  CHECK_REFUSED(TYPE_MISMATCH, "is not a cuvarargs::varargs",
                cuvarargs::launch(set, {1, 1}, out.data(), 1.0F));
  cuvarargs::call(set, {1, 1}, out.data(), 1.0F);
  CHECK(out[0] == 3);
}

// Under compute-sanitizer the same calls break the capture.
TEST_CASE("trim unloads a program behind its queued work, and leaves a capture intact" *
          doctest::test_suite("unsanitized")) {
  const owned_stream stream;
  const owned_stream capturing;
  const device_array<long long> out{2};
  const char* slow = R"(#include <cuvarargs/reader_core.cuh>
    __global__ void k(long long* out, const __grid_constant__ cuvarargs::varargs<> given) {
      for (const long long start = clock64(); clock64() - start < 20000000;) {}
      *out += cuvarargs::varargs_reader{given}.size();
    })";
  const program stays{slow, "k"};
  stays.prepare(list{}.push(1));
  {
    const program goes{slow, "k"};
    for (int turn = 0; turn < 5; ++turn) cuvarargs::launch(goes, {1, 1, 0, stream}, out.data(), 1);
  }
  const owned_executable graph = instantiate(capture(capturing, [&] {
    std::thread{[] { cuvarargs::trim(); }}.join();
    cuvarargs::launch(stays, {1, 1, 0, capturing}, out.data() + 1, 1);
  }));
  cuda_ok(cudaGraphLaunch(graph.get(), capturing));
  CHECK(out.read() == std::vector<long long>{5, 1});
}
