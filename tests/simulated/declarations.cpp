// once and inline_varargs: what a kernel declares is checked before the launch.
#include <random>

#include "simulated/fixture.hpp"

using cuda::std::span;
using cuvarargs::list;
using cuvarargs::once;
using simulated::define_kernel;

namespace {

float seen = 0;

float result() {
  simulated::finish();
  return std::exchange(seen, 0);
}

template <typename Varargs>
void scaled_sum(const Varargs arguments) {
  cuvarargs::varargs_reader reader{arguments};
  const auto scale = static_cast<float>(reader.next<double>());
  const float shift = reader.next<span<const float, 1>>()[0];
  reader.for_each<int, float>(
      [&](int times, float term) { seen += scale * static_cast<float>(times) * term; });
  seen += shift;
}
using head = once<double, span<const float, 1>>;
constexpr auto anywhere = scaled_sum<cuvarargs::basic_varargs<256, head, int, float>>;
constexpr auto only_inline = scaled_sum<cuvarargs::inline_varargs<256, head, int, float>>;

void whole(const cuvarargs::basic_varargs<256, once<int, float>> arguments) {
  seen = cuvarargs::varargs_reader{arguments}.at<float>(1);
}

const std::vector<float> shift{100};

list terms(int count) {
  list values;
  values.push(2.0, shift);
  while (count-- > 0) values.push(3, 0.5F);
  return values;
}

}  // namespace

TEST_CASE_FIXTURE(fresh_devices, "once declares what comes before the group") {
  define_kernel(anywhere, "anywhere");
  const auto run = [](const auto&... arguments) {
    return cuvarargs::launch(anywhere, {1, 1}, arguments...), result();
  };
  CHECK(run(terms(0)) == 100);
  CHECK(run(2.0, shift, 3, 0.5F) == 103);
  CHECK(run(terms(100)) == 400);
  CHECK(run(upload(terms(2))) == 106);
  CHECK(run(cuvarargs::live_list{terms(3)}) == 109);
  CHECK_REFUSED(EXTENT_MISMATCH, "argument 1", run(2.0, std::vector<float>(2)));
  for (const bool is_kept : {false, true}) {
    const auto given = [&](const list& values) {
      return is_kept ? run(upload(values)) : run(values);
    };
    CHECK_REFUSED(TYPE_MISMATCH, "argument 0: expected double, found float",
                  given(list{}.push(2.0F, shift)));
    CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 1: the list has only 1", given(list{}.push(2.0)));
    CHECK_REFUSED(TYPE_MISMATCH, "argument 43: expected float, found int",
                  given(terms(20).push(1, 1)));
    CHECK_REFUSED(INCOMPLETE_GROUP, "argument 2", given(terms(2).push(1)));
  }
}

TEST_CASE_FIXTURE(fresh_devices,
                  "once alone declares the whole list, for a graph's live list too") {
  define_kernel(whole, "whole");
  CHECK_REFUSED(COUNT_MISMATCH, "argument 2: the kernel declares only 2",
                cuvarargs::launch(whole, {1, 1}, 1, 2.0F, 1, 2.0F));
  cuvarargs::live_list live{list{}.push(1, 2.0F), stream, 1000};
  CUgraph graph = simulated::create_graph();
  cuvarargs::add_kernel_node(graph, {}, whole, {1, 1}, live);
  CHECK_REFUSED(COUNT_MISMATCH, "declares only 2",
                live.assign(list{}.push(1, 2.0F, 1, 2.0F), stream));
  live.assign(list{}.push(1, 3.0F), stream);
  simulated::replay(graph, stream);
  CHECK(result() == 3);
  simulated::destroy(graph);
}

