// What the host makes of a batch's views.
#include <cuvarargs/batch/batch.hpp>
#include <cuvarargs/list/run_reduction.hpp>
#include <set>
#include <thread>

#include "support/checks.hpp"
#include "support/random_tensors.hpp"

using cuvarargs::strided;
using namespace random_tensors;

namespace {

float* const base = reinterpret_cast<float*>(0x100000);
using pairs = cuvarargs::batch<float*, const float*>;
using matrix = strided<float, 2>;

std::set<const char*> addresses_in(const matrix& view) {
  std::set<const char*> all;
  for (long long at = 0; at < view.extents[0] * view.extents[1]; ++at)
    all.insert(reinterpret_cast<char*>(view.data) + at / view.extents[1] * view.byte_strides[0] +
               at % view.extents[1] * view.byte_strides[1]);
  return all;
}

}  // namespace

TEST_CASE("only an item whose arrays differ in layout, or have gaps, is strided") {
  const auto channels_last = [](float* data) {
    return strided<float, 4>{data, {2, 3, 4, 5}, {240, 4, 60, 12}};
  };
  pairs tensors;
  tensors.add(channels_last(base), channels_last(base + 200));
  tensors.add(matrix{base + 400, {1, 9}, {999 * 4, -4}}, matrix{base + 500, {1, 9}, {0, -4}});
  CHECK(!tensors.on_host().items().first_strided());
  tensors.add(matrix{base + 600, {2, 3}, {12, 4}}, matrix{base + 700, {2, 3}, {4, 8}});
  CHECK(tensors.on_host().items().first_strided() == 2);
}

TEST_CASE("a refused item names its column and the cause, and leaves the batch as it was") {
  pairs tensors;
  const matrix x{base, {2, 3}, {12, 4}};
  tensors.add(x, x);
  CHECK_THROWS_WITH(
      tensors.add(x, matrix{base, {3, 2}, {8, 4}}),
      doctest::Contains("item 1, column 1: its shape is (3, 2), and that of column 0 is (2, 3)"));
  CHECK_THROWS_WITH(tensors.add(matrix{base, {2, 3}, {0, 4}}, x),
                    doctest::Contains("column 0: the view is written"));
  CHECK_THROWS_WITH(tensors.add(x, nullptr), doctest::Contains("column 1: it is absent"));
  CHECK_THROWS_WITH(tensors.add(x, std::vector<float>(6)),
                    doctest::Contains("column 1: this array is in host memory"));
  CHECK_THROWS_WITH(tensors.add(strided<const float, 2>{base, {2, 3}, {12, 4}}, x),
                    doctest::Contains("expected a writable view of float"));
  CHECK(tensors.size() == 1);
}

TEST_CASE("strided views that share an element are ordered or refused, and no others are refused") {
  generator random{1};
  const auto any_matrix = [&] {
    return matrix{base + random.below(12),
                  {1 + random.below(4), 1 + random.below(4)},
                  {4 * (random.below(25) - 12), 4 * (random.below(9) - 4)}};
  };
  const auto is_one_to_one = [](const matrix& view) {
    return static_cast<long long>(addresses_in(view).size()) == view.extents[0] * view.extents[1];
  };
  for (int turn = 0; turn < 3000; ++turn) {
    CAPTURE(turn);
    const matrix first = any_matrix();
    const matrix second = any_matrix();
    cuvarargs::batch<float*> tensors;
    if (!is_one_to_one(first)) REQUIRE_THROWS(tensors.add(first));
    if (!is_one_to_one(first) || !is_one_to_one(second)) continue;
    tensors.add(first), tensors.add(second);
    std::set<const char*> both = addresses_in(first);
    std::set<const char*> shared = addresses_in(second);
    both.merge(shared);
    if (!shared.empty()) REQUIRE(tensors.plan().launches.size() == 2);
    if (!std::equal(first.extents, first.extents + 2, second.extents) || !shared.empty()) continue;
    pairs within;
    within.add(first, second);
    REQUIRE(!within.plan().refusal);
  }
}

TEST_CASE("the even and odd columns of a large matrix are one launch, within an item or not") {
  const auto columns = [](int first) { return matrix{base + first, {30000, 25000}, {200000, 8}}; };
  pairs within;
  within.add(columns(0), columns(1));
  CHECK(!within.plan().refusal);
  within.add(columns(1), columns(3));
  CHECK(within.plan().refusal);
  cuvarargs::batch<float*> apart;
  apart.add(columns(0)), apart.add(columns(1));
  CHECK(apart.plan().launches.empty());
}

TEST_CASE("C's columns are numbers that C++ can name") {
  for (const char* text : {"", "float", "void*", "mixed<>", "mixed<float, const __half>",
                           "optional_column<float>", "float*, evil();"}) {
    CAPTURE(text);
    CHECK_THROWS(batch_of(text));
  }
  CHECK_THROWS_WITH(item{}.push(1.0F).add_to(batch_of("float*, float").get()),
                    doctest::Contains("expected 2 arguments, found 1"));
}

