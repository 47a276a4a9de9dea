// Names, text, nesting, limits, and what a list promises as a value.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/std/complex>
#include <cuvarargs/cuvarargs.hpp>

#include "support/checks.hpp"
#include "support/list_bytes.hpp"

using cuvarargs::list;
using cuvarargs::named;
using cuvarargs::nested;
using cuvarargs::text;
using cuvarargs::varargs_reader;

namespace {

struct pair {
  char first, second;
};

}  // namespace

TEST_CASE("names read alike in every order of pushing") {
  std::string order = "abc";
  do {
    list values;
    for (const char name : order) {
      if (name == 'a') values.push(named("a", std::int8_t{1}));
      if (name == 'b') values.push(named("b", std::int64_t{2}));
      if (name == 'c') values.push(named("c", 3.5));
    }
    const varargs_reader reader{values};
    CHECK(reader.get<std::int8_t>("a") == 1);
    CHECK(reader.get<std::int64_t>("b") == 2);
    CHECK(reader.get<double>("c") == 3.5);
    CHECK(reader.at<double>(order.find('c')) == 3.5);
    CHECK_REFUSED(NAME_NOT_FOUND, "no argument is named \"d\"", reader.get<int>("d"));
    CHECK_REFUSED(TYPE_MISMATCH, "found double (its name is \"c\")", reader.get<float>("c"));
    CHECK_REFUSED(DUPLICATE_NAME, "already has the name \"a\"", values.push(named("a", 0)));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("names that share a long prefix stay apart") {
  list values;
  CHECK_REFUSED(NAME_NOT_FOUND, "x", varargs_reader{values}.get<int>("x"));
  CHECK_REFUSED(INVALID_ARGUMENT, "argument 0: a name takes from 1", values.push(named("", 0)));
  CHECK_REFUSED(INVALID_ARGUMENT, "255 bytes", values.push(named(std::string(256, 'x'), 0)));
  const auto name = [](int number) { return "a_long_prefix_" + std::to_string(number); };
  for (int number = 0; number < 20000; number += 2) values.push(named(name(number), number));
  const varargs_reader reader{values};
  for (int number = 0; number < 20000; number += 2) {
    REQUIRE(reader.get<int>(name(number).c_str()) == number);
  }
  for (int number = 1; number < 2000; number += 2) {
    CHECK_REFUSED(NAME_NOT_FOUND, name(number), reader.get<int>(name(number).c_str()));
  }
}

TEST_CASE("too many names are refused, and so are names that were chosen to collide") {
  list values;
  const auto name = [](const unsigned& number) {
    return std::string_view{reinterpret_cast<const char*>(&number), 4};
  };
  for (unsigned number = 0; number < CUVARARGS_MAX_NAMES; ++number)
    values.push(named(name(number), true));
  CHECK_REFUSED(LIMIT_EXCEEDED, "1048577 names", values.push(named("one more", true)));
  values.clear();
  const auto push_colliding = [&] {
    for (unsigned number = 0; values.size() < 300; ++number) {
      if (cuvarargs::detail::name_hash({&name(number).front(), 4}) % 1024 == 0)
        values.push(named(name(number), true));
    }
  };
  CHECK_REFUSED(LIMIT_EXCEEDED, "257 colliding names", push_colliding());
}

TEST_CASE("literals, strings and string views read as text") {
  const char unterminated[2] = {'h', 'i'};
  list values;
  values.push("hi", std::string{"hi"}, std::string_view{"hit", 2}, unterminated);
  for (const text each : varargs_reader{values}.rest<text>()) {
    CHECK(each == "hi");
    CHECK(each.data()[2] == '\0');
  }
  values.push(std::string{"a\0b", 3}, std::string_view{});
  CHECK(varargs_reader{values}.at<text>(4).size() == 3);
  CHECK(varargs_reader{values}.at<text>(5).empty());
}

TEST_CASE("lists nest 16 deep and no deeper, even in themselves") {
  list values;
  values.push(named("seed", 7));
  for (int depth = 0; depth < 16; ++depth) values = list{}.push(nested(values));
  CHECK_REFUSED(LIMIT_EXCEEDED, "17 levels of nesting, and the limit is 16",
                list{}.push(nested(values)));
  varargs_reader reader{values};
  for (int depth = 0; depth < 16; ++depth) reader = reader.next<varargs_reader>();
  CHECK(reader.get<int>("seed") == 7);

  list own;
  own.push(std::vector<int>(5000, 3));
  own.push(nested(own));
  own.push(cuvarargs::copy(varargs_reader{own}.at<cuda::std::span<const int>>(0)));
  CHECK(varargs_reader{own}.at<varargs_reader>(1).at<cuda::std::span<const int>>(0)[4999] == 3);
  CHECK(varargs_reader{own}.at<cuda::std::span<const int>>(2)[4999] == 3);
}

TEST_CASE("one push may take several views of its own list") {
  list values;
  values.push(std::string(3000, 'a'), "name");
  const auto first = varargs_reader{values}.at<text>(0);
  const auto second = varargs_reader{values}.at<text>(1);
  values.push(std::vector<char>(1 << 20), first, std::vector<char>(1 << 22),
              named({second.data(), 4}, first));
  CHECK(varargs_reader{values}.get<text>("name") == std::string(3000, 'a').c_str());
  const std::vector<std::byte> before = bytes_of(values);
  const auto copied = varargs_reader{values.push(cuvarargs::copy(values.bytes()))}
                          .at<cuda::std::span<const std::byte>>(6);
  CHECK(std::equal(before.begin(), before.end(), copied.begin(), copied.end()));
}

TEST_CASE("a refused push leaves the list as it was") {
  list values;
  values.push(1, named("a", "text"));
  list untouched = values;
  const list inner;
  CHECK_REFUSED(DUPLICATE_NAME, "argument 7",
                values.push(2.0, std::vector<int>(999), named("b", 1), named("c", 2), nested(inner),
                            named("a", 3)));
  CHECK(bytes_of(values) == bytes_of(untouched));
  CHECK(bytes_of(values.push(named("b", 4))) == bytes_of(untouched.push(named("b", 4))));
}

TEST_CASE("a list takes 32 Mi arguments, and refuses the next") {
  list values;
  for (unsigned index = 0; index < CUVARARGS_MAX_ARGUMENTS; ++index)
    values.push(static_cast<char>(index));
  CHECK_REFUSED(LIMIT_EXCEEDED, "33554433 arguments, and the limit is 33554432", values.push(1));
  CHECK(varargs_reader{values}.at<char>(CUVARARGS_MAX_ARGUMENTS - 2) == static_cast<char>(254));
}

TEST_CASE("a list takes 1 GiB of arrays, and refuses more than 2 before it reads them") {
  std::vector<char> mebibytes(64 << 20);
  list values;
  for (char piece = 0; piece < 16; ++piece) mebibytes.back() = piece, values.push(mebibytes);
  CHECK_REFUSED(LIMIT_EXCEEDED, "the limit is 2147483648",
                values.push(cuvarargs::copy(mebibytes.data(), (1U << 30) + 1)));
  CHECK(varargs_reader{values}.at<cuda::std::span<const char>>(15).back() == 15);
}

TEST_CASE("copies, moves and reuse give the same bytes") {
  for (const int count : {3, 3000}) {
    const auto fill = [&](list& values) {
      for (int index = 0; index < count; ++index)
        values.push(named(std::to_string(index), "x"), index);
    };
    list original;
    fill(original);
    list reused;
    reused.push(std::vector<char>(99999, -1), named("7", 1.0)).bytes();
    reused.clear();
    fill(reused);
    CHECK(bytes_of(reused) == bytes_of(original));
    list moved{std::move(reused)};
    reused = original;
    CHECK(bytes_of(moved) == bytes_of(original));
    CHECK(bytes_of(reused) == bytes_of(original));
  }
}

TEST_CASE("to_string gives each index, name, type and value") {
  auto* device = reinterpret_cast<float*>(0x1000);
  const int square[2][2] = {{1, 2}, {3, 4}};
  list values;
  values.push(-3, named("beta", 0.5F), true, __half{-1.5F}, __nv_bfloat16{2.0F}, uchar2{1, 255},
              cuda::std::complex<double>{1, 2}, device, pair{1, 2}, "a\"\n\x01",
              std::vector<short>(9, 7), square, cuda::std::span<float>{device, 5},
              cuvarargs::pitched(device, 2, 3, 16), std::vector<std::vector<int>>{{1}, {}},
              nested(list{}.push(named("inner", 1UL))), std::string(65, 'x'));
  CHECK(to_string(values) == R"(0: int = -3
1 "beta": float = 0.5
2: bool = true
3: __half = -1.5
4: __nv_bfloat16 = 2
5: uchar2 = (1, 255)
6: cuda::std::complex<double> = (1, 2)
7: float* = 0x1000
8: pair = {0x01, 0x02}
9: text = "a\"\n\x01"
10: span<const int16_t> = [7, 7, 7, 7, 7, 7, 7, 7, ... 9 in all]
11: row-major 2-D view of const int = extents (2, 2) [1, 2, 3, 4]
12: span<float> = 5 at 0x1000
13: strided 2-D view of float = extents (3, 2), byte strides (16, 4) at 0x1000
14: jagged<int> = [[1], []]
15: nested list = 1 arguments
  0 "inner": uint64_t = 1
16: text = ")" + std::string(64, 'x') +
                                 "\"... 65 in all\n");
}
