// push_as, and the standard library's types.
#include <cuComplex.h>
#include <cuda.h>

#include <complex>
#include <cuda/std/complex>
#include <cuvarargs/cuvarargs.hpp>
#include <deque>
#include <map>
#include <unordered_map>
#include <valarray>
#include <variant>

#include "support/checks.hpp"
#include "support/dlpack.hpp"
#include "support/list_bytes.hpp"

using cuda::std::optional;
using cuda::std::span;
using cuvarargs::copy;
using cuvarargs::list;
using cuvarargs::named;
using cuvarargs::text;
using cuvarargs::varargs_reader;

namespace theirs {

struct matrix {
  float* data;
  std::size_t width, height, pitch;
};
struct options {
  int value;
};
enum class level { low = 1, high = 9 };
struct layer {
  std::string name;
  matrix weights;
  level rank;
};
template <typename T>
struct pooled {  // shaped like a device container, and yet on the host
  std::vector<T> items;
  const T* data() const { return items.data(); }
  std::size_t size() const { return items.size(); }
  void stream() const {}
};

template <typename T>
struct stream_ordered {
  T* first;
  T* data() { return first; }
  const T* data() const { return first; }
  std::size_t size() const { return 5; }
  cudaStream_t stream() const { return nullptr; }
};

struct every_second {
  const int* first;
  const int* data() const { return first; }
  std::size_t size() const { return 3; }
  int operator[](std::size_t index) const { return first[2 * index]; }
};
struct bare_view {
  const int* first;
  const int* data() const { return first; }
  std::size_t size() const { return 3; }
};

template <std::size_t Alignment>
struct alignas(Alignment) wide {
  int value;
};

}  // namespace theirs

template <>
struct cuvarargs::push_as<theirs::matrix> {
  static auto convert(const theirs::matrix& m) {
    return pitched(m.data, m.width, m.height, m.pitch);
  }
};
template <>
struct cuvarargs::push_as<theirs::level> {
  static double convert(theirs::level level) { return static_cast<int>(level); }
};
template <>
struct cuvarargs::push_as<theirs::layer> {
  static auto convert(const theirs::layer& layer) {
    return std::tie(layer.name, layer.weights, layer.rank);
  }
};
template <>
struct cuvarargs::push_as<theirs::options> {
  static auto convert(theirs::options given) {
    list inner;
    inner.push(given.value);
    return named(std::string(40, 'a'), nested(std::move(inner)));
  }
};
template <typename T>
struct cuvarargs::push_as<theirs::pooled<T>> {
  static const std::vector<T>& convert(const theirs::pooled<T>& pool) { return pool.items; }
};

namespace {

float* const device = reinterpret_cast<float*>(0x7000);

bool same(const list& left, const list& right) {
  return std::equal(left.bytes().begin(), left.bytes().end(), right.bytes().begin(),
                    right.bytes().end());
}

template <typename Host>
std::vector<int> copied(const Host& host) {
  list values;
  values.push(copy(host));
  const auto found = varargs_reader{values}.next<span<const int>>();
  return {found.begin(), found.end()};
}

template <std::size_t Alignment>
void check_alignment() {
  using item = theirs::wide<Alignment>;
  const auto is_right = [](span<const item> items) {
    return reinterpret_cast<std::uintptr_t>(items.data()) % Alignment == 0 &&
           items.back().value == 2;
  };
  const std::vector<item> items{{1}, {2}};
  list inner;
  inner.push("odd", items, std::vector{items, items});
  list outer;
  outer.push("x", cuvarargs::nested(inner)).append(inner).push(std::vector<char>(5000));
  outer.set(0, "a longer text");
  for (const list& each : {outer, reopened(outer)}) {
    const varargs_reader reader{each};
    CHECK(is_right(reader.at<varargs_reader>(1).at<span<const item>>(1)));
    CHECK(is_right(reader.at<span<const item>>(3)));
    CHECK(is_right(reader.at<cuvarargs::jagged<item>>(4)[1]));
  }
}

}  // namespace

TEST_CASE("push_as gives the bytes that pushing its result does") {
  const theirs::matrix weights{device, 5, 4, 512};
  CHECK(
      same(list{}.push(named("w", weights), theirs::level::high, theirs::pooled<int>{{1, 2}}),
           list{}.push(named("w", cuvarargs::pitched(device, 5, 4, 512)), 9.0, std::vector{1, 2})));
  CHECK(same(list{}.push(theirs::layer{"first", weights, theirs::level::low}),
             list{}.push("first", weights, 1.0)));
  CHECK(same(list{}.push(1.0).set(0, theirs::level::high), list{}.push(9.0)));
}

