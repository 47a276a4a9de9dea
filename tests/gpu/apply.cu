// Batches, against a loop on the CPU.
#include <numeric>
#include <random>

#include <cuvarargs/batch/apply.cuh>

#include "gpu/fixture.cuh"

using cuda::std::span;
using cuvarargs::chunk_length;

namespace {

struct twice {
  __device__ void operator()(float& x) const { x *= 2; }
};

struct increment {
  __device__ void operator()(unsigned char& x) const { ++x; }
};

struct add_up {
  __device__ void operator()(std::size_t item, std::size_t offset, span<const float> x,
                             float* total, std::size_t* ends) const {
    for (std::size_t at = threadIdx.x; at < x.size(); at += cuvarargs::chunk_threads)
      atomicAdd(total, x[at]);
    atomicMax(reinterpret_cast<unsigned long long*>(ends + item), offset + x.size());
  }
};

struct reverse_chunk {
  __device__ void operator()(std::size_t /*item*/, std::size_t /*offset*/, span<int> x) const {
    __shared__ int staged[chunk_length];
    for (std::size_t at = threadIdx.x; at < x.size(); at += cuvarargs::chunk_threads)
      staged[at] = x[at];
    __syncthreads();
    for (std::size_t at = threadIdx.x; at < x.size(); at += cuvarargs::chunk_threads)
      x[at] = staged[x.size() - 1 - at];
  }
};

// It reads y after it writes x, so it tells whether an alias was honoured.
struct mix {
  template <typename X, typename Y>
  __host__ __device__ void operator()(X& x, const Y& y, int a) const {
    x = static_cast<X>(x + a);
    x = static_cast<X>(x * 3 + y);
  }
};

struct number {
  __device__ void operator()(std::size_t index, int& x, int base) const {
    x = base + static_cast<int>(index);
  }
};

struct rgb {
  unsigned char red, green, blue;
};

// Tensors of lengths round every boundary, at odd addresses, with guards between them.
template <typename X, typename Y>
void check_random_batch(unsigned seed) {
  std::mt19937 random{seed};
  std::vector<std::array<std::size_t, 3>> items;  // length, and the offsets of x and y
  std::size_t end = 0;
  for (unsigned item = random() % 60; item > 0; --item) {
    const std::size_t edges[] = {2,   4,    16,           128,
                                 512, 2048, chunk_length, 3 * std::size_t{chunk_length}};
    const std::size_t length = edges[random() % 8] + random() % 5 - 2;
    const bool aligned = random() % 2 == 0;
    end = (end + 16) / 16 * 16;
    items.push_back(
        {length, end + (aligned ? 0 : random() % 4), end + (aligned ? 0 : random() % 4)});
    end += length + 4;
  }
  std::vector<X> x(end);
  std::vector<Y> y(end);
  for (std::size_t at = 0; at < end; ++at)
    x[at] = static_cast<X>(random() % 20), y[at] = static_cast<Y>(random() % 20);
  const device_array<X> device_x{x};
  const device_array<Y> device_y{y};
  cuvarargs::batch<X*, const Y*, int> tensors;
  for (const auto& [length, x_at, y_at] : items) {
    const int a = static_cast<int>(random() % 5);
    const bool in_place = std::is_same_v<X, Y> && a == 0;
    const Y* source = in_place ? reinterpret_cast<const Y*>(&x[x_at]) : &y[y_at];
    tensors.add(
        length, device_x.data() + x_at,
        in_place ? reinterpret_cast<const Y*>(device_x.data() + x_at) : device_y.data() + y_at,
        a + 1);
    for (std::size_t at = 0; at < length; ++at) mix{}(x[x_at + at], source[at], a + 1);
  }
  seed % 2 == 0 ? cuvarargs::apply(mix{}, tensors) : cuvarargs::apply_on_copies(mix{}, tensors);
  REQUIRE_MESSAGE(device_x.read() == x, "seed ", seed);
  REQUIRE(device_y.read() == y);
}

}  // namespace

TEST_CASE("random batches match a CPU loop, and leave their guards alone") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    check_random_batch<float, float>(seed);
    check_random_batch<unsigned char, unsigned char>(seed);
    check_random_batch<short, double>(seed);
  }
}

TEST_CASE("an empty tensor anywhere cancels nobody's work") {
  cuvarargs::batch<float*> tensors;
  cuvarargs::apply(twice{}, tensors);
  for (int item = 0; item < 1000; ++item) tensors.add(0, nullptr);
  cuvarargs::apply(twice{}, tensors);
  for (int empty = 0; empty < 200; ++empty) {
    const device_array<float> ones{std::vector<float>(200, 1)};
    tensors.clear();
    for (int item = 0; item < 200; ++item) tensors.add(item == empty ? 0 : 1, ones.data() + item);
    cuvarargs::apply(twice{}, tensors);
    std::vector<float> expected(200, 2);
    expected[empty] = 1;
    REQUIRE(ones.read() == expected);
  }
}

TEST_CASE("apply_chunks gives each chunk its item, offset and per-item pointers") {
  std::vector<float> host{1, 2, 3};
  host.resize(3 + 2 * chunk_length + 1, 1);
  const device_array<float> values{host};
  const device_array<float> totals{5};
  const device_array<std::size_t> ends{5};
  cuvarargs::batch<const float*, cuvarargs::per_item<float*>, cuvarargs::per_item<std::size_t*>>
      tensors;
  const std::vector<std::size_t> lengths{0, 2, 0, 1, 2 * chunk_length + 1};
  const float* next = values.data();
  for (const std::size_t length : lengths) {
    tensors.add(length, next, totals.data() + tensors.size(), ends.data());
    next += length;
  }
  cuvarargs::apply_chunks(add_up{}, tensors);
  CHECK(totals.read() == std::vector<float>{0, 3, 0, 3, 2 * chunk_length + 1});
  CHECK(ends.read() == lengths);
}

