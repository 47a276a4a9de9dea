// x += a * y over many tensors, against hand-made tables whose kernels share our body and mapping.
#include <cmath>
#include <random>

#include <cuvarargs/batch/apply.cuh>

#include "by_hand.cuh"
#include "shapes.hpp"
#include "support/random_tensors.hpp"

using bench::compare;
using cuda::std::span;
using cuvarargs::detail::check;

namespace {

struct axpy {
  __device__ void operator()(float& x, const float& y, float a) const { x += a * y; }
};

struct axpy_of_chunk {
  __device__ void operator()(std::size_t /*item*/, std::size_t /*offset*/, span<float> x,
                             span<const float> y, float a) const {
    for (std::size_t at = threadIdx.x; at < x.size(); at += blockDim.x) x[at] += a * y[at];
  }
};

constexpr const char* axpy_source =
    "struct axpy { __device__ void operator()(float& x, const float& y, float a) const"
    "{ x += a * y; } };";

struct row {
  float* x;
  const float* y;
  float a;
  unsigned first_further_chunk;
  std::size_t length;
};

template <unsigned Capacity>
struct table {
  unsigned count;
  row rows[Capacity];
};

template <typename Table>
__global__ void __launch_bounds__(cuvarargs::chunk_threads)
    run_table(const __grid_constant__ Table given) {
  unsigned item = blockIdx.x;
  std::size_t offset = 0;
  if (item >= given.count) {
    const unsigned further = item - given.count;
    item = 0;
    for (unsigned left = given.count; left > 1; left -= left / 2) {
      if (given.rows[item + left / 2].first_further_chunk <= further) item += left / 2;
    }
    offset =
        std::size_t{further - given.rows[item].first_further_chunk + 1} * cuvarargs::chunk_length;
  }
  const row& own = given.rows[item];
  const auto length =
      static_cast<unsigned>(min(own.length - offset, std::size_t{cuvarargs::chunk_length}));
  using cuvarargs::detail::part;
  cuvarargs::detail::on_copies<axpy, float*, const float*, float>{}.dense(
      {}, {item, length, offset, 0}, part<float*>{own.x + offset},
      part<const float*>{own.y + offset}, {own.a});
}

struct device_table {
  unsigned count;
  const row* __restrict__ rows;
};

__global__ void one_array(float4* x, const float4* y, float a) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const float4 old = x[index];
  const float4 step = y[index];
  x[index] = {old.x + a * step.x, old.y + a * step.y, old.z + a * step.z, old.w + a * step.w};
}

__global__ void fill(float* x, float* y) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  x[index] = static_cast<float>(index % 1021);
  y[index] = static_cast<float>(index % 509 + 1);
}

class workload {
 public:
  explicit workload(const std::vector<std::size_t>& lengths)
      : floats_(total(lengths)), x_(floats_), y_(floats_), table_(lengths.size()) {
    std::size_t offset = 0;
    for (const std::size_t length : lengths) {
      rows_.push_back({x_.data() + offset, y_.data() + offset, 0.5F, 0, length});
      offset += padded(length);
    }
    build();
    kept_.emplace(upload(batch_, stream_));
    launch_device_table();
  }

