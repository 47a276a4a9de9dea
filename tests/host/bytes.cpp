// The wire format, and bytes from outside.
#include <cuda.h>

#include <complex>
#include <fstream>
#include <iterator>

#include "support/checks.hpp"
#include "support/random_list.cuh"

using cuvarargs::list;
using cuvarargs::named;

namespace golden {
struct point {
  float x, y;
};
struct block {
  float values[32];
};
struct alignas(64) line {
  char bytes[64];
};
struct model {
  short steps;
  double start;
  std::vector<line> lines;
};
CUVARARGS_FIELDS(model, steps, start, lines);
}  // namespace golden

namespace {

using bytes = std::vector<unsigned char>;

bytes bytes_of(const list& values) {
  const auto* first = reinterpret_cast<const unsigned char*>(values.bytes().data());
  return {first, first + values.bytes().size()};
}

list open(const bytes& stored) { return list::from_bytes(stored.data(), stored.size()); }

// One of every kind. tests/encode_from_spec.py builds the same list from docs/format.md alone.
list golden_list() {
  auto* device = reinterpret_cast<float*>(0x7000);
  const short matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
  list values;
  values.push(true, named("beta", 0.5), __half{1.5F}, uchar3{1, 2, 3}, golden::point{1, 2},
              static_cast<const float*>(device), named("a_longer_name", "text"),
              std::vector{7, 8, 9}, matrix, cuda::std::span<float>{device, 4294967297},
              cuvarargs::pitched(device, 5, 4, 512), std::vector<std::vector<int>>{{1, 2}, {}, {3}},
              std::vector<cuda::std::span<float>>{{device, 2}},
              cuvarargs::nested(list{}.push(10, 11)));
  for (int term = 0; term < 3; ++term) values.push(static_cast<float>(term), device + term);
  return values;
}

// Lists that version 2 gives odd arguments and runs.
list irregular_list() {
  auto* device = reinterpret_cast<float*>(0x7000);
  list one_const;
  list one_int;
  list mixed;
  one_const.push(1.0);
  for (int index = 0; index < 40; ++index) {
    index == 30 ? one_const.push(static_cast<const float*>(device)) : one_const.push(device);
    index == 39 || index == 20 ? one_int.push(device, index) : one_int.push(device, 0.5F);
    index* index / 7 % 3 == 0 ? mixed.push(index, device) : mixed.push(0.5F, device);
  }
  return list{}.push(cuvarargs::nested(one_const), cuvarargs::nested(one_int),
                     cuvarargs::nested(mixed));
}

bytes golden_file(const std::string& name) {
  std::ifstream file{GOLDEN_FOLDER "/" + name + ".bin", std::ios::binary};
  return {std::istreambuf_iterator<char>{file}, {}};
}

}  // namespace

TEST_CASE("the golden bytes of each version open whole") {
  for (const auto& [name, values] :
       {std::pair{"every_kind", golden_list()}, {"irregular", irregular_list()}}) {
    CHECK(golden_file(std::string{"v2_"} + name) == bytes_of(values));
    bytes old = golden_file(std::string{"v1_"} + name);
    CHECK(bytes_of(open(old)) == bytes_of(values));
    old[32] ^= 1;
    CHECK_REFUSED(BAD_BYTES, "byte 32", open(old));
  }
}

TEST_CASE("the golden bytes of a record with an over-aligned array") {
  const bytes stored = golden_file("v2_record");
  CHECK(bytes_of(list{}.push(golden::model{3, 0.5, {{{7}}}})) == stored);
  CHECK(bytes_of(open(stored)) == stored);
}

TEST_CASE("version 1 opens with the types that it held in another way") {
  using cuda::std::span;
  const list values = open(bytes_of(open(golden_file("v1_changed_kinds"))));
  cuvarargs::varargs_reader reader{values};
  CHECK(reader.next<std::complex<float>>().imag() == 2);
  CHECK(reader.next<span<const std::complex<double>>>()[0].real() == 3);
  CHECK(reader.next<span<std::complex<float>>>().size() == 2);
  CHECK(reader.next<CUtensorMap>().opaque[15] == 7);
  CHECK(reader.next<span<const golden::block>>()[0].values[0] == 5);
  CHECK(reader.next<std::optional<int>>() == 3);
  CHECK(reader.next<cuvarargs::varargs_reader>().is<std::complex<float>*>());
  CHECK(reader.next<cuvarargs::tensor>().data() == reinterpret_cast<void*>(0x7004));
}

TEST_CASE("a regular list costs its values and 16 bytes for each member of its group") {
  list values;
  for (int index = 0; index < 2000; ++index) values.push(index);
  CHECK(values.bytes().size() == 64 + 16 + 8000);
  values.clear();
  values.push(1.0);
  for (int index = 0; index < 1000; ++index) values.push(1, 2, 3.0F);
  CHECK(values.bytes().size() == 64 + 4 * 16 + 8 + 12000);
}

TEST_CASE("every list opens as itself, from any alignment") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const bytes original = bytes_of(random_list::generator{seed}.make(60).list);
    bytes shifted{0};
    shifted.insert(shifted.end(), original.begin(), original.end());
    REQUIRE(bytes_of(list::from_bytes(shifted.data() + 1, original.size())) == original);
  }
}

TEST_CASE("the validator names the bad byte") {
  const bytes good = bytes_of(list{}.push(std::vector<char>{1, 2, 3}, true, 5, 6, 7));
  const auto with = [&](std::size_t offset, unsigned char value) {
    bytes changed = good;
    changed.at(offset) = value;
    return open(changed);
  };
  CHECK(with(64, 9).size() == 5);
  CHECK_REFUSED(BAD_BYTES, "byte 0: this is not a cuvarargs list", with(0, 0));
  CHECK_REFUSED(BAD_BYTES, "byte 2: this release has no such version", with(2, 3));
  CHECK_REFUSED(BAD_BYTES, "byte 4:", with(7, 1));
  CHECK_REFUSED(BAD_BYTES, "byte 8:", with(8, 0));
  CHECK_REFUSED(BAD_BYTES, "byte 20:", with(20, 4));
  CHECK_REFUSED(BAD_BYTES, "byte 40:", with(40, 1));  // the group's const bits
  CHECK_REFUSED(BAD_BYTES, "byte 72: the serializer writes another value", with(72, 1));
  CHECK_REFUSED(BAD_BYTES, "byte 96: no such type", with(96, 7));
  CHECK_REFUSED(BAD_BYTES, "byte 120: the value lies outside", with(121, 1));
  CHECK_REFUSED(BAD_BYTES, "byte 124:", with(124, 0));  // the repeat summary's stride
  CHECK_REFUSED(BAD_BYTES, "byte 128: this points outside", with(136, 200));
  CHECK_REFUSED(BAD_BYTES, "byte 160: not a bool", with(160, 2));
}

TEST_CASE("a changed byte is refused or gives a valid list, and a cut list is refused") {
  const bytes good = bytes_of(golden_list().push(cuvarargs::nested(irregular_list())));
  for (std::size_t offset = 0; offset < good.size(); ++offset) {
    CHECK_REFUSED(BAD_BYTES, "byte",
                  open({good.begin(), good.begin() + static_cast<long>(offset)}));
    for (const unsigned flip : {0x01, 0x10, 0x80, 0xFF}) {
      bytes changed = good;
      changed[offset] ^= flip;
      bytes reopened = changed;
      const refusal found = refusal_of([&] { reopened = bytes_of(open(changed)); });
      REQUIRE(reopened == changed);
      REQUIRE((found.status == CUVARARGS_OK || found.status == CUVARARGS_BAD_BYTES));
    }
  }
}