TEST_CASE("row-major views give the items and the refusals that other dense ones do") {
  using cuda::std::span;
  using rows = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;
  using row = strided<float, 1>;
  using columns = cuvarargs::batch<cuvarargs::mixed<double, float>,
                                   cuvarargs::optional_column<const float*>, int>;
  const auto same = [](const columns& left, const columns& right) {
    return to_string(left.table()) == to_string(right.table()) && left.blocks() == right.blocks() &&
           left.plan().bytes == right.plan().bytes &&
           std::memcmp(left.table().bytes().data() + 64, right.table().bytes().data() + 64,
                       24 * left.size()) == 0;
  };
  columns quick, slow;
  quick.add(span{base, 5000}, span<const float>{base + 5000, 5000}, 1);
  // Backward views are dense too, but only the library sees that.
  slow.add(row{base + 4999, {5000}, {-4}}, row{base + 9999, {5000}, {-4}}, 1);
  quick.add(rows{base, 2, 3}, nullptr, 2);
  slow.add(matrix{base + 5, {2, 3}, {-12, -4}}, nullptr, 2);
  CHECK(same(quick, slow));

  CHECK_REFUSED(EXTENT_MISMATCH, "(3, 2)", quick.add(rows{base, 2, 3}, rows{base, 3, 2}, 0));
  CHECK_REFUSED(EXTENT_MISMATCH, "(6, 1)", quick.add(span{base, 6}, rows{base, 6, 1}, 0));
  CHECK_REFUSED(NULL_VIEW, "argument 1",
                quick.add(span{base, 6}, span<float>{static_cast<float*>(nullptr), 6}, 0));
  CHECK_REFUSED(TYPE_MISMATCH, "writable", quick.add(span<const float>{base, 6}, nullptr, 0));
  const cuvarargs::list on_host = cuvarargs::list{}.push(std::vector<float>(6));
  const auto copied = cuvarargs::varargs_reader{on_host}.next<span<const float>>();
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "host memory", quick.add(span{base, 6}, copied, 0));
  CHECK(same(quick, slow));
}

TEST_CASE("an element_index takes no view, and a mixed column from C takes each of its types") {
  cuvarargs::batch<cuvarargs::element_index, float*> indexed;
  indexed.add(matrix{base, {2, 3}, {4, 8}});
  CHECK(indexed.on_host().items().first_strided() == 0);

  const auto narrow = batch_of("mixed<float, __half>");
  const auto add = [&](const char* type, long long size) {
    item{}.push({type, 0, {4}, {size}}, reinterpret_cast<char*>(base)).add_to(narrow.get());
  };
  CHECK_NOTHROW(add("__half", 2));
  CHECK_THROWS_WITH(add("double", 8), doctest::Contains("float or __half"));
}

TEST_CASE("memory beside a batch is refused just if it shares a byte with a view") {
  generator random{2};
  for (int turn = 0; turn < 2000; ++turn) {
    CAPTURE(turn);
    const matrix view{base + 40,
                      {1 + random.below(3), 1 + random.below(4)},
                      {4 * (random.below(25) - 12), 4 * (random.below(9) - 4)}};
    cuvarargs::batch<const float*> tensors;
    const cuvarargs_bytes memory{base + random.below(80),
                                 4 * static_cast<std::size_t>(random.below(4))};
    tensors.on_host().check_apart(memory, true);  // which it must not remember for more items
    tensors.add(view);
    const auto* first = static_cast<const char*>(memory.data);
    const std::set<const char*> all = addresses_in(view);
    const bool is_apart = all.lower_bound(first) == all.lower_bound(first + memory.size);
    REQUIRE(tensors.on_host().check_apart(memory, false) == CUVARARGS_OK);
    REQUIRE(tensors.on_host().check_apart(memory, true) ==
            (is_apart ? CUVARARGS_OK : CUVARARGS_INVALID_ARGUMENT));
  }
}

TEST_CASE("from C, a refused item leaves nothing, and memory that an item writes is named") {
  const auto tensors = batch_of("float*, optional_column<const float*>");
  const auto add = [&](float* x, cuvarargs_type type, const float* y) {
    const cuvarargs_typed_data given[] = {{cuvarargs::type_of<float>, x}, {type, y}};
    return cuvarargs_batch_add_dense(tensors.get(), 8, given, 2);
  };
  const auto ask = [&](const float* at) {
    return cuvarargs_batch_require_unwritten(tensors.get(), {at, 4});
  };
  CHECK(add(base + 16, cuvarargs::type_of<int>, base) == CUVARARGS_TYPE_MISMATCH);
  CHECK(add(base + 32, 0, nullptr) == CUVARARGS_OK);
  CHECK(add(base, cuvarargs::type_of<float>, base + 8) == CUVARARGS_OK);
  CHECK((ask(base + 8) == CUVARARGS_OK && ask(base + 16) == CUVARARGS_OK));
  CHECK_STATUS(INVALID_ARGUMENT, "item 1, column 0: that memory lies within", ask(base + 7));
}

TEST_CASE("a reduction of no items still writes its one result, and none for each") {
  const cuvarargs::batch<const float*> none;
  for (const bool is_each : {false, true}) {
    unsigned blocks = 0;
    const auto never = [](auto... /*arguments*/) { FAIL("no items"); };
    const auto finish = [&](void* /*results*/, void* /*scratch*/, unsigned own,
                            unsigned /*threads*/) { blocks += own; };
    run_reduction(none.on_host(), {base, 4, 8, is_each}, nullptr, never, finish, never);
    CHECK(blocks == (is_each ? 0 : 1));
  }
}

TEST_CASE("batches and formats work in the last destructor of a thread") {
  static std::size_t done = 0;
  const auto work = [] {
    pairs tensors;
    for (int turn = 0; turn < 2; ++turn)
      tensors.add(matrix{base, {2, 3}, {12, 4}}, matrix{base + 9, {2, 3}, {4, 8}});
    cuvarargs_list* list = nullptr;
    cuvarargs_list_create(&list);
    if (cuvarargs_push_format(list, "a_name_that_needs_the_heap=int", 1) == CUVARARGS_OK)
      done += tensors.plan().launches.size();
    cuvarargs_list_destroy(list);
  };
  std::thread{[&] {
    thread_local const std::shared_ptr<void> at_exit{nullptr, [&](void* /*none*/) { work(); }};
    work();
  }}.join();
  CHECK(done == 4);
}