TEST_CASE_FIXTURE(fresh_devices,
                  "a launch from C checks what the kernel's name or signature declares") {
  const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  for (const char* signature :
       {static_cast<const char*>(nullptr),
        "const __grid_constant__ cuvarargs::basic_varargs<256, cuvarargs::once<double, "
        "cuda::std::span<const float, 1>>, int, float> given"}) {
    const char* name =
        "_Z1kN9cuvarargs13basic_varargsILm256EJNS_4onceIdJN4cuda3std4spanIKfLm1EEEEEEifEEE";
    const cuvarargs_kernel kernel{
        sizeof kernel, define_kernel(anywhere, signature == nullptr ? name : "k"),
        nullptr,       signature,
        nullptr,       nullptr};
    const auto launch = [&](const list& values) {
      const cuvarargs_arguments given{sizeof given, {},      cuvarargs::detail::bytes_of(values),
                                      nullptr,      nullptr, nullptr};
      return cuvarargs_launch(&kernel, &config, &given);
    };
    CHECK_STATUS(TYPE_MISMATCH, "argument 1: expected span<const float>",
                 launch(list{}.push(2.0, std::vector{1})));
    CHECK_STATUS(TYPE_MISMATCH, "argument 5: expected float, found int",
                 launch(terms(1).push(1, 1)));
    CHECK(launch(terms(1)) == CUVARARGS_OK);
    CHECK(result() == 103);
  }
}

TEST_CASE_FIXTURE(fresh_devices, "an inline_varargs refuses a list that is not inline") {
  const cuvarargs_kernel kernel{
      sizeof kernel, define_kernel(only_inline, "_Z1kN9cuvarargs14inline_varargsILm256EJEEE"),
      nullptr,       nullptr,
      nullptr,       nullptr};
  cuvarargs::launch(only_inline, {1, 1}, terms(2));
  CHECK(result() == 106);
  CHECK_REFUSED(DOES_NOT_FIT, "for a parameter that holds 240",
                cuvarargs::launch(only_inline, {1, 1}, terms(100)));
  CHECK_REFUSED(DOES_NOT_FIT, "a list on the device",
                cuvarargs::launch(only_inline, {1, 1}, upload(terms(1))));
  only_inline(cuvarargs::as_parameter(terms(1), stream));
  CHECK(result() == 103);
  CHECK_REFUSED(DOES_NOT_FIT, "inline_varargs",
                only_inline(cuvarargs::as_parameter(terms(100), stream)));

  const list many = terms(100);
  const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  const cuvarargs_arguments from_c{sizeof from_c, {},      cuvarargs::detail::bytes_of(many),
                                   nullptr,       nullptr, nullptr};
  CHECK_STATUS(DOES_NOT_FIT, "takes only a list that fits",
               cuvarargs_launch(&kernel, &config, &from_c));
  cuvarargs::inline_varargs<256, head, int, float> unchecked{};
  unchecked.envelope.address = 16;
  CHECK_REFUSED(DOES_NOT_FIT, "the kernel declares an inline_varargs", only_inline(unchecked));
}

TEST_CASE_FIXTURE(fresh_devices,
                  "a kernel checks its declaration if, and only if, the host has not") {
  using parameter = cuvarargs::basic_varargs<256, head, int, float>;
  const auto unchecked = [&](const list& values) {
    const cuvarargs::basic_varargs<256> plain = cuvarargs::as_parameter(values, stream);
    return __builtin_bit_cast(parameter, plain);
  };
  anywhere(unchecked(terms(2)));
  CHECK(result() == 106);
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0: expected double, found float",
                anywhere(unchecked(list{}.push(2.0F, shift))));
  CHECK_REFUSED(OUT_OF_ARGUMENTS, "argument 1", anywhere(unchecked(list{}.push(2.0))));
  CHECK_REFUSED(EXTENT_MISMATCH, "argument 1",
                anywhere(unchecked(list{}.push(2.0, std::vector<float>(2)))));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 5", anywhere(unchecked(terms(1).push(1, 1))));
  CHECK_REFUSED(INCOMPLETE_GROUP, "argument 2", anywhere(unchecked(terms(1).push(1))));
  using two = cuvarargs::basic_varargs<256, once<int, float>>;
  CHECK_REFUSED(COUNT_MISMATCH, "argument 2: the kernel declares only 2",
                whole(__builtin_bit_cast(two, unchecked(list{}.push(1, 2.0F, 3)))));

  // With its types wiped out, any check of the list would fail.
  const list values = terms(2);
  parameter stamped = cuvarargs::as_parameter(values, stream);
  const cuvarargs_header& header = stamped.envelope.header;
  std::memset(stamped.inline_bytes + header.entries_offset - sizeof header, 0,
              16 * header.entry_count);
  anywhere(stamped);
  CHECK(result() == 106);

  // The stamp is for that declaration alone, and for its extents.
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0", whole(__builtin_bit_cast(two, stamped)));
  using longer = cuvarargs::basic_varargs<256, once<double, span<const float, 2>>, int, float>;
  const parameter intact = cuvarargs::as_parameter(values, stream);
  const auto other = __builtin_bit_cast(longer, intact);
  cuvarargs::varargs_reader reader{other};
  reader.skip();
  CHECK_REFUSED(EXTENT_MISMATCH, "argument 1", reader.next<span<const float, 2>>());
}

