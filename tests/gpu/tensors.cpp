// Batches of any strides and types from C, against a loop on the CPU. C++ has the same kernels.
#include <map>

#include "support/checks.hpp"
#include "support/random_tensors.hpp"
#include "support/runtime.hpp"

using namespace random_tensors;

namespace {

constexpr const char* source = R"(
  struct step {
    float shift;
    __device__ void operator()(float& x, const float& y, const float* bias, size_t index, float a) const {
      x += a * y + (bias != nullptr ? *bias : shift) + index % 7;
    }
  };
  struct weigh {
    __device__ long long operator()(const float& x, const float& y, const float* bias, size_t index, float) const {
      return static_cast<long long>(x + y + (bias != nullptr ? *bias : 0)) * (index % 11);
    }
    __device__ long long combine(long long a, long long b) const { return a + b; }
    __device__ long long initial() const { return 5; }
  };
  struct stamp {
    __device__ void operator()(unsigned char& x, size_t index) const { x = index % 251; }
  };)";

void run(const char* name, cuvarargs_batch* batch, const cuvarargs_batch_call& call) {
  static std::map<std::string, std::shared_ptr<cuvarargs_functor>> functors;
  check(cuvarargs_batch_run(
      functors.try_emplace(name, functor_of(source, name)).first->second.get(), batch, &call));
}

void check_random_batch(unsigned seed, bool is_mixed) {
  generator random{seed};
  const char* types[] = {"float", "__half", "__nv_bfloat16"};
  std::vector<std::array<view, 3>> items(random.below(12));
  for (auto& [x, y, bias] : items) {
    const extents shape = random.shape();
    const auto layout = static_cast<unsigned>(random.below(1000));
    const unsigned apart = random.below(2) == 0 ? 0 : 1;
    x = random.place(types[is_mixed ? random.below(3) : 0], shape, layout, false);
    y = random.place(types[is_mixed ? random.below(2) : 0], shape, layout + apart, true);
    if (x.type != types[2] && random.below(6) == 0) y = x;
    if (random.below(2) == 0) bias = random.place("float", shape, layout + 2 * apart, true);
  }
  std::vector<char> memory(random.bytes(), 0x5A);
  for (const auto& views : items) {
    for (const view& each : views) {
      for (long long index = 0; !each.type.empty() && index < count_of(each.shape); ++index)
        each.set(memory.data(), index, static_cast<float>(random.below(30)));
    }
  }
  const device_array<char> on_device{memory};
  const auto batch = batch_of(
      is_mixed ? "mixed<float, __half, __nv_bfloat16>, mixed<const float, const __half>, "
                 "optional_column<const float*>, element_index, float"
               : "float*, const float*, optional_column<const float*>, element_index, float");
  const float shift = 3;
  std::vector<long long> sums(items.size() + 1, 5);
  for (std::size_t which = 0; which < items.size(); ++which) {
    const auto& [x, y, bias] = items[which];
    item row;
    row.push(x, on_device.data()).push(y, on_device.data(), true);
    bias.type.empty() ? row.push<void*>(nullptr) : row.push(bias, on_device.data());
    row.push(2.0F).add_to(batch.get());
    for (long long index = 0; index < count_of(x.shape); ++index) {
      char* all = memory.data();
      const float own_bias = bias.type.empty() ? 0 : bias.get(all, index);
      x.set(all, index,
            x.get(all, index) + 2 * y.get(all, index) + (bias.type.empty() ? shift : own_bias) +
                static_cast<float>(index % 7));
      const long long term =
          static_cast<long long>(x.get(all, index) + y.get(all, index) + own_bias) * (index % 11);
      sums[which] += term, sums.back() += term;
    }
  }
  if (is_mixed && seed % 2 == 0) check(cuvarargs_batch_upload(batch.get(), nullptr));
  const device_array<long long> found{sums.size()};
  const std::size_t size = sizeof(cuvarargs_batch_call);
  run("step", batch.get(),
      {size,
       is_mixed ? CUVARARGS_APPLY_ON_COPIES : CUVARARGS_APPLY,
       {&shift, sizeof shift},
       0,
       nullptr,
       nullptr});
  REQUIRE(on_device.read() == memory);
  if (!is_mixed) return;
  run("weigh", batch.get(),
      {size, CUVARARGS_REDUCE_EACH, {}, type_named("long long"), found.data(), nullptr});
  run("weigh", batch.get(),
      {size, CUVARARGS_REDUCE, {}, type_named("long long"), found.data() + items.size(), nullptr});
  REQUIRE(found.read() == sums);
}

}  // namespace

TEST_CASE("random batches of any rank, strides and types equal a loop, and touch nothing else") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    check_random_batch(seed, seed % 3 != 0);
  }
}

TEST_CASE("a strided item may have over 2^31 elements" * doctest::test_suite("unsanitized")) {
  const view padded{"unsigned char", 0, {70000, 32768}, {32769, 1}};
  const device_array<char> memory{70000ULL * 32769};
  const auto batch = batch_of("unsigned char*, element_index");
  item{}.push(padded, memory.data()).add_to(batch.get());
  run("stamp", batch.get(),
      {sizeof(cuvarargs_batch_call), CUVARARGS_APPLY_ON_COPIES, {}, 0, nullptr, nullptr});
  for (const long long row : {0, 65535, 65536, 69999}) {
    std::vector<char> expected(32769);
    for (long long column = 0; column < 32768; ++column)
      expected[column] = static_cast<char>((row * 32768 + column) % 251);
    CHECK(memory.read(row * 32769, 32769) == expected);
  }
}
