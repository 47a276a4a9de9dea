// What layouts, mixed types and the C ABI cost a batch; and its sum against CUB's.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuvarargs/cuvarargs.cuh>

#include "harness.hpp"
#include "shapes.hpp"
#include "support/gpu.cuh"
#include "support/random_tensors.hpp"

using bench::compare;
using cuvarargs::mixed;
using cuvarargs::detail::check;

namespace {

constexpr const char* axpy_source =
    "struct axpy { __device__ void operator()(float& x, const float& y) const { x += 2 * y; } };";

constexpr const char* sum_source =
    "struct sum { __device__ float operator()(const float& x) const { return x; }"
    "__device__ float combine(float a, float b) const { return a + b; }"
    "__device__ float initial() const { return 0; } };";

struct axpy {
  template <typename T>
  __device__ void operator()(T& x, const T& y) const {
    x = static_cast<float>(x) + 2 * static_cast<float>(y);
  }
};

struct itself {
  __device__ float operator()(const float& x) const { return x; }
};

template <typename T>
using pairs = cuvarargs::batch<T*, const T*>;

template <typename T>
__global__ void fill(T* values, float value) {
  values[std::size_t{blockIdx.x} * blockDim.x + threadIdx.x] = value;
}

// Each tensor is a matrix of 8 rows, and each type has a third of them.
class workload {
 public:
  explicit workload(const std::vector<std::size_t>& lengths)
      : lengths_(lengths), starts_(starts_of(lengths)), x_(starts_.back()), y_(starts_.back()) {}

  bench::contender laid_out(const char* name, bool by_column, std::size_t strided_item = ~0ULL) {
    pairs<float> tensors;
    for (std::size_t item = 0; item < lengths_.size(); ++item)
      tensors.add(matrix<float>(x_, item, by_column),
                  matrix<float>(y_, item, by_column || item == strided_item));
    const auto kept = upload(tensors, stream_);
    return replayed(name, [&] { cuvarargs::apply_on_copies(axpy{}, kept, stream_); });
  }

  bench::contender from_c() {
    const auto functor = random_tensors::functor_of(axpy_source, "axpy");
    const auto tensors = random_tensors::batch_of("float*, const float*");
    for (std::size_t item = 0; item < lengths_.size(); ++item) {
      const random_tensors::view own{"float",
                                     4 * static_cast<long long>(starts_[item]),
                                     {static_cast<long long>(lengths_[item])},
                                     {4}};
      random_tensors::item{}
          .push(own, reinterpret_cast<char*>(x_.data()))
          .push(own, reinterpret_cast<char*>(y_.data()))
          .add_to(tensors.get());
    }
    const cuvarargs_batch_call call{sizeof call, CUVARARGS_APPLY_ON_COPIES, {}, 0, nullptr,
                                    stream_};
    check(cuvarargs_batch_upload(tensors.get(), stream_));
    return replayed("C", [&] { check(cuvarargs_batch_run(functor.get(), tensors.get(), &call)); });
  }

  std::vector<bench::contender> three_types() {
    cuvarargs::batch<mixed<float, __half, __nv_bfloat16>,
                     mixed<const float, const __half, const __nv_bfloat16>>
        all;
    const auto third = [&](auto type, std::size_t first) {
      using element = decltype(type);
      pairs<element> own;
      for (std::size_t item = first; item < lengths_.size(); item += 3) {
        all.add(matrix<element>(x_, item, false), matrix<element>(y_, item, false));
        own.add(matrix<element>(x_, item, false), matrix<element>(y_, item, false));
      }
      return upload(own, stream_);
    };
    const std::tuple apart{third(float{}, 0), third(__half{}, 1), third(__nv_bfloat16{}, 2)};
    const auto kept = upload(all, stream_);
    return {replayed("mixed", [&] { cuvarargs::apply_on_copies(axpy{}, kept, stream_); }),
            replayed("three batches", [&] {
              std::apply(
                  [&](const auto&... each) {
                    (cuvarargs::apply_on_copies(axpy{}, each, stream_), ...);
                  },
                  apart);
            })};
  }

  // Checks the first tensor, which is of floats for every contender.
  bench::method timed() const {
    return {bench::back_to_back(2, launches()),
            [this](const bench::action& run) {
              fill<<<starts_.back() / 256, 256, 0, stream_>>>(x_.data(), 1);
              fill<<<starts_.back() / 256, 256, 0, stream_>>>(y_.data(), 3);
              run();
              return x_[lengths_[0] - 1] == static_cast<float>(1 + 6 * launches());
            },
            11};
  }