  bench::contender built() {
    return {"apply_on_copies",
            [this] { build(), cuvarargs::apply_on_copies(axpy{}, batch_, stream_); }};
  }
  // The items in no order. With several orders, each step's is one that the library has forgotten.
  bench::contender built_in_place(int order_count) {
    std::vector<std::vector<row>> orders(order_count, rows_);
    std::mt19937 random{1};
    for (std::vector<row>& order : orders) std::shuffle(order.begin(), order.end(), random);
    return {"apply", [this, orders, step = std::size_t{0}]() mutable {
              build(orders[step++ % orders.size()]), cuvarargs::apply(axpy{}, batch_, stream_);
            }};
  }
  bench::contender kept() const {
    return {"apply_on_copies, kept",
            [this] { cuvarargs::apply_on_copies(axpy{}, *kept_, stream_); }};
  }
  bench::contender in_chunks() const {
    return {"apply_chunks", [this] { cuvarargs::apply_chunks(axpy_of_chunk{}, *kept_, stream_); }};
  }
  // view(address, length) gives one.
  template <typename View>
  bench::contender built_of(const View& view) {
    return {"views", [this, view] {
              batch_.clear();
              for (const row& each : rows_)
                batch_.add(view(each.x, each.length), view(each.y, each.length), each.a);
              cuvarargs::apply_on_copies(axpy{}, batch_, stream_);
            }};
  }
  bench::contender built_in_c() const {
    return {"C", [this, functor = random_tensors::functor_of(axpy_source, "axpy"),
                  made = random_tensors::batch_of("float*, const float*, float")] {
              constexpr cuvarargs_type type = cuvarargs::type_of<float>;
              check(cuvarargs_batch_clear(made.get()));
              for (const row& each : rows_) {
                const cuvarargs_typed_data item[] = {
                    {type, each.x}, {type, each.y}, {type, &each.a}};
                check(cuvarargs_batch_add_dense(made.get(), each.length, item, 3));
              }
              const cuvarargs_batch_call call{
                  sizeof call, CUVARARGS_APPLY_ON_COPIES, {}, 0, nullptr, stream_};
              check(cuvarargs_batch_run(functor.get(), made.get(), &call));
            }};
  }

  std::vector<bench::contender> against_tables(const bench::contender& ours) {
    return {ours,
            {"64 a launch", [this] { launch_tables<64>(); }},
            {"4 KB tables", [this] { launch_tables<127>(); }},
            {"32 KB tables", [this] { launch_tables<1023>(); }},
            {"a table in device memory", [this] { launch_device_table(); }}};
  }
  bench::contender kept_table() const {
    return {"a table kept on the device", [this] { launch_kept_table(); }};
  }
  bench::contender plain() const {
    return {"one plain kernel", [this] {
              one_array<<<floats_ / 1024, 256, 0, stream_>>>(
                  reinterpret_cast<float4*>(x_.data()), reinterpret_cast<float4*>(y_.data()), 0.5F);
            }};
  }

  // Checks the last element of the first, a middle and the last tensor.
  bench::method timed() const {
    const auto is_right = [this](const bench::action& run) {
      fill<<<floats_ / 256, 256, 0, stream_>>>(x_.data(), y_.data());
      run();
      const row checked[] = {rows_.front(), rows_[rows_.size() / 2], rows_.back()};
      return std::all_of(checked, checked + 3, [&](const row& each) {
        const std::size_t at = each.x - x_.data() + each.length - 1;
        return x_[at] == static_cast<float>(at % 1021) + 0.5F * static_cast<float>(at % 509 + 1);
      });
    };
    return {bench::back_to_back(floats_ > 20'000'000 ? 3 : 30), is_right, 11};
  }

 private:
  static std::size_t padded(std::size_t length) { return cuvarargs::detail::round_up(length, 128); }
  static std::size_t total(const std::vector<std::size_t>& lengths) {
    std::size_t sum = 0;
    for (const std::size_t length : lengths) sum += padded(length);
    return cuvarargs::detail::round_up(sum, 1024);
  }

  void build() { build(rows_); }
  void build(const std::vector<row>& rows) {
    batch_.clear();
    for (const row& each : rows) batch_.add(each.length, each.x, each.y, each.a);
  }

  // Gives how many blocks cover those rows.
  unsigned write_rows(row* target, std::size_t first, unsigned count) const {
    unsigned further = 0;
    for (unsigned item = 0; item < count; ++item) {
      target[item] = rows_[first + item];
      target[item].first_further_chunk = further;
      further += (rows_[first + item].length - 1) / cuvarargs::chunk_length;
    }
    return count + further;
  }