TEST_CASE_FIXTURE(fresh_devices,
                  "any mix of reads gives the same from a declared list as from a plain one") {
  std::mt19937 random{13};
  const auto number = [&] { return static_cast<int>(random() % 100); };
  for (int turn = 0; turn < 300; ++turn) {
    list values;
    values.push(number(), 0.5 * number(), static_cast<short>(number()));
    for (unsigned groups = random() % 6; groups != 0; --groups)
      values.push(static_cast<float>(number()), static_cast<char>(number()), number(),
                  0.5 * number());
    const cuvarargs::basic_varargs<1024, once<int, double, short>, float, char, int, double>
        declared = cuvarargs::as_parameter(values, stream);
    cuvarargs::varargs_reader readers[] = {cuvarargs::varargs_reader{declared},
                                           cuvarargs::varargs_reader{values}};
    for (int step = 0; step < 20; ++step) {
      const unsigned way = random() % 12;
      std::string seen_by[2];
      for (int which = 0; which < 2; ++which) {
        cuvarargs::varargs_reader& reader = readers[which];
        const auto note = [&](auto... each) {
          ((seen_by[which] += std::to_string(each) + ' '), ...);
        };
        const refusal refused = refusal_of([&] {
          if (way < 2) note(reader.next<int>());
          if (way == 2) note(reader.next<double>());
          if (way == 3) note(reader.next<short>());
          if (way == 4) note(reader.next<float>(), reader.is<char>());
          if (way == 5) note(reader.next<char>());
          if (way == 6) reader.skip(2);
          if (way == 7) reader.for_each<float, char, int, double>(note);
          if (way == 8) reader.for_each<float, char, int, double, float, char, int, double>(note);
          if (way > 8) reader.visit<int, double, short, float, char>(note);
        });
        seen_by[which] += refused.message + std::to_string(reader.remaining());
      }
      REQUIRE(seen_by[0] == seen_by[1]);
    }
  }
}

namespace geo {
struct point {
  float x, y;
};
struct size {
  float width, height;
};
struct circle {
  point centre;
  float radius;
};
CUVARARGS_FIELDS(circle, centre, radius);
struct ring {
  point centre;
  double radius;
};
CUVARARGS_FIELDS(ring, centre, radius);

using shapes = cuvarargs::basic_varargs<1024, once<cuvarargs::record<circle>>, point, const size*>;
void draw(const shapes arguments) {
  seen = cuvarargs::varargs_reader{arguments}.next<cuvarargs::record<circle>>().radius;
}
}  // namespace geo

TEST_CASE_FIXTURE(fresh_devices,
                  "a launch from C checks the records and structs in a kernel's name") {
  const std::string name = std::string{"_Z1k"} + typeid(geo::shapes).name();
  const cuvarargs_kernel kernel{
      sizeof kernel, define_kernel(geo::draw, name.c_str()), nullptr, nullptr, nullptr, nullptr};
  const cuvarargs_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0, nullptr, nullptr, 0};
  const auto launch = [&](const auto&... values) {
    const list all = list{}.push(values...);
    const cuvarargs_arguments given{sizeof given, {},      cuvarargs::detail::bytes_of(all),
                                    nullptr,      nullptr, nullptr};
    return cuvarargs_launch(&kernel, &config, &given);
  };
  geo::size* sizes = nullptr;
  geo::point* points = nullptr;
  CHECK_STATUS(TYPE_MISMATCH, "argument 0: geo::circle.radius: expected float, found double",
               launch(geo::ring{}));
  CHECK_STATUS(TYPE_MISMATCH, "argument 1: expected geo::point, found geo::size",
               launch(geo::circle{}, geo::size{}, sizes));
  CHECK_STATUS(TYPE_MISMATCH, "argument 2: expected geo::size const*, found geo::point*",
               launch(geo::circle{}, geo::point{}, points));
  CHECK(launch(geo::circle{{}, 3}, geo::point{}, sizes) == CUVARARGS_OK);
  CHECK(result() == 3);
}