TEST_CASE("a conversion may give a name and a list that it made itself") {
  CHECK(same(list{}.push(theirs::options{3}),
             list{}.push(named(std::string(40, 'a'), cuvarargs::nested(list{}.push(3))))));
}

TEST_CASE("a stream-ordered container is a span of device memory, and keeps its const") {
  theirs::stream_ordered<float> floats{device};
  theirs::stream_ordered<void> bytes{device};
  CHECK(same(list{}.push(floats, std::as_const(floats), bytes),
             list{}.push(span<float>{device, 5}, span<const float>{device, 5},
                         span{reinterpret_cast<unsigned char*>(device), 5})));
}

TEST_CASE("a complex number reads as any kind of its width") {
  list values;
  values.push(std::complex<float>{1, 2}, std::vector{std::complex<double>{3, 4}}, float2{5, 6});
  const varargs_reader reader{values};
  CHECK(reader.at<cuda::std::complex<float>>(0).imag() == 2);
  CHECK(reader.at<std::complex<float>>(0).real() == 1);
  CHECK(reader.at<cuComplex>(0).y == 2);
  CHECK(reader.at<span<const cuDoubleComplex>>(1)[0].y == 4);
  CHECK_REFUSED(TYPE_MISMATCH, "expected double2", reader.at<cuDoubleComplex>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "found float2", reader.at<std::complex<float>>(2));
  CHECK_REFUSED(MISALIGNED, "alignment, 8",
                values.push(span{reinterpret_cast<std::complex<float>*>(device + 1), 1}));
}

TEST_CASE("an optional reads as libcu++'s, of whatever its value reads as") {
  list values;
  values.push(std::optional{3}, std::optional<int>{}, std::optional<std::string>{"yes"},
              std::optional<std::vector<int>>{}, std::optional{std::vector{7}}, optional<int>{4},
              std::optional{theirs::level::high}, optional<span<float>>{span{device, 2}});
  const list opened = reopened(values);
  varargs_reader reader{opened};
  CHECK(reader.next<optional<int>>().value_or(0) == 3);
  CHECK(!reader.next<optional<int>>());
  CHECK(!reader.is<optional<span<const int>>>());
  CHECK(reader.next<optional<text>>().value_or("") == "yes");
  CHECK(!reader.next<optional<span<const int>>>());
  CHECK(reader.next<optional<span<const int>>>().value_or(span<const int>{})[0] == 7);
  CHECK(reader.next<optional<int>>().value_or(0) == 4);
  CHECK(reader.next<optional<double>>().value_or(0) == 9);
  CHECK(reader.next<optional<span<float>>>().value_or(span<float>{}).data() == device);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 4: expected text", reader.at<optional<text>>(4));
  CHECK_REFUSED(TYPE_MISMATCH, "optional<float>", reader.at<optional<float>>(0));
}

TEST_CASE("variants, pairs, tuples and maps give what they hold") {
  using either = std::variant<int, std::string>;
  CHECK(same(list{}.push(either{1}, named("b", either{"two"})), list{}.push(1, named("b", "two"))));
  CHECK(same(list{}.push(std::pair{1, std::tuple{2.0, std::vector{3}}}, std::tuple{}),
             list{}.push(1, 2.0, std::vector{3})));
  CHECK(same(list{}.push(std::map<std::string, either>{{"b", "two"}, {"a", 1}}),
             list{}.push(named("a", 1), named("b", "two"))));
  list values;
  values.push(std::unordered_map<std::string_view, double>{{"x", 1}, {"y", 2}});
  CHECK(varargs_reader{values}.get<double>("y") == 2);

  const list before = values;
  CHECK_REFUSED(INVALID_ARGUMENT, "argument 2: a name takes one",
                values.push(named("p", std::pair{1, 2})));
  CHECK_REFUSED(INVALID_ARGUMENT, "has one name",
                values.push(named("m", std::map<std::string, int>{{"k", 1}})));
  CHECK_REFUSED(DUPLICATE_NAME, "\"x\"",
                values.push(std::map<std::string, int>{{"a", 1}, {"x", 1}}));
  CHECK_REFUSED(INVALID_ARGUMENT, "not one argument", values.set("x", std::pair{1.0, 2.0}));
  CHECK(same(values, before));
}

TEST_CASE("append pushes all of another list, or nothing") {
  list values;
  values.push(1, "two");
  CHECK(same(values.append(values).append(list{}.push(named("a", std::vector{3}))),
             list{}.push(1, "two", 1, "two", named("a", std::vector{3}))));
  const list before = values;
  CHECK_REFUSED(DUPLICATE_NAME, "argument 6", values.append(list{}.push(0, named("a", 0))));
  CHECK(same(values, before));
}

