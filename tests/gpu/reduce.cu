// Mixed and optional columns, and reductions, from C++.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuvarargs/batch/transform_reduce.cuh>
#include <numeric>
#include <random>

#include "gpu/fixture.cuh"

using cuvarargs::mixed;

namespace {

struct add_bias {
  __device__ void operator()(float& x, const float* bias, const float* step) const {
    x += *step + (bias != nullptr ? *bias : 0);
  }
};

struct itself {
  __device__ float operator()(const float& x) const { return x; }
};

struct plus {
  __device__ float operator()(float left, float right) const { return left + right; }
};

struct tally {
  double sum;
  double count;

  bool operator==(const tally& other) const { return sum == other.sum && count == other.count; }
};

struct tally_of {
  __device__ tally operator()(const float& x) const { return {x, 1}; }
  __device__ tally operator()(const tally& left, const tally& right) const {
    return {left.sum + right.sum, left.count + right.count};
  }
};

using biased =
    cuvarargs::batch<mixed<float, __half, __nv_bfloat16>, cuvarargs::optional_column<const float*>,
                     cuvarargs::per_item<const float*>>;

template <typename T>
std::vector<float> as_floats(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

__global__ void gather(int* out,
                       const __grid_constant__ varargs<cuvarargs::flat<const int>> views) {
  varargs_reader{views}.for_each<cuvarargs::flat<const int>>([&](auto view) {
    for (std::size_t index = 0; index < view.size(); ++index) *out++ = view[index];
  });
}

}  // namespace

TEST_CASE("three types take one launch, and an absent bias is left out") {
  const device_array<float> singles{std::vector<float>(5, 1)}, bias{std::vector<float>(5, 2)},
      step{std::vector{0.5F}};
  const device_array<__half> halves{std::vector<__half>(5000, 1.0F)};
  const device_array<__nv_bfloat16> brains{std::vector<__nv_bfloat16>(5, 1.0F)};
  biased tensors;
  tensors.add(singles.span(), nullptr, step.data());
  tensors.add(5000, halves.data(), nullptr, step.data());
  tensors.add(brains.span(), std::optional{bias.span()}, step.data());
  const owned_stream stream;
  const owned_graph graph =
      capture(stream, [&] { cuvarargs::apply_on_copies(add_bias{}, tensors, stream); });
  std::size_t nodes = 0;
  cuda_ok(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
  CHECK(nodes == 1);
  cuda_ok(cudaGraphLaunch(instantiate(graph).get(), stream));
  CHECK(singles.read() == std::vector<float>(5, 1.5F));
  CHECK(as_floats(halves.read()) == std::vector<float>(5000, 1.5F));
  CHECK(as_floats(brains.read()) == std::vector<float>(5, 3.5F));
}

TEST_CASE("a mixed column rounds to nearest, and passes NaN and infinity") {
  std::mt19937 random{1};
  std::vector<float> values{NAN,          INFINITY,     -INFINITY,   65520,
                            1 + 0x1p-11F, 1 + 0x3p-11F, 1 + 0x1p-8F, 1e-7F};
  while (values.size() < 10001) values.push_back(std::normal_distribution<float>{0, 100}(random));
  const device_array<float> bias{values}, zero{1};
  const device_array<__half> halves{values.size()};
  const device_array<__nv_bfloat16> brains{values.size()};
  biased tensors;
  tensors.add(halves.span(), bias.span(), zero.data());
  tensors.add(brains.span(), bias.span(), zero.data());
  cuvarargs::apply_on_copies(add_bias{}, tensors);
  const std::vector<float> found[] = {as_floats(halves.read()), as_floats(brains.read())};
  CHECK((std::isnan(found[0][0]) && std::isnan(found[1][0])));
  for (std::size_t at = 1; at < values.size(); ++at) {
    REQUIRE(found[0][at] == __half2float(__float2half_rn(values[at])));
    REQUIRE(found[1][at] == __bfloat162float(__float2bfloat16_rn(values[at])));
  }
}

TEST_CASE("a sum is accurate, and has the same bits on every run, on two streams and in a graph") {
  std::mt19937 random{1};
  std::vector<float> values(unless_sanitized(100'000'000, 100'000));
  for (float& value : values) value = static_cast<float>(random() >> 8) * 0x1p-24F;
  const int runs = unless_sanitized(100, 6);
  const device_array<float> x{values}, sums(runs);
  cuvarargs::batch<const float*> tensors;
  tensors.add(x.span().first(12345));
  tensors.add(x.span().subspan(12345));
  const owned_stream streams[2];
  const auto kept = upload(tensors, streams[0]);
  const auto sum = [&](int run) {
    cuvarargs::transform_reduce(itself{}, plus{}, 0.0F, kept, sums.data() + run, streams[run % 2]);
  };
  const owned_executable graph = instantiate(capture(streams[0], [&] { sum(0); }));
  for (int run = 1; run < runs; ++run) sum(run);
  cuda_ok(cudaGraphLaunch(graph.get(), streams[0]));
  const double exact = std::accumulate(values.begin(), values.end(), 0.0);
  CHECK(std::abs(sums[0] - exact) < 1e-6 * exact);
  CHECK(sums.read() == std::vector<float>(runs, sums[0]));
}

TEST_CASE("an empty item or batch gives the initial value") {
  const device_array<float> x{std::vector<float>(9000, 1)}, sums{4};
  cuvarargs::batch<const float*> tensors;
  cuvarargs::transform_reduce(itself{}, plus{}, 7.0F, upload(tensors), sums.data());
  cuvarargs::transform_reduce_each(itself{}, plus{}, 7.0F, upload(tensors), nullptr);
  for (const std::size_t length : {9000, 0, 3}) tensors.add(length, x.data());
  cuvarargs::transform_reduce_each(itself{}, plus{}, 7.0F, upload(tensors), sums.data() + 1);
  CHECK(sums.read() == std::vector<float>{7, 9007, 7, 10});
}

TEST_CASE("each count of chunks, and of threads that have a value, gives its result") {
  std::vector<float> values(unless_sanitized(4096 * 9000, 4096 * 70));
  std::mt19937 random{1};
  for (float& value : values) value = static_cast<float>(random() % 1000);
  const device_array<float> x{values};
  cuvarargs::batch<const float*> tensors;
  std::vector<tally> expected;
  for (std::size_t length = 0; length < values.size(); length += 1 + length / 2) {
    tensors.add(length, x.data());
    expected.push_back(
        {std::accumulate(values.data(), values.data() + length, 0.0), static_cast<double>(length)});
    const device_array<tally> each{expected.size()};
    const device_array<double> total{1};
    cuvarargs::transform_reduce_each(tally_of{}, tally_of{}, tally{}, tensors, each.data());
    cuvarargs::transform_reduce(itself{}, cuda::std::plus<double>{}, 0.0, tensors, total.data());
    double all = 0;
    for (const tally& own : expected) all += own.sum;
    REQUIRE(each.read() == expected);
    REQUIRE(total[0] == all);
  }
}

TEST_CASE("an item's result has the same bits beside any other") {
  std::vector<float> values(unless_sanitized(4096 * 3000, 4096 * 300));
  std::mt19937 random{1};
  for (float& value : values) value = std::normal_distribution<float>{}(random);
  const device_array<float> x{values}, sums{41};
  cuvarargs::batch<const float*> tensors;
  for (std::size_t item = 0; item < 20; ++item) tensors.add(4096 * 100, x.data() + 4 * item);
  cuvarargs::transform_reduce_each(itself{}, plus{}, 0.0F, tensors, sums.data());
  tensors.add(x.span());
  cuvarargs::transform_reduce_each(itself{}, plus{}, 0.0F, tensors, sums.data() + 20);
  const std::vector<float> found = sums.read();
  CHECK(std::equal(found.begin(), found.begin() + 20, found.begin() + 20));
}

TEST_CASE("results may lie within what is reduced, also under capture") {
  const std::size_t count = unless_sanitized(5000, 50);
  for (const std::size_t length : {count, count / 2}) {
    const device_array<float> x{std::vector<float>(count * length + count, 1)};
    float* results = x.data() + (count - 1) * length;
    cuvarargs::batch<const float*> tensors;
    while (tensors.size() < count) tensors.add(length, x.data() + tensors.size() * length);
    const owned_stream stream;
    const auto reduce = [&] {
      transform_reduce_each(itself{}, plus{}, 0.0F, upload(tensors, stream), results, stream);
    };
    if (length == count) {
      reduce();
    } else {
      cuda_ok(cudaGraphLaunch(instantiate(capture(stream, reduce)).get(), stream));
    }
    const std::vector<float> found = x.read();
    const auto first = found.begin() + (results - x.data());
    CHECK(std::count(first, first + count, static_cast<float>(length)) == count);
  }
}

TEST_CASE("flat reads any view in row-major order") {
  const device_array<int> x{std::vector{0, 1, 2, 3, 4, 5}}, out{13};
  cuvarargs::launch(gather, {1, 1}, out.data(), x.span().first(2),
                    cuvarargs::strided<int, 2>{x.data(), {3, 2}, {4, 12}},
                    cuvarargs::strided<const int, 1>{x.data() + 5, {3}, {-8}}, std::vector{8, 9});
  CHECK(out.read() == std::vector{0, 1, 0, 3, 1, 4, 2, 5, 5, 3, 1, 8, 9});
}