TEST_CASE("a chunk's threads may share memory and wait for each other") {
  constexpr int whole = chunk_length;
  std::vector<int> expected(3 * whole + 300);
  std::iota(expected.begin(), expected.end(), 0);
  const device_array<int> values{expected};
  cuvarargs::batch<int*> tensors;
  int start = 0;
  for (const int length : {0, 1, 200, 2 * whole + 99, whole}) {
    tensors.add(length, values.data() + start);
    const auto tensor = expected.begin() + start;
    for (int offset = 0; offset < length; offset += whole)
      std::reverse(tensor + offset, tensor + std::min(offset + whole, length));
    start += length;
  }
  cuvarargs::apply_chunks(reverse_chunk{}, tensors);
  CHECK(values.read() == expected);
}

TEST_CASE("a batch may be kept, captured, and of elements of odd size") {
  const owned_stream stream;
  const device_array<rgb> pixels{std::vector<rgb>(5000, {1, 2, 3})};
  cuvarargs::batch<rgb*> tensors;
  for (int item = 0; item < 5000; ++item) tensors.add(1, pixels.data() + item);
  const auto brighten = [] __device__(rgb & pixel) { ++pixel.green; };
  auto kept = std::make_optional(upload(tensors, stream));
  for (int turn = 0; turn < 20; ++turn) cuvarargs::apply(brighten, *kept, stream);
  const owned_executable graph = instantiate(capture(stream, [&] {
    cuvarargs::apply(brighten, *kept, stream);
    cuvarargs::apply(brighten, tensors, stream);
  }));
  kept.reset();
  tensors.clear();
  for (int turn = 0; turn < 3; ++turn) cuda_ok(cudaGraphLaunch(graph.get(), stream));
  const std::vector<rgb> found = pixels.read();
  CHECK(std::all_of(found.begin(), found.end(), [](rgb pixel) {
    return pixel.red == 1 && pixel.green == 28 && pixel.blue == 3;
  }));
}

TEST_CASE("a tensor may have more than 2^31 elements" * doctest::test_suite("unsanitized")) {
  constexpr std::size_t length = 2147483653;
  const device_array<unsigned char> bytes{length + 1};
  cuvarargs::batch<unsigned char*> tensors;
  tensors.add(length, bytes.data());
  cuvarargs::apply(increment{}, tensors);
  for (const std::size_t at : {0UL, (1UL << 31) - 1, 1UL << 31, length - 1}) CHECK(bytes[at] == 1);
  CHECK(bytes[length] == 0);
}

TEST_CASE("V4: items that overlap run in order") {
  std::mt19937 random{1};
  for (int round = 0; round < 40; ++round) {
    std::vector<unsigned> expected(round % 2 == 0 ? 40000 : 400000);
    std::iota(expected.begin(), expected.end(), 0);
    const device_array<unsigned> values{expected};
    cuvarargs::batch<unsigned*, const unsigned*, int> tensors;
    for (int item = 0; item < 30; ++item) {
      const std::size_t length = random() % 10000;
      const std::size_t x = random() % (expected.size() - length);
      std::size_t y = random() % (expected.size() - length);
      if (y < x + length && x < y + length) y = x;
      tensors.add(length, values.data() + x, values.data() + y, item);
      for (std::size_t at = 0; at < length; ++at) mix{}(expected[x + at], expected[y + at], item);
    }
    const auto run = [&](const auto& source) {
      round % 4 < 2 ? cuvarargs::apply(mix{}, source) : cuvarargs::apply_on_copies(mix{}, source);
    };
    round % 8 < 4 ? run(tensors) : run(upload(tensors));
    REQUIRE(values.read() == expected);
  }
}

TEST_CASE("V5, V6: apply gives real references, and writes only what the functor does") {
  constexpr int length = 1 << 20;
  const device_array<int> values{length};
  const owned_stream streams[2];
  cuvarargs::batch<int*, int> halves[2];
  const auto count_own = [first = values.data()] __device__(int& x, int parity) {
    if ((&x - first) % 2 == parity) atomicAdd(&x, 1);
  };
  for (const int parity : {0, 1}) halves[parity].add(length, values.data(), parity);
  for (int turn = 0; turn < 40; ++turn)
    cuvarargs::apply(count_own, halves[turn % 2], streams[turn % 2]);
  CHECK(values.read() == std::vector<int>(length, 20));
}

TEST_CASE("V7: a written column that overlaps another of its item is refused") {
  const device_array<int> x{std::vector{1, 2, 3}};
  cuvarargs::batch<int*, const int*, int> shifted;
  shifted.add(2, x.data() + 1, x.data(), 0);
  CHECK_REFUSED(INVALID_ARGUMENT, "item 0: column 0 at", cuvarargs::apply(mix{}, shifted));
  CHECK_REFUSED(INVALID_ARGUMENT, "overlaps column 1",
                cuvarargs::apply_on_copies(mix{}, upload(shifted)));
  CHECK(x.read() == std::vector{1, 2, 3});
}

TEST_CASE("element_index gives each element's index in its item") {
  for (const bool on_copies : {false, true}) {
    const device_array<int> values{30000};
    cuvarargs::batch<cuvarargs::element_index, int*, int> tensors;
    for (const int start : {0, 10000, 20001}) {
      tensors.add(start == 10000 ? 10001 : start == 0 ? 10000 : 9999, values.data() + start, start);
    }
    on_copies ? cuvarargs::apply_on_copies(number{}, tensors) : cuvarargs::apply(number{}, tensors);
    std::vector<int> expected(30000);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(values.read() == expected);
  }
}
