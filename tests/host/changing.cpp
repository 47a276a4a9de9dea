// Lists that change: set, and readers and views that are kept meanwhile.
#include <chrono>
#include <cuvarargs/cuvarargs.hpp>
#include <functional>

#include "support/checks.hpp"
#include "support/list_bytes.hpp"

using cuda::std::span;
using cuvarargs::list;
using cuvarargs::named;
using cuvarargs::varargs_reader;

namespace {

// The least of several, as a multiple of that for a list a hundredth as long.
template <typename Work>
double cost_of_hundredfold(const Work& work) {
  const auto seconds = [&](int names) {
    list values;
    for (int each = 0; each < names; ++each) values.push(named(std::to_string(each), each));
    std::chrono::duration<double> least{1e9};
    for (int turn = 0; turn < 50; ++turn) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < 10; ++call) work(values);
      least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    return least.count();
  };
  return seconds(65536) / seconds(512);
}

}  // namespace

TEST_CASE("set gives the bytes that pushing the new values would") {
  auto* device = reinterpret_cast<float*>(0x1000);
  const auto fill = [&](int n, const auto& put) {
    const std::size_t length = 1 + n / 2;  // so that every other change keeps the lengths
    put(0, static_cast<float>(n));
    put(1, static_cast<char>(n));
    put(2, device + n);
    put(3, std::vector<int>(length, n));
    put(4, span{device + n, static_cast<std::size_t>(n)});
    put(5, std::string(length, static_cast<char>('a' + n)));
    put(6, cuvarargs::pitched(device + n, 2, length, 8 << n / 4));
    put(7, std::vector<std::vector<int>>(length, {n}));
    put(8, cuvarargs::nested(list{}.push(n)));
    const short matrix[2][2] = {{1, 2}, {3, static_cast<short>(n)}};
    put(9, matrix);
  };
  const auto pushed = [&](int n) {
    list values;
    fill(n,
         [&](int index, const auto& value) { values.push(named(std::to_string(index), value)); });
    return values;
  };
  list changed = pushed(0);
  for (int n = 1; n < 9; ++n) {
    fill(n, [&](int index, const auto& value) {
      n % 3 == 0 ? changed.set(index, value) : changed.set(std::to_string(index), value);
    });
    REQUIRE(bytes_of(changed) == bytes_of(pushed(n)));
    REQUIRE(bytes_of(list{changed}.push(1)) == bytes_of(pushed(n).push(1)));
  }
}

TEST_CASE("set keeps the type, and a refused one changes nothing") {
  float number = 0;
  list values;
  values.push(named("rate", 0.1F), &std::as_const(number), &number);
  const std::vector<std::byte> before = bytes_of(values);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0: expected float, found double", values.set("rate", 0.2));
  CHECK_REFUSED(TYPE_MISMATCH, "found const float*", values.set(2, &std::as_const(number)));
  CHECK_REFUSED(NAME_NOT_FOUND, "\"rat\"", values.set(std::string_view{"rate", 3}, 0.2F));
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 3", values.set(3, 0.2F));
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "has only 3", values.set(-1, 0.2F));
  CHECK(bytes_of(values.set(1, &number)) == before);

  cuvarargs_list* from_c = nullptr;
  REQUIRE(cuvarargs_list_from_bytes({before.data(), before.size()}, &from_c) == CUVARARGS_OK);
  const float rate = 0.5F;
  CHECK(cuvarargs_list_set_value(from_c, {"rate", 0, 0}, cuvarargs::type_of<float>, &rate) ==
        CUVARARGS_OK);
  CHECK(cuvarargs_read_value(from_c, 0, cuvarargs::type_of<float>, &number) == CUVARARGS_OK);
  CHECK(number == rate);
  cuvarargs_list_destroy(from_c);
}

// In linear time either would be about 100.
TEST_CASE("C8, E3: set, and a push that is refused, take constant time") {
  CHECK(cost_of_hundredfold([](list& values) { values.set("7", 1).bytes(); }) < 10);
  CHECK(cost_of_hundredfold([](list& values) {
          refusal_of([&] { values.push(named("new", 1), named("7", 1)); });
        }) < 10);
}

TEST_CASE("V9: an array of char is text up to its first zero") {
  const char name[16] = "adam";
  list values;
  CHECK(varargs_reader{values.push(name)}.next<cuvarargs::text>() == "adam");
}

TEST_CASE("V10: a kept reader gives the right values, or an error") {
  const std::function<void(std::unique_ptr<list>&)> changes[] = {
      [](auto& values) { values->push(std::vector<char>(1 << 20)); },
      [](auto& values) { values->push(3).bytes(); },
      [](auto& values) { values->set(0, std::vector<std::vector<int>>(9)); },
      [](auto& values) { values->clear(); },
      [](auto& values) { list{std::move(*values)}; },
      [](auto& values) { *values = list{}; },
      [](auto& values) { values.reset(); }};
  for (const auto& change : changes) {
    auto values = std::make_unique<list>();
    values->push(std::vector<std::vector<int>>{{1}}, std::vector{1},
                 cuvarargs::nested(list{}.push(1)), named("x", 1), 2);
    varargs_reader reader{*values};
    const auto rows = reader.next<cuvarargs::jagged<int>>();
    const auto view = reader.next<cuvarargs::tensor>();
    const auto inner = reader.next<varargs_reader>();
    const auto numbers = varargs_reader{reader}.rest<int>();
    values->push(1.0);
    CHECK(reader.get<int>("x") == 1);
    change(values);
    const char* advice = "since this reader was made";
    CHECK_REFUSED(LIST_CHANGED, advice, reader.get<int>("x"));
    CHECK_REFUSED(LIST_CHANGED, advice, reader.next<int>());
    CHECK_REFUSED(LIST_CHANGED, advice, reader.for_each<int>([](int /*value*/) {}));
    CHECK_REFUSED(LIST_CHANGED, advice, rows[0]);
    CHECK_REFUSED(LIST_CHANGED, advice, view.data());
    CHECK_REFUSED(LIST_CHANGED, advice, inner.at<int>(0));
    CHECK_REFUSED(LIST_CHANGED, advice, numbers[0]);
  }
}

TEST_CASE("V11: a view that was read from a list on the host is pushed as its elements") {
  const int matrix[2][2] = {{1, 2}, {3, 4}};
  const std::vector<int> array{5, 6, 7};
  list source;
  source.push(array, matrix);
  const varargs_reader reader{source};
  const auto elements = reader.at<span<const int>>(0);
  list target;
  target.push(elements, reader.at<cuvarargs::strided<const int, 2>>(1));
  CHECK(bytes_of(target) == bytes_of(source));
  CHECK_REFUSED(INVALID_ARGUMENT, "a row lies within a list", target.push(std::vector{elements}));
  source.push("longer", elements.last(1));
  CHECK(bytes_of(source) == bytes_of(target.push("longer", std::vector{7})));
}

TEST_CASE("E2: from_bytes refuses a null address") {
  CHECK_REFUSED(INVALID_ARGUMENT, "`data` is null", list::from_bytes(nullptr, 100));
}
