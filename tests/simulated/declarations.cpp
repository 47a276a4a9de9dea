// once and inline_varargs: what a kernel declares is checked before the launch.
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
    const cuvarargs_kernel kernel{sizeof kernel,
                                  define_kernel(anywhere, signature == nullptr ? name : "k"),
                                  nullptr, signature, nullptr};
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
      nullptr, nullptr, nullptr};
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
