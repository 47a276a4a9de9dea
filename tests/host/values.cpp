// Values and groups, read on the CPU.
#include <cuda/std/complex>
#include <cuvarargs/cuvarargs.hpp>

#include "support/checks.hpp"
#include "support/random_list.cuh"

using cuvarargs::list;
using cuvarargs::varargs_reader;

namespace geo {
struct point {
  float x, y;
};
struct size {
  float width, height;
};
}  // namespace geo

TEST_CASE("a list gives its count, then its arguments, then no more") {
  list values;
  CHECK(varargs_reader{values}.size() == 0);
  values.push(10, 20);
  varargs_reader reader{values};
  CHECK(reader.size() == 2);
  CHECK(reader.next<int>() == 10);
  CHECK(reader.remaining() == 1);
  CHECK(reader.next<int>() == 20);
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 2: the list has only 2", reader.next<int>());
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 4294967296", reader.at<int>(1ULL << 32));
  CHECK_FALSE(reader.is<int>());
  CHECK_FALSE(reader.try_next<int>());
}

TEST_CASE("a double never reads as a float") {
  list values;
  values.push(2.0, 2.0F);
  varargs_reader reader{values};
  CHECK(refusal_of([&] { reader.next<float>(); }).message ==
        "argument 0: expected float, found double");
  CHECK_FALSE(reader.try_next<float>());
  CHECK(*reader.try_next<double>() == 2.0);
  CHECK(reader.next<float>() == 2.0F);
}

TEST_CASE("halves keep their bits and their type") {
  list values;
  values.push(__half{1.5F}, __half{-0.0F}, __half{65504.0F});
  const varargs_reader reader{values};
  CHECK(static_cast<__half_raw>(reader.at<__half>(0)).x == 0x3E00);
  CHECK(static_cast<__half_raw>(reader.at<__half>(1)).x == 0x8000);
  CHECK(static_cast<__half_raw>(reader.at<__half>(2)).x == 0x7BFF);
  CHECK_REFUSED(TYPE_MISMATCH, "expected int16_t, found __half", reader.at<short>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "expected __nv_bfloat16", reader.at<__nv_bfloat16>(0));
}

TEST_CASE("an integer's type is its size and sign") {
  list values;
  values.push(4294967297L, 4294967297LL, std::int64_t{4294967297}, std::size_t{1} << 40);
  const varargs_reader reader{values};
  for (std::size_t index = 0; index < 3; ++index) {
    CHECK(reader.at<long>(index) == 4294967297);
    CHECK(reader.at<long long>(index) == 4294967297);
    CHECK_REFUSED(TYPE_MISMATCH, "expected int, found int64_t", reader.at<int>(index));
  }
  CHECK(reader.at<unsigned long long>(3) == 1ULL << 40);
  CHECK_REFUSED(TYPE_MISMATCH, "found uint64_t", reader.at<long>(3));
}

TEST_CASE("a pointer may gain const or become void, and nothing else") {
  float number = 0;
  float* pointer = &number;
  list values;
  values.push(pointer, static_cast<const float*>(pointer), &pointer, static_cast<void*>(pointer));
  const varargs_reader reader{values};
  CHECK(reader.at<const float*>(0) == pointer);
  CHECK(reader.at<void*>(0) == pointer);
  CHECK(reader.at<const void*>(1) == pointer);
  CHECK(reader.at<float* const*>(2) == &pointer);
  CHECK(reader.at<void*>(2) == &pointer);
  CHECK_REFUSED(TYPE_MISMATCH, "expected float*, found const float*", reader.at<float*>(1));
  CHECK_REFUSED(TYPE_MISMATCH, "expected void*", reader.at<void*>(1));
  CHECK_REFUSED(TYPE_MISMATCH, "expected double*", reader.at<double*>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "expected const float**", reader.at<const float**>(2));
  CHECK_REFUSED(TYPE_MISMATCH, "found void*", reader.at<float*>(3));
  CHECK_REFUSED(TYPE_MISMATCH, "expected uint64_t", reader.at<std::size_t>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "push a std::string_view", reader.at<cuvarargs::text>(0));
}

