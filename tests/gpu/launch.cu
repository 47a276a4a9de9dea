// Lists of every length and kind reach a kernel, however it is launched.
#include <cooperative_groups.h>

#include <numeric>

#include "gpu/fixture.cuh"
#include "support/random_list.cuh"

using cuda::std::span;

namespace {

__global__ void count_then_values(int* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader reader{arguments};
  *out++ = static_cast<int>(reader.size());
  while (const auto value = reader.try_next<int>()) *out++ = *value;
}

template <typename Varargs>
__global__ void copy_chars(char* out, const __grid_constant__ Varargs arguments) {
  const auto values = varargs_reader{arguments}.rest<char>();
  for (std::size_t index = threadIdx.x; index < values.size(); index += blockDim.x)
    out[index] = values[index];
}

__global__ void echo(const unsigned char* kinds, unsigned char* out,
                     const __grid_constant__ large_varargs<> arguments) {
  random_list::echo{kinds, out}.read_list(varargs_reader{arguments});
}

__global__ void widths(unsigned long long* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader reader{arguments};
  *out++ = reader.is<float>() ? 1 : 0;
  *out++ = static_cast<unsigned long long>(reader.next<double>());
  for (int half = 0; half < 3; ++half) *out++ = __half_as_ushort(reader.next<__half>());
  *out++ = reader.is<int>() ? 1 : 0;
  while (reader.remaining() > 0)
    *out++ = reader.visit([](auto value) { return static_cast<unsigned long long>(value); });
}

__global__ void gather(float* out, const __grid_constant__ varargs<const float*> inputs) {
  out[blockIdx.x] = *varargs_reader{inputs}.rest<const float*>()[blockIdx.x];
}

__global__ void count_writable(float* out, const __grid_constant__ varargs<> inputs) {
  varargs_reader reader{inputs};
  for (*out = 0; reader.try_next<float*>();) ++*out;
}

__global__ void sum_array(long long* total, const __grid_constant__ varargs<> arguments) {
  varargs_reader reader{arguments, tables};
  const auto values = reader.next<span<const int>>();
  *total = 0;
  for (const int value : values) *total += value;
}

__global__ void views(float* out, const __grid_constant__ varargs<> arguments) {
  varargs_reader reader{arguments};
  const auto pixels = reader.next<cuvarargs::strided<float3, 2>>();
  *out++ = pixels(3, 4).x;
  for (int at = 0; at < 20; ++at) *out += pixels(at / 5, at % 5).x;
  using matrix = cuda::std::mdspan<int, cuda::std::dextents<int, 2>, cuda::std::layout_stride>;
  *++out = static_cast<float>(reader.next<cuvarargs::tensor>().as<matrix>()(1, 2));
  for (const auto rows : reader.rest<cuvarargs::jagged<int>>()) {
    for (const auto row : rows) {
      ++out;
      for (const int value : row) *out += static_cast<float>(value);
    }
  }
}

struct alignas(64) over_aligned {
  int value;
};

__global__ void after_odd_parameters(char first, over_aligned second, int* out,
                                     const __grid_constant__ cuvarargs::basic_varargs<100> rest) {
  *out = first + second.value + varargs_reader{rest}.next<int>();
}

template <typename Function>
__global__ void apply_to_first(Function function, int* out,
                               const __grid_constant__ varargs<> rest) {
  *out = function(varargs_reader{rest}.next<int>());
}

int through_a_lambda(int* out) {
  const int base = 40;
  const auto add = [base] __host__ __device__(int value) { return base + value; };
  cuvarargs::launch(apply_to_first<decltype(add)>, {1, 1}, add, out, 2);
  return base + 2;
}

// Block b stores argument b, then reads its neighbour's.
__global__ void rotate_in_grid(int* out, const __grid_constant__ varargs<int> arguments) {
  extern __shared__ int scratch[];
  scratch[9999] = varargs_reader{arguments}.at<int>(blockIdx.x);
  out[blockIdx.x] = scratch[9999];
  cooperative_groups::this_grid().sync();
  out[2 + blockIdx.x] = out[1 - blockIdx.x];
}

__global__ void cluster_size([[maybe_unused]] int* out,
                             [[maybe_unused]] const __grid_constant__ varargs<int> arguments) {
#if __CUDA_ARCH__ >= 900
  *out = static_cast<int>(cooperative_groups::this_cluster().num_blocks()) *
         varargs_reader{arguments}.at<int>(0);
#endif
}

bool is_hopper_or_later() {
  int major = 0;
  cuda_ok(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9) MESSAGE("skipped: needs compute capability 9.0");
  return major >= 9;
}

}  // namespace