  template <unsigned Capacity>
  void launch_tables() const {
    table<Capacity> next;
    for (std::size_t first = 0; first < rows_.size(); first += Capacity) {
      next.count = static_cast<unsigned>(std::min<std::size_t>(Capacity, rows_.size() - first));
      const unsigned blocks = write_rows(next.rows, first, next.count);
      run_table<<<blocks, cuvarargs::chunk_threads, 0, stream_>>>(next);
    }
  }

  void launch_device_table() {
    staging_.send(table_.data(), stream_, [&](void* slot) {
      blocks_ = write_rows(static_cast<row*>(slot), 0, rows_.size());
    });
    launch_kept_table();
  }
  void launch_kept_table() const {
    run_table<<<blocks_, cuvarargs::chunk_threads, 0, stream_>>>(
        device_table{static_cast<unsigned>(rows_.size()), table_.data()});
  }

  std::size_t floats_;
  device_array<float> x_;
  device_array<float> y_;
  device_array<row> table_;
  staging_ring staging_{table_.span().size_bytes(), 4};
  unsigned blocks_ = 0;
  owned_stream stream_;
  std::vector<row> rows_;
  cuvarargs::batch<float*, const float*, float> batch_;
  std::optional<cuvarargs::resident_batch<float*, const float*, float>> kept_;
};

void against_all_tables(const std::string& shape, const std::vector<std::size_t>& lengths) {
  workload work{lengths};
  compare("axpy, " + shape, 1.10, work.timed(), work.against_tables(work.built()));
}

void small_tensors(std::size_t count) {
  workload work{std::vector<std::size_t>(count, 1024)};
  const std::string what = "axpy, " + std::to_string(count) + " x 1K";
  const auto row = [&](const char* way, const bench::contender& ours) {
    compare(what + way, 1.10, work.timed(), work.against_tables(ours));
  };
  row("", work.built());
  row(", of spans",
      work.built_of([](auto* data, std::size_t length) { return span{data, length}; }));
  row(", of strided views", work.built_of([](auto* data, std::size_t length) {
    return cuvarargs::strided<std::remove_pointer_t<decltype(data)>, 1>{
        data, {static_cast<long long>(length)}, {4}};
  }));
  row(", from C", work.built_in_c());
  compare(what + ", kept", 1.10, work.timed(), {work.kept(), work.kept_table()});
  if (count != 10000) return;
  compare(what + ", kept, apply_chunks", 1.10, work.timed(), {work.in_chunks(), work.kept_table()});
  row(", apply, the last step's addresses", work.built_in_place(1));
  row(", apply, new addresses", work.built_in_place(2 * cuvarargs::tuning::remembered_batches));
}

}  // namespace

void bench::tensors() {
  in_place("1000 x 1K", std::vector<std::size_t>(1000, 1024));
  in_place("10000 x 1K", std::vector<std::size_t>(10000, 1024));
  in_place("ResNet-50", resnet50());
  in_place("GPT-2 small", gpt2_small());
  for (const std::size_t count : {10, 100, 1000, 10000, 100000}) small_tensors(count);
  std::mt19937 random{1};
  std::vector<std::size_t> spread(1000);
  for (std::size_t& length : spread)
    length = static_cast<std::size_t>(std::exp2(std::uniform_real_distribution{0.0, 20.0}(random)));
  against_all_tables("1000 of 1 to 1M", spread);
  std::vector<std::size_t> lopsided(10001, 16);
  lopsided[5000] = 256 << 20;
  against_all_tables("one of 256M among 10000 of 16", lopsided);
  against_all_tables("ResNet-50", resnet50());
  against_all_tables("GPT-2 small", gpt2_small());

  workload huge{std::vector<std::size_t>(8, 64 << 20)};
  compare("axpy, 8 x 64M", 1 / 0.95, huge.timed(), {huge.built(), huge.plain()});
}