TEST_CASE("structs, vectors and complex numbers of one size stay apart") {
  list values;
  values.push(geo::point{1, 2}, float2{3, 4}, cuda::std::complex<float>{5, 6});
  const varargs_reader reader{values};
  CHECK(reader.at<geo::point>(0).y == 2);
  CHECK(reader.at<float2>(1).y == 4);
  CHECK(reader.at<cuda::std::complex<float>>(2).imag() == 6);
  CHECK_REFUSED(TYPE_MISMATCH, "expected geo::size, found geo::point", reader.at<geo::size>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "expected int2, found float2", reader.at<int2>(1));
  CHECK_REFUSED(TYPE_MISMATCH, "found cuda::std::complex<float>", reader.at<int2>(2));
}

TEST_CASE("visit takes an argument as the type that it has") {
  list values;
  values.push(true, std::int8_t{-2}, std::uint16_t{3}, 4U, 5L, 0.5F, 0.25, geo::point{7, 8},
              "text");
  varargs_reader reader{values};
  double sum = 0;
  std::string sizes;
  while (reader.remaining() > 2) {
    sum += reader.visit([&](auto value) {
      sizes += std::to_string(sizeof value);
      return static_cast<double>(value);
    });
  }
  CHECK(sum == 11.75);
  CHECK(sizes == "1124848");
  CHECK(reader.visit<char, geo::point>([](auto value) { return sizeof value; }) == 8);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 8: expected one of int, float, found text",
                reader.visit<int, float>([](auto /*value*/) {}));
}

TEST_CASE("groups read rightly after any head, and with any mix of const") {
  float data[100] = {};
  for (int head = 0; head < 4; ++head) {
    for (const int constant_every : {1, 2, 37, 1000}) {
      list values;
      for (int each = 0; each < head; ++each) values.push(each, 'c');
      for (int term = 0; term < 100; ++term) {
        values.push(static_cast<float>(term));
        term % constant_every == 0 ? values.push(&std::as_const(data)[term])
                                   : values.push(&data[term]);
        values.push(-term);
      }
      varargs_reader reader{values};
      for (int each = 0; each < head; ++each) reader.next<int>(), reader.next<char>();
      varargs_reader again = reader;
      const auto groups = reader.rest<float, const float*, int>();
      REQUIRE(groups.size() == 100);
      CHECK(reader.remaining() == 0);
      int term = 0;
      again.for_each<float, const float*, int>([&](float weight, const float* x, int negated) {
        CHECK((weight == term && x == data + term && negated == -term));
        CHECK((groups[term++] == cuda::std::tuple{weight, x, negated}));
      });
      CHECK(term == 100);
      CHECK_REFUSED(OUT_OF_RANGE, "group 100 is out of range", groups[100]);
    }
  }
}

// Every sequence of up to 12 ints and floats, against the group check's short cuts.
TEST_CASE("a group check accepts and refuses exactly what a check of each argument would") {
  const auto agrees = [](const list& values, unsigned floats, std::size_t first, auto... group) {
    const bool is_float[] = {std::is_same_v<decltype(group), float>...};
    std::string expected = (values.size() - first) % sizeof...(group) == 0 ? "" : "whole groups";
    for (std::size_t index = first; expected.empty() && index < values.size(); ++index) {
      if ((floats >> index & 1U) != is_float[(index - first) % sizeof...(group)]) {
        expected = "argument " + std::to_string(index) + ":";
      }
    }
    varargs_reader reader{values};
    while (reader.remaining() > values.size() - first) reader.visit([](auto /*skipped*/) {});
    std::size_t next = first;
    bool in_order = true;
    const refusal found = refusal_of([&] {
      reader.for_each<decltype(group)...>(
          [&](auto... read) { ((in_order &= read == static_cast<decltype(read)>(next++)), ...); });
    });
    return expected.empty() ? in_order && next == values.size() && found.status == CUVARARGS_OK
                            : contains(found.message, expected);
  };
  for (unsigned floats = 1; floats < 1U << 13; ++floats) {
    list values;
    for (int index = 0; floats >> index != 1; ++index) {
      (floats >> index & 1U) != 0 ? values.push(static_cast<float>(index)) : values.push(index);
    }
    const std::size_t first = floats % 3 % (values.size() + 1);
    REQUIRE(agrees(values, floats, first, 0));
    REQUIRE(agrees(values, floats, first, 0, 0.0F));
    REQUIRE(agrees(values, floats, first, 0, 0, 0.0F));
    REQUIRE(agrees(values, floats, first, 0, 0.0F, 0, 0.0F));
  }
}