TEST_CASE("one kernel sums 0, 1, 2, 1000 and 1000000 ints") {
  const device_array<long long> total{std::vector{-1LL}};
  for (const long long count : {0, 1, 2, 1000, 1000000}) {
    list values;
    for (int value = 1; value <= count; ++value) values.push(value);
    cuvarargs::launch(sum, {1, 1}, total.data(), values);
    CHECK(total[0] == count * (count + 1) / 2);
  }
}

TEST_CASE("given 10 and 11, a kernel reads 2, then 10, then 11") {
  const device_array<int> out{4};
  cuvarargs::launch(count_then_values, {1, 1}, out.data(), 10, 11);
  CHECK(out.read() == std::vector{2, 10, 11, 0});
}

TEST_CASE_TEMPLATE("every size round the inline limit reads the same", Varargs, varargs<>,
                   large_varargs<>, cuvarargs::basic_varargs<256>) {
  const std::size_t most_inline = sizeof(Varargs) - 96;
  for (std::size_t count = most_inline - 40; count <= most_inline + 40; ++count) {
    std::vector<char> expected(count);
    std::iota(expected.begin(), expected.end(), static_cast<char>(count));
    list values;
    for (const char value : expected) values.push(value);
    const device_array<char> out{count};
    cuvarargs::trim();
    cuvarargs::launch(copy_chars<Varargs>, {1, 256}, out.data(), values);
    REQUIRE(out.read() == expected);
    REQUIRE((cuvarargs::memory_usage().device_cached == 0) == (count <= most_inline));
  }
}

TEST_CASE("random lists of every kind read back bit for bit, in every placement") {
  for (unsigned seed = 0; seed < static_cast<unsigned>(unless_sanitized(160, 24)); ++seed) {
    const random_list::sample sample =
        random_list::generator{seed}.make(seed % 4 == 0 ? 1500 : 100);
    const device_array<unsigned char> kinds{sample.kinds};
    const device_array<unsigned char> out{sample.expected.size()};
    const device_array<std::byte> own{sample.list.bytes().size()};
    const auto run = [&](const auto& source) {
      cuvarargs::launch(echo, {1, 1}, kinds.data(), out.data(), source);
    };
    if (seed % 8 == 1) {
      run(upload(sample.list, own.span()));
    } else if (seed % 4 == 2) {
      run(upload(sample.list, tables));
    } else {
      run(sample.list);
    }
    REQUIRE_MESSAGE(out.read() == sample.expected, "seed ", seed);
  }
}

TEST_CASE("doubles, halves and longs arrive as themselves") {
  const device_array<unsigned long long> out{9};
  cuvarargs::launch(widths, {1, 1}, out.data(), 2.0, __half{1.5F}, __half{-0.0F}, __half{65504.0F},
                    4294967297L, 4294967297LL, std::size_t{1} << 40);
  CHECK(out.read() == std::vector<unsigned long long>{0, 2, 0x3E00, 0x8000, 0x7BFF, 0, 4294967297,
                                                      4294967297, 1ULL << 40});
}