TEST_CASE("V8: copy takes the logical elements of any container") {
  const int digits[] = {0, 1, 2, 3, 4, 5};
  CHECK(copied(theirs::every_second{digits}) == std::vector{0, 2, 4});
  CHECK(copied(theirs::bare_view{digits}) == std::vector{0, 1, 2});
  CHECK(copied(std::deque{4, 5, 6}) == std::vector{4, 5, 6});
  CHECK(copied(std::valarray{7, 8}) == std::vector{7, 8});
  CHECK(copied(cuvarargs::strided<const int, 1>{digits + 5, {3}, {-8}}) == std::vector{5, 3, 1});
}

TEST_CASE("R10: arrays of over-aligned types are aligned, wherever they go") {
  check_alignment<32>();
  check_alignment<64>();
  check_alignment<128>();
}

TEST_CASE("a tensor map is read where it lies, aligned") {
  CUtensorMap map{};
  map.opaque[15] = 7;
  list values;
  values.push("odd", named("map", map), map);
  varargs_reader reader{values};
  const auto& found = reader.get<CUtensorMap>("map");
  CHECK(found.opaque[15] == 7);
  CHECK(reinterpret_cast<std::uintptr_t>(&found) % 128 == 0);
  reader.next<text>();
  CHECK(&reader.rest<CUtensorMap>()[0] == &found);
}

TEST_CASE("V14: an mdspan's strides may not overlap") {
  using any_strides =
      cuda::std::mdspan<float, cuda::std::dextents<int, 2>, cuda::std::layout_stride>;
  using view = cuvarargs::strided<float, 2>;
  list values;
  values.push(view{device, {3, 3}, {8, 4}}, view{device, {3, 3}, {4, 4}},
              view{device, {4, 3}, {20, 8}});
  const varargs_reader reader{values};
  CHECK_REFUSED(STRIDE_MISMATCH, "8 bytes overlaps", reader.at<any_strides>(0));
  CHECK_REFUSED(STRIDE_MISMATCH, "overlaps", reader.at<any_strides>(1));
  CHECK(reader.at<view>(0).extent(0) == 3);
  CHECK(&reader.at<any_strides>(2)(1, 2) == device + 9);
}

#if CUDART_VERSION >= 13000
TEST_CASE("V14: a vector aligned to 16 does not read as one aligned to 32") {
  list values;
  values.push(std::vector<double4_16a>(2), std::vector<double4_32a>(2));
  const varargs_reader reader{values};
  CHECK_REFUSED(TYPE_MISMATCH, "double4_32a", reader.at<span<const double4_32a>>(0));
  CHECK(reinterpret_cast<std::uintptr_t>(reader.at<span<const double4_32a>>(1).data()) % 32 == 0);
}
#endif

TEST_CASE("V15, R7: a versioned DLPack tensor keeps its flag, and its stride may wrap") {
  std::int64_t extent = 10;
  dl_managed_tensor managed = managed_floats(device, extent);
  list values;
  values.push(managed);
  managed.flags = 1;
  values.push(managed);
  std::int64_t reversed = (1LL << 62) - 1;
  values.push(managed_floats(device + 9, extent, 0, &reversed).dl_tensor);
  const list opened = reopened(values);
  const varargs_reader reader{opened};
  CHECK(reader.at<span<float>>(0).size() == 10);
  CHECK(reader.at<span<const float>>(1).data() == device);
  CHECK_REFUSED(TYPE_MISMATCH, "found span<const float>", reader.at<span<float>>(1));
  CHECK(&reader.at<cuvarargs::strided<float, 1>>(2)(9) == device);

  managed.dl_tensor.dtype = {17, 4, 2};
  CHECK_REFUSED(INVALID_ARGUMENT, "narrower than a byte", values.push(managed));
  managed.version.major = 2;
  CHECK_REFUSED(INVALID_ARGUMENT, "version of DLPack", values.push(managed));
}

TEST_CASE("a function's pointer has its signature's type, and a host function's is refused") {
  using unary = float (*)(float);
  list values;
  values.push(reinterpret_cast<unary>(device));
  const varargs_reader reader{values};
  CHECK(reinterpret_cast<float*>(reader.at<unary>(0)) == device);
  CHECK_REFUSED(TYPE_MISMATCH, "found float (float)*", reader.at<float (*)(double)>(0));
  CHECK_REFUSED(INVALID_ARGUMENT, "on the host", values.push(&same));
  CHECK_REFUSED(INVALID_ARGUMENT, "on the host", values.push(std::optional{&same}));
  values.push(std::optional{reinterpret_cast<unary>(device)});
  CHECK(varargs_reader{values}.at<optional<unary>>(1).has_value());
  CHECK_REFUSED(INVALID_ARGUMENT, "on the host", values.push(std::vector{&same}));
}
