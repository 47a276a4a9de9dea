#include "support/records.hpp"

#include "simulated/fixture.hpp"
#include "support/list_bytes.hpp"

using cuda::std::span;
using cuvarargs::list;
using cuvarargs::named;
using cuvarargs::record;
using cuvarargs::varargs_reader;
using cuvarargs::detail::check;
using pricing::curve;
using pricing::model;

namespace other {
struct curve {
  float shift;
  std::vector<float> rates;
};
CUVARARGS_FIELDS(curve, shift, rates);
struct as_read {
  float shift;
  span<const double> rates;
};
CUVARARGS_FIELDS(as_read, shift, rates);
struct holder {
  curve base;
};
CUVARARGS_FIELDS(holder, base);
struct params {
  float b, a;
};
CUVARARGS_FIELDS(params, b, a);
}  // namespace other

struct params {
  float a, b;
};
CUVARARGS_FIELDS(params, a, b);
struct holder {
  curve base;
};
CUVARARGS_FIELDS(holder, base);
struct views {
  cuvarargs::strided<float, 1> items;
  short matrix[2][3];
};
CUVARARGS_FIELDS(views, items, matrix);
struct dense_views {
  span<float> items;
  short matrix[2][3];
};
CUVARARGS_FIELDS(dense_views, items, matrix);

namespace {

double seen = 0;

double result() {
  simulated::finish();
  return std::exchange(seen, 0);
}

template <typename Varargs>
void price(const Varargs arguments) {
  seen = checksum(varargs_reader{arguments}.next<record<model>>());
}
constexpr auto anywhere = price<cuvarargs::basic_varargs<256, cuvarargs::once<record<model>>>>;
constexpr auto only_inline = price<cuvarargs::inline_varargs<4000, record<model>>>;
void takes_holder(const cuvarargs::basic_varargs<1024, record<holder>> /*arguments*/) {}

}  // namespace

TEST_CASE("R4: a struct goes in whole, and its fields are read by name") {
  pricing::wide wide{};
  wide.f0 = 1, wide.f127 = 2;
  list values;
  values.push("first", named("model", example_model()), wide, std::vector<curve>{});
  for (const list& each : {values, reopened(values), list{}.append(values)}) {
    const varargs_reader reader{each};
    CHECK(checksum(reader.get<record<model>>("model")) == 79);
    CHECK(reader.at<record<pricing::wide>>(2).f0 + 10 * reader.at<record<pricing::wide>>(2).f127 ==
          21);
    CHECK(reader.at<cuvarargs::group_range<record<curve>>>(3).empty());
  }
  CHECK(to_string(list{}.push(curve{1, {2}})) ==
        "0: record\n  shift: float = 1\n  rates: span<const double> = [2]\n");
}

TEST_CASE(
    "V13: a record's identity is its fields' names and types, and a mismatch names the field") {
  list values;
  values.push(curve{1, {2}}, other::params{}, other::holder{});
  const varargs_reader reader{values};
  CHECK(reader.at<record<other::as_read>>(0).rates[0] == 2);
  CHECK_REFUSED(
      TYPE_MISMATCH,
      "argument 0: other::curve.rates: expected span<const float>, found span<const double>",
      reader.at<record<other::curve>>(0));
  CHECK_REFUSED(TYPE_MISMATCH, "params: expected field 0 to be a, found b",
                reader.at<record<params>>(1));
  CHECK_REFUSED(TYPE_MISMATCH, "holder.base.rates: expected span<const double>",
                reader.at<record<holder>>(2));
  CHECK_REFUSED(TYPE_MISMATCH, "expected int, found record<other::params> of b,a",
                reader.at<int>(1));
}

TEST_CASE("a field's layout is checked when it is read") {
  auto* device = reinterpret_cast<float*>(0x1000);
  list values;
  values.push(views{{device, {3}, {4}}, {{1, 2, 3}, {4, 5, 6}}}, views{{device, {3}, {8}}, {}});
  const varargs_reader reader{values};
  CHECK(reader.at<record<dense_views>>(0).matrix(1, 2) == 6);
  CHECK(&reader.at<record<views>>(1).items(1) == device + 2);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1: expected span<float>",
                reader.at<record<dense_views>>(1));
}

TEST_CASE("any changed byte of a record is refused, or gives a list that is safe to read") {
  list values;
  values.push(example_model());
  std::vector<std::byte> bytes{values.bytes().begin(), values.bytes().end()};
  int refused = 0;
  for (std::byte& each : bytes) {
    each ^= std::byte{2};
    const refusal found = refusal_of([&] {
      const list opened = list::from_bytes(bytes.data(), bytes.size());
      to_string(opened), varargs_reader{opened}.next<record<model>>();
    });
    refused += found.status == CUVARARGS_BAD_BYTES ? 1 : 0;
    each ^= std::byte{2};
  }
  CHECK(refused > 0.9 * static_cast<double>(bytes.size()));
}

TEST_CASE("C makes the same record from a list of named fields") {
  cuvarargs_list* fields = nullptr;
  cuvarargs_list* whole = nullptr;
  check(cuvarargs_list_create(&fields)), check(cuvarargs_list_create(&whole));
  CHECK_STATUS(LIMIT_EXCEEDED, "from 1 to 256", cuvarargs_push_record(whole, "c", fields));
  const double rates[] = {5, 6};
  check(cuvarargs_push_format(fields, "shift=float, rates=double[]", 4.0, rates, std::size_t{2}));
  check(cuvarargs_push_record(whole, "c", fields));
  check(cuvarargs_push_format(fields, "int", 1));
  CHECK_STATUS(INVALID_ARGUMENT, "argument 2 of `fields` needs a name",
               cuvarargs_push_record(whole, nullptr, fields));
  cuvarargs_bytes bytes{};
  check(cuvarargs_list_bytes(whole, &bytes));
  CHECK(hash_of(bytes.data, bytes.size) == hash_of(list{}.push(named("c", curve{4, {5, 6}}))));
  cuvarargs_list_destroy(fields), cuvarargs_list_destroy(whole);
}

