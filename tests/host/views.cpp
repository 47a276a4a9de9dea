// Arrays, matrices, rows and tensors, read on the CPU. Host arrays stand in for device memory.
#include <cuvarargs/cuvarargs.hpp>
#include <numeric>

#include "support/checks.hpp"

using cuda::std::dextents;
using cuda::std::layout_left;
using cuda::std::layout_stride;
using cuda::std::mdspan;
using cuda::std::span;
using cuvarargs::list;
using cuvarargs::varargs_reader;

namespace {

template <typename T, typename Layout = cuda::std::layout_right, typename Index = int>
using matrix = mdspan<T, dextents<Index, 2>, Layout>;

struct dl_tensor {
  void* data;
  struct {
    int device_type, device_id;
  } device;
  int ndim;
  struct {
    std::uint8_t code, bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t *shape, *strides;
  std::uint64_t byte_offset;
};

int digits[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

}  // namespace

TEST_CASE("owners of host data are copied when pushed") {
  std::vector<int> vector{1, 2, 3};
  std::array<int, 3> array{1, 2, 3};
  int plain[3] = {1, 2, 3};
  list values;
  values.push(vector, array, plain, cuvarargs::copy(plain), cuvarargs::copy(vector.data(), 3),
              cuvarargs::copy(span<int>{plain}));
  vector[0] = array[0] = plain[0] = 100;
  for (const auto copy : varargs_reader{values}.rest<span<const int>>()) {
    CHECK(std::vector(copy.begin(), copy.end()) == std::vector{1, 2, 3});
    CHECK(reinterpret_cast<std::size_t>(copy.data()) % 16 == 0);
  }
  const varargs_reader reader{values};
  CHECK(reader.at<span<const int, 3>>(0)[2] == 3);
  CHECK_REFUSED(EXTENT_MISMATCH, "an extent of 4, found 3", reader.at<span<const int, 4>>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "expected span<int>, found span<const int>",
                reader.at<span<int>>(0));
}

TEST_CASE("vectors of bool, of strings and of pointers read as users expect") {
  list values;
  values.push(std::vector{true, false, true}, std::vector<std::string>{"ab", "", "c"},
              std::vector<int*>{digits + 4}, std::vector<std::vector<bool>>{{true}, {false, true}});
  varargs_reader reader{values};
  const auto bits = reader.next<span<const bool>>();
  CHECK(std::vector<bool>(bits.begin(), bits.end()) == std::vector{true, false, true});
  CHECK(reader.next<cuvarargs::jagged<char>>()[2][0] == 'c');
  CHECK(reader.is<span<const int* const>>());
  CHECK(reader.next<span<int* const>>()[0][1] == 5);
  CHECK(reader.next<cuvarargs::jagged<bool>>()[1][1]);
}

TEST_CASE("arrays of any rank read as mdspans") {
  const int cube[2][1][3] = {{{0, 1, 2}}, {{3, 4, 5}}};
  list values;
  values.push(cube, cuvarargs::copy(matrix<int, layout_left>{digits, 2, 5}));
  const varargs_reader reader{values};
  CHECK(reader.at<mdspan<const int, dextents<short, 3>>>(0)(1, 0, 2) == 5);
  CHECK(reader.at<mdspan<const int, cuda::std::extents<int, 2, 1, 3>>>(0)(1, 0, 0) == 3);
  CHECK(reader.at<matrix<const int>>(1)(1, 3) == 7);
  CHECK_REFUSED(TYPE_MISMATCH, "found row-major 3-D view of const int",
                reader.at<matrix<const int>>(0));
  CHECK_REFUSED(EXTENT_MISMATCH, "expected an extent of 4, found 5",
                reader.at<mdspan<const int, cuda::std::extents<int, 2, 4>>>(1));
}

TEST_CASE("contiguous reads as strided, and strided as contiguous only if it is") {
  const auto columns = [](int count) {
    const layout_stride::mapping<dextents<int, 2>> first{dextents<int, 2>{2, count},
                                                         cuda::std::array<int, 2>{5, 1}};
    return matrix<int, layout_stride>{digits, first};
  };
  list values;
  values.push(columns(4), columns(5), matrix<int, layout_left>{digits, 2, 5},
              cuvarargs::copy(columns(4)), span<int>{digits});
  const varargs_reader reader{values};
  const auto four = reader.at<matrix<int, layout_stride>>(0);
  int sum = 0;
  for (int at = 0; at < 8; ++at) sum += four(at / 4, at % 4);
  CHECK(sum == 32);
  CHECK(four(1, 2) == 7);
  CHECK_REFUSED(TYPE_MISMATCH, "found strided 2-D view of int", reader.at<matrix<int>>(0));
  CHECK(reader.at<matrix<int>>(1)(1, 4) == 9);
  CHECK(reader.at<matrix<int, layout_left>>(2)(1, 2) == 5);
  CHECK(reader.at<matrix<int, layout_stride>>(2)(1, 2) == 5);
  CHECK_REFUSED(TYPE_MISMATCH, "found column-major", reader.at<matrix<int>>(2));
  CHECK(reader.at<matrix<const int>>(3)(1, 2) == 7);
  CHECK(reader.at<mdspan<int, dextents<int, 1>, layout_stride>>(4)(6) == 6);
}

TEST_CASE("a pitch need not be a multiple of the element") {
  alignas(4) unsigned char image[4][512];
  std::memset(image, 0xFF, sizeof image);
  for (int at = 0; at < 20; ++at) {
    const int label = at / 5 * 10 + at % 5;
    const float3 pixel{static_cast<float>(label), 0, 0};
    std::memcpy(image[at / 5] + at % 5 * sizeof pixel, &pixel, sizeof pixel);
  }
  const cudaPitchedPtr allocation{image, 512, 60, 4};
  list values;
  values.push(cuvarargs::pitched<float3>(allocation), allocation);
  const varargs_reader reader{values};
  const auto pixels = reader.at<cuvarargs::strided<float3, 2>>(0);
  float sum = 0;
  for (int at = 0; at < 20; ++at) sum += pixels(at / 5, at % 5).x;
  CHECK(pixels(3, 4).x == 34);
  CHECK(sum == 340);
  CHECK(reader.at<matrix<unsigned char, layout_stride>>(1).stride(0) == 512);
  CHECK_REFUSED(STRIDE_MISMATCH, "cuvarargs::strided", reader.at<matrix<float3, layout_stride>>(0));
  CHECK_REFUSED(BAD_PITCH, "argument 2: a pitch of 59 bytes is less than a row's 60",
                values.push(cuvarargs::pitched(pixels.data, 5, 4, 59)));
  CHECK_REFUSED(MISALIGNED, "byte stride", values.push(cuvarargs::pitched(pixels.data, 5, 4, 62)));
  CHECK_REFUSED(INVALID_ARGUMENT, "xsize", values.push(cuvarargs::pitched<double>(allocation)));
}

TEST_CASE("rows read alike from the list and from separate allocations") {
  list values;
  values.push(std::vector<std::vector<int>>{{1, 2, 3}, {}, {4}, {5, 6}},
              std::vector<span<int>>{{digits + 1, 3}, {}, {digits + 4, 1}, {digits + 5, 2}});
  for (const auto rows : varargs_reader{values}.rest<cuvarargs::jagged<int>>()) {
    std::vector<int> lengths;
    std::vector<int> sums;
    for (const auto row : rows) {
      lengths.push_back(static_cast<int>(row.size()));
      sums.push_back(std::accumulate(row.begin(), row.end(), 0));
    }
    CHECK(lengths == std::vector{3, 0, 1, 2});
    CHECK(sums == std::vector{6, 0, 4, 11});
    CHECK_REFUSED(OUT_OF_RANGE, "row 4 is out of range, as there are 4", rows[4]);
  }
  const varargs_reader reader{values};
  const auto spans = reader.at<span<const span<int>>>(1);
  CHECK((spans[3].data() == digits + 5 && spans[3].size() == 2));
  CHECK_REFUSED(TYPE_MISMATCH, "found jagged<int>", reader.at<span<const span<const int>>>(0));
}

TEST_CASE("lengths have 64 bits, and a narrow index type is a fault") {
  char* bytes = reinterpret_cast<char*>(digits);
  list values;
  values.push(span<char>{bytes, 4294967297},
              matrix<char, cuda::std::layout_right, long>{bytes, 65536, 65536});
  varargs_reader reader{values};
  CHECK(reader.at<span<char>>(0).size() == 4294967297);
  CHECK_FALSE(reader.try_next<mdspan<char, dextents<int, 1>>>());
  CHECK_REFUSED(EXTENT_OVERFLOW, "4294967297", reader.at<mdspan<char, dextents<unsigned, 1>>>(0));
  CHECK_REFUSED(EXTENT_OVERFLOW, "argument 1: the view spans 4294967296",
                reader.at<matrix<char>>(1));
  CHECK_REFUSED(EXTENT_OVERFLOW, "4294967296", reader.at<matrix<char, layout_stride>>(1));
}

TEST_CASE("an empty view may be null; any other must be there, and aligned") {
  list values;
  values.push(span<int>{}, matrix<int>{nullptr, 0, 3}, std::vector<int>{});
  CHECK(varargs_reader{values}.at<matrix<int, layout_left>>(1).extent(1) == 3);
  CHECK(varargs_reader{values}.at<span<const int>>(2).empty());
  int* null = nullptr;
  CHECK_REFUSED(NULL_VIEW, "argument 3: a view of 2 elements", values.push(span<int>{null, 2}));
  CHECK_REFUSED(NULL_VIEW, "6 elements", values.push(matrix<int>{null, 2, 3}));
  CHECK_REFUSED(NULL_VIEW, "argument 3", values.push(cuvarargs::copy(null, 1)));
  CHECK_REFUSED(MISALIGNED, "0x1002", values.push(span<int>{reinterpret_cast<int*>(0x1002), 1}));
  CHECK_REFUSED(INVALID_ARGUMENT, "negative",
                values.push(cuvarargs::strided<int, 1>{digits, {-1}, {4}}));
}

TEST_CASE("a DLTensor reads as a tensor, which converts with a check") {
  std::int64_t extents[] = {2, 3};
  std::int64_t strides[] = {5, -1};
  dl_tensor flipped{digits, {2, 0}, 2, {0, 32, 1}, extents, strides, 2 * sizeof(int)};
  list values;
  values.push(flipped, std::vector{0.5});
  flipped.device.device_type = 1;
  values.push(flipped, dl_tensor{digits + 3, {13, 0}, 0, {0, 32, 1}, nullptr, nullptr, 0});
  const auto tensors = varargs_reader{values}.rest<cuvarargs::tensor>();
  CHECK(tensors[0].data() == digits + 2);
  CHECK(tensors[0].element_type() == cuvarargs::type_of<int>);
  CHECK((tensors[0].rank() == 2 && tensors[0].size() == 6 && tensors[0].extent(1) == 3));
  CHECK((tensors[0].byte_stride(1) == -4 && !tensors[0].contiguous() && !tensors[0].read_only()));
  CHECK(tensors[0].as<cuvarargs::strided<int, 2>>()(1, 2) == 5);
  CHECK_FALSE(tensors[0].is<matrix<int, layout_stride>>());
  CHECK_REFUSED(OUT_OF_RANGE, "dimension 2", tensors[0].extent(2));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1: expected span<const float>, found span<const double>",
                tensors[1].as<span<const float>>());
  CHECK(tensors[2].as<matrix<const int>>()(1, 2) == 5);  // on the CPU, so it was copied
  CHECK(tensors[3].as<mdspan<int, cuda::std::extents<int>>>()() == 3);

  flipped.device.device_type = 10;
  CHECK_REFUSED(INVALID_ARGUMENT, "DLPack device", values.push(flipped));
  CHECK_REFUSED(NULL_VIEW, "argument 4",
                values.push(dl_tensor{nullptr, {2, 0}, 1, {0, 32, 1}, extents, nullptr, 8}));
  flipped.dtype.bits = 4;
  CHECK_REFUSED(INVALID_ARGUMENT, "DLPack dtype", values.push(flipped));
}