TEST_CASE("a group's summary in the header never stands in for a check that would fail") {
  float data[6] = {};
  using extents = cuda::std::dextents<int, 2>;
  using by_column = cuda::std::mdspan<float, extents, cuda::std::layout_left>;
  list values;
  for (int term = 0; term < 3; ++term) values.push(data + 0, &std::as_const(data)[0]);
  CHECK(varargs_reader{values}.rest<float*, const float*>().size() == 3);
  CHECK(varargs_reader{values}.rest<const float*>().size() == 6);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1", varargs_reader{values}.rest<float*>());
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1", varargs_reader{values}.rest<const float*, float*>());
  values.clear();
  values.push(cuvarargs::pitched(data, 2, 2, 12), cuvarargs::pitched(data, 2, 2, 12));
  CHECK_REFUSED(TYPE_MISMATCH, "strided", varargs_reader{values}.rest<by_column>());
  values.clear();
  values.push(data, data);
  CHECK_REFUSED(TYPE_MISMATCH, "span<const float>",
                varargs_reader{values}.rest<cuda::std::span<float>>());
}

TEST_CASE("random lists of every kind read back bit for bit") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    const random_list::sample sample = random_list::generator{seed}.make(120);
    std::vector<unsigned char> echoed(sample.expected.size());
    random_list::echo{sample.kinds.data(), echoed.data()}.read_list(varargs_reader{sample.list});
    REQUIRE_MESSAGE(echoed == sample.expected, "seed ", seed);
  }
}

TEST_CASE("has, get_or, skip and visit_each") {
  list values;
  values.push(cuvarargs::named("rate", 0.5), "text");
  for (int term = 0; term < 20; ++term) values.push(term, 0.5F);
  varargs_reader reader{values};
  CHECK((reader.has("rate") && !reader.has("rat")));
  CHECK(reader.get_or<double>("rate", 1) + reader.get_or<double>("other", 2) == 2.5);
  CHECK_REFUSED(TYPE_MISMATCH, "expected float", reader.get_or<float>("rate", 1));
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "has only 42", reader.skip(~std::size_t{0}));
  reader.skip(), reader.skip(0), reader.skip(37);
  double sum = 0;
  reader.visit_each<int, float>([&](auto value) { sum += value; });
  CHECK(sum == 38);
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 42", reader.skip());
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1",
                varargs_reader{values}.visit_each([](auto /*value*/) {}));
  const list unnamed;
  CHECK(!varargs_reader{unnamed}.has("rate"));
}

TEST_CASE("make_list gives a list of scalars and pointers") {
  int target = 0;
  const auto mixed = cuvarargs::make_list('a', &target, 1.5F, 2, 2.5F, 3, 4.0);
  CHECK(varargs_reader{mixed}.at<int*>(1) == &target);
  CHECK(varargs_reader{mixed}.at<double>(6) + varargs_reader{mixed}.at<float>(4) == 6.5);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1", varargs_reader{mixed}.rest<char>());
  const auto sum = [](varargs_reader reader) {
    int total = 0;
    for (const int value : reader.rest<int>()) total += value;
    return total;
  };
  CHECK(sum(cuvarargs::make_list(1, 2, 3)) + sum(cuvarargs::make_list()) == 6);
}