struct three_sizes {
  short a;
  double b;
  int c;
  double d;
  short e;
  int f;
};
CUVARARGS_FIELDS(three_sizes, a, b, c, d, e, f);

TEST_CASE("C puts each field of a record in its place, whatever their sizes") {
  cuvarargs_list* fields = nullptr;
  cuvarargs_list* whole = nullptr;
  check(cuvarargs_list_create(&fields)), check(cuvarargs_list_create(&whole));
  check(cuvarargs_push_format(fields, "a=short, b=double, c=int, d=double, e=short, f=int", 1, 2.0,
                              3, 4.0, 5, 6));
  check(cuvarargs_push_record(whole, nullptr, fields));
  cuvarargs_bytes bytes{};
  check(cuvarargs_list_bytes(whole, &bytes));
  CHECK(hash_of(bytes.data, bytes.size) == hash_of(list{}.push(three_sizes{1, 2, 3, 4, 5, 6})));
  cuvarargs_list_destroy(fields), cuvarargs_list_destroy(whole);
}

TEST_CASE("from_names fills a struct, and names what is missing or mistyped") {
  const model given = example_model();
  list values;
  values.push(named("is_on", true), named("steps", given.steps), named("title", given.title),
              named("base", given.base), named("others", given.others), named("days", given.days),
              named("rows", given.rows), named("fixed", given.fixed), named("out", given.out));
  CHECK_REFUSED(NAME_NOT_FOUND, "\"start\"", cuvarargs::from_names<model>(values));
  CHECK_REFUSED(TYPE_MISMATCH, "\"start\"",
                cuvarargs::from_names<model>(list{values}.push(named("start", 1))));
  list loaded;
  loaded.push(cuvarargs::from_names<model>(reopened(values.push(named("start", 1.0)))));
  CHECK(checksum(varargs_reader{loaded}.next<record<model>>()) == 69);
  CHECK_REFUSED(EXTENT_MISMATCH, "\"fixed\"",
                cuvarargs::from_names<model>(values.set("fixed", std::vector{1})));
}

TEST_CASE_FIXTURE(fresh_devices, "a declared record is checked by the launch, however it travels") {
  simulated::define_kernel(anywhere, "anywhere"), simulated::define_kernel(only_inline, "inline");
  simulated::define_kernel(takes_holder, "takes_holder");
  cuvarargs::launch(anywhere, {1, 1}, example_model());
  CHECK(result() == 79);
  cuvarargs::launch(only_inline, {1, 1}, example_model());
  CHECK(result() == 79);
  const list wrong = list{}.push(other::holder{});
  CHECK_REFUSED(TYPE_MISMATCH, "holder.base.rates", cuvarargs::launch(takes_holder, {1, 1}, wrong));
  CHECK_REFUSED(TYPE_MISMATCH, "holder.base.rates",
                cuvarargs::launch(takes_holder, {1, 1}, upload(wrong)));
  float on_the_host = 0;
  CHECK_REFUSED(NOT_DEVICE_ACCESSIBLE, "argument 0.out",
                cuvarargs::check_pointers(list{}.push(example_model(&on_the_host))));
}

TEST_CASE_FIXTURE(fresh_devices, "set takes a field's name") {
  simulated::define_kernel(anywhere, "anywhere");
  list values;
  values.push(named("model", example_model()));
  cuvarargs::live_list live{values.set("start", 2.0), stream};
  live.set("model.steps", short{3}, stream);
  live.set("base.rates", std::vector{0.0, 7.0}, stream);
  cuvarargs::launch(anywhere, {1, 1, 0, stream}, live);
  CHECK(result() == 82);
  CHECK_REFUSED(TYPE_MISMATCH, "expected double, found int (its name is \"start\")",
                live.set("start", 1, stream));
  CHECK_REFUSED(NAME_NOT_FOUND, "\"model.stop\"", live.set("model.stop", 1, stream));
  CHECK_REFUSED(DOES_NOT_FIT, "\"title\"", live.set("title", "longer", stream));
  CHECK_REFUSED(INVALID_ARGUMENT, "set the whole record", values.set("title", "longer"));
  values.set("model", example_model()).push(example_model());
  CHECK_REFUSED(INVALID_ARGUMENT, "an earlier record has that field", values.set("start", 1.0));
  CHECK(checksum(varargs_reader{values}.next<record<model>>()) == 79);
}

struct only_on_device {
  int value;
};
CUVARARGS_FIELDS(only_on_device, value);

TEST_CASE("a kernel's fault names a record that the host has never seen") {
  using unseen = record<only_on_device>;
  cuvarargs_fault fault{CUVARARGS_TYPE_MISMATCH,
                        0,
                        cuvarargs::detail::codec<unseen>::type,
                        cuvarargs::type_of<int>,
                        {}};
  const cuvarargs::text spelled = cuvarargs::detail::struct_spelling<unseen>();
  std::copy(spelled.begin(), spelled.end(), fault.text);
  CHECK_REFUSED(TYPE_MISMATCH, "expected record<only_on_device>, found int",
                cuvarargs::detail::check(cuvarargs_explain_fault(&fault)));
}