TEST_CASE("one launch concatenates 512 arrays, or 5000") {
  for (const auto& [count, total] : {std::pair{512, 130816.0}, {5000, 12497500.0}}) {
    std::vector<float> expected(count);
    std::iota(expected.begin(), expected.end(), 0.0F);
    std::vector<device_array<float>> arrays;
    list inputs;
    for (const float value : expected) inputs.push(arrays.emplace_back(std::vector{value}).data());
    const device_array<float> out{expected.size()};
    cuvarargs::launch(gather, {static_cast<unsigned>(count), 1}, out.data(), inputs);
    const std::vector<float> found = out.read();
    CHECK(found == expected);
    CHECK(std::accumulate(found.begin(), found.end(), 0.0) == total);
  }
}

TEST_CASE("C1: a list with one odd argument reads rightly in groups and one by one") {
  const device_array<float> digits{std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}};
  for (const int count : {100, 50000}) {
    list inputs;
    std::vector<float> expected;
    for (int index = 0; index < count; ++index) {
      float* input = digits.data() + index % 10;
      index == count / 2 ? inputs.push(static_cast<const float*>(input)) : inputs.push(input);
      expected.push_back(static_cast<float>(index % 10));
    }
    const device_array<float> out{expected.size()};
    cuvarargs::launch(gather, {count, 1}, out.data(), inputs);
    CHECK(out.read() == expected);
    cuvarargs::launch(count_writable, {1, 1}, out.data(), inputs);
    CHECK(out[0] == count / 2);
  }
}

TEST_CASE("pitched images, sub-matrices and rows are read on the device") {
  std::vector<float> image(4 * 128, NAN);
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 5; ++column)
      image[row * 128 + column * 3] = static_cast<float>(10 * row + column);
  }
  const device_array<float> pixels{image};
  const device_array<int> digits{std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}};
  const device_array<int> rows[] = {device_array{std::vector{1, 2, 3}}, device_array<int>{0},
                                    device_array{std::vector{4}}, device_array{std::vector{5, 6}}};
  const device_array<float> out{11};
  cuvarargs::launch(views, {1, 1}, out.data(),
                    cuvarargs::pitched(reinterpret_cast<float3*>(pixels.data()), 5, 4, 512),
                    cuvarargs::pitched(digits.data(), 4, 2, 5 * sizeof(int)),
                    std::vector<std::vector<int>>{{1, 2, 3}, {}, {4}, {5, 6}},
                    std::vector{rows[0].span(), rows[1].span(), rows[2].span(), rows[3].span()});
  CHECK(out.read() == std::vector<float>{34, 340, 7, 6, 0, 4, 11, 6, 0, 4, 11});
}

TEST_CASE("ordinary parameters may be over-aligned, or lambdas") {
  const device_array<int> out{1};
  cuvarargs::launch(after_odd_parameters, {1, 1}, 1, over_aligned{20}, out.data(), 300);
  CHECK(out[0] == 321);
  const int expected = through_a_lambda(out.data());
  CHECK(out[0] == expected);
}

TEST_CASE("a cooperative launch with dynamic shared memory, inline, spilled and captured") {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative, {}, {}};
  cooperative.val.cooperative = 1;
  const owned_stream stream;
  const cudaLaunchConfig_t where{2, 1, 40000, stream, &cooperative, 1};
  for (const list& values : {list{}.push(7, 8), spilling(7, 8)}) {
    const device_array<int> out[] = {device_array<int>{4}, device_array<int>{4},
                                     device_array<int>{4}};
    cuvarargs::launch(rotate_in_grid, where, out[0].data(), values);
    const owned_graph graph =
        capture(stream, [&] { cuvarargs::launch(rotate_in_grid, where, out[1].data(), values); });
    cuvarargs::add_kernel_node(graph.get(), {root_node(graph)}, rotate_in_grid, where,
                               out[2].data(), values);
    cuda_ok(cudaGraphLaunch(instantiate(graph).get(), stream));
    for (const auto& each : out) CHECK(each.read() == std::vector{7, 8, 8, 7});
  }
}