  // The tensors are of one length, and lie end to end, as CUB needs them to.
  void race_cub(const std::string& shape, bool is_each) {
    const int count = static_cast<int>(lengths_.size());
    const device_array<float> sums{lengths_.size()};
    const device_array<std::size_t> starts{starts_};
    cuvarargs::batch<const float*> tensors;
    const auto in_c = random_tensors::batch_of("const float*");
    for (std::size_t item = 0; item < lengths_.size(); ++item) {
      const cuvarargs_typed_data array{cuvarargs::type_of<float>, y_.data() + starts_[item]};
      tensors.add(lengths_[item], y_.data() + starts_[item]);
      check(cuvarargs_batch_add_dense(in_c.get(), lengths_[item], &array, 1));
    }
    const auto kept = upload(tensors, stream_);
    check(cuvarargs_batch_upload(in_c.get(), stream_));
    const auto functor = random_tensors::functor_of(sum_source, "sum");
    const std::size_t operation = is_each ? CUVARARGS_REDUCE_EACH : CUVARARGS_REDUCE;
    const cuvarargs_batch_call call{sizeof call, operation, {}, cuvarargs::type_of<float>,
                                    sums.data(), stream_};

    std::size_t bytes = 0;
    const auto with_cub = [&](void* scratch) {
      cuda_ok(is_each
                  ? cub::DeviceSegmentedReduce::Sum(scratch, bytes, y_.data(), sums.data(), count,
                                                    starts.data(), starts.data() + 1, stream_)
                  : cub::DeviceReduce::Sum(scratch, bytes, y_.data(), sums.data(), starts_.back(),
                                           stream_));
    };
    with_cub(nullptr);
    const device_array<char> scratch{bytes};
    const bench::contender cub{"CUB", [&] { with_cub(scratch.data()); }};

    fill<<<starts_.back() / 256, 256, 0, stream_>>>(y_.data(), 1);
    const auto is_right = [&](const bench::action& run) {
      cuda_ok(cudaMemsetAsync(sums.data(), 0, sums.span().size_bytes(), stream_));
      return run(), sums[is_each ? count - 1 : 0] ==
                        static_cast<float>(is_each ? lengths_[0] : starts_.back());
    };
    const bench::method how{bench::back_to_back(2 * launches()), is_right, 11};
    const std::string what = (is_each ? "sum of each, " : "sum, ") + shape;
    const auto in_cpp = [&] {
      const cuda::std::plus<> plus;
      is_each ? transform_reduce_each(itself{}, plus, 0.0F, kept, sums.data(), stream_)
              : transform_reduce(itself{}, plus, 0.0F, kept, sums.data(), stream_);
    };
    compare(what, 1.05, how, {{"C++", in_cpp}, cub});
    compare(what + ", from C", 1.05, how,
            {{"C", [&] { check(cuvarargs_batch_run(functor.get(), in_c.get(), &call)); }}, cub});
  }

 private:
  static std::vector<std::size_t> starts_of(const std::vector<std::size_t>& lengths) {
    std::vector<std::size_t> starts{0};
    for (const std::size_t length : lengths)
      starts.push_back(starts.back() + cuvarargs::detail::round_up(length, 256));
    return starts;
  }

  int launches() const { return starts_.back() > 20'000'000 ? 2 : 50; }

  template <typename T>
  cuvarargs::strided<T, 2> matrix(const device_array<float>& memory, std::size_t item,
                                  bool by_column) const {
    const auto columns = static_cast<long long>(lengths_[item] / 8);
    const long long size = sizeof(T);
    return {reinterpret_cast<T*>(memory.data() + starts_[item]),
            {8, columns},
            {by_column ? size : columns * size, by_column ? 8 * size : size}};
  }

  bench::contender replayed(const char* name, const bench::action& launch) const {
    launch();
    const std::shared_ptr<CUgraphExec_st> graph = instantiate(capture(stream_, [&] {
      for (int each = 0; each < launches(); ++each) launch();
    }));
    return {name, [this, graph] { cuda_ok(cudaGraphLaunch(graph.get(), stream_)); }};
  }

  std::vector<std::size_t> lengths_;
  std::vector<std::size_t> starts_;
  device_array<float> x_;
  device_array<float> y_;
  owned_stream stream_;
};

}  // namespace

void bench::real_tensors() {
  using lengths = std::vector<std::size_t>;
  const std::pair<std::string, lengths> shapes[] = {
      {"1000 x 1K", lengths(1000, 1024)},   {"1000 x 64K", lengths(1000, 65536)},
      {"10000 x 1K", lengths(10000, 1024)}, {"ResNet-50", resnet50()},
      {"GPT-2 small", gpt2_small()},        {"8 x 64M", lengths(8, 64 << 20)}};
  for (const auto& [name, own] : shapes) {
    workload work{own};
    const bench::contender contiguous = work.laid_out("contiguous, C++", false);
    compare("shared layout, " + name, 1.03, work.timed(),
            {work.laid_out("by column", true), contiguous});
    compare("three types, " + name, 1.05, work.timed(), work.three_types());
    compare("batch from C, " + name, 1.05, work.timed(), {work.from_c(), contiguous});
    if (own.size() == 1000)
      compare("one strided item, " + name, 1.10, work.timed(),
              {work.laid_out("one transposed", false, 500), contiguous});
    if (own.front() != own.back()) continue;
    work.race_cub(name, false);
    if (own.size() >= 1000) work.race_cub(name, true);
  }
}