TEST_CASE("a launch in clusters") {
  if (!is_hopper_or_later()) return;
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension, {}, {}};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t where{4, 1, 0, nullptr, &cluster, 1};
  const device_array<int> out{2};
  cuvarargs::launch(cluster_size, where, out.data(), 10);
  cuvarargs::launch(cluster_size, where, out.data() + 1, spilling(20));
  CHECK(out.read() == std::vector{20, 40});
}

TEST_CASE("a dependent launch that starts early still finds its list") {
  if (!is_hopper_or_later()) return;
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  const owned_stream stream;
  const cudaLaunchConfig_t where{1, 1, 0, stream, &early, 1};
  const int turns = unless_sanitized(300, 20);
  const device_array<long long> out{3 * static_cast<std::size_t>(turns)};
  std::vector<long long> expected;
  for (int turn = 0; turn < turns; ++turn) {
    cuvarargs::launch(sum, where, out.data() + 3 * turn, turn);
    cuvarargs::launch(sum, where, out.data() + 3 * turn + 1, spilling(turn));
    cuvarargs::launch(sum, where, out.data() + 3 * turn + 2,
                      upload(spilling(turn), tables, stream));
    expected.insert(expected.end(), 3, turn);
  }
  CHECK(out.read() == expected);
}

TEST_CASE("launches queued behind a stall keep their own copies of a reused source") {
  const int launches = unless_sanitized(2000, 20);
  std::vector<int> pageable(9000);
  int* pinned = nullptr;
  cuda_ok(cudaMallocHost(&pinned, pageable.size() * sizeof(int)));
  std::fill_n(pinned, pageable.size(), 0);
  const owned_stream stream;
  for (int* source : {pageable.data(), pinned}) {
    for (const transport by : transports) {
      const device_array<long long> out{static_cast<std::size_t>(launches)};
      std::vector<long long> expected;
      list values;
      stall(stream, 100000);
      for (int turn = 0; turn < launches; ++turn) {
        source[0] = turn;
        source[1] = turn + 1;
        values.clear();
        values.push(cuvarargs::copy(source, by == transport::spill ? pageable.size() : 2));
        source[0] = source[1] = -1;
        const auto run = [&](const auto& from) {
          cuvarargs::launch(sum_array, {1, 1, 0, stream}, out.data() + turn, from);
        };
        if (by == transport::kept) run(upload(values, stream));
        if (by == transport::slab) run(upload(values, tables, stream));
        if (by == transport::parameters || by == transport::spill) run(values);
        expected.push_back(2 * turn + 1);
      }
      CHECK(out.read() == expected);
    }
  }
  cuda_ok(cudaFreeHost(pinned));
}

TEST_CASE("a refused launch leaves the context working") {
  const device_array<long long> total{1};
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1: expected int, found double",
                cuvarargs::launch(sum, {1, 1}, total.data(), 1, 2.0));
  CHECK_REFUSED(CUDA_ERROR, "block (2048, 1, 1)",
                cuvarargs::launch(sum, {1, 2048}, total.data(), spilling(1)));
  cuvarargs::launch(sum, {1, 1}, total.data(), 1, 2);
  CHECK(total[0] == 3);
}

TEST_CASE("the pointer check passes what the GPU can reach, and nothing else") {
  int on_stack[3] = {1, 2, 3};
  std::vector on_heap{1, 2, 3};
  const device_array<int> on_device{on_heap};
  int* pinned = nullptr;
  cuda_ok(cudaHostAlloc(&pinned, sizeof on_stack, cudaHostAllocMapped));
  std::copy_n(on_stack, 3, pinned);
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 1",
                check_pointers(list{}.push(0, span{on_stack})));
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 0", check_pointers(list{}.push(on_heap.data())));
  for (const list& values :
       {list{}.push(on_device.span()), list{}.push(span{pinned, 3}), list{}.push(on_stack)}) {
    const device_array<long long> total{1};
    check_pointers(values);
    cuvarargs::launch(sum_array, {1, 1}, total.data(), values);
    CHECK(total[0] == 6);
  }
  cuda_ok(cudaFreeHost(pinned));
}
