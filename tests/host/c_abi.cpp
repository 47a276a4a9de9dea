// The C ABI's building and reading. tests/consumer/ compiles the header as C99.
#include <cuda_fp16.h>

#include <cuvarargs/cuvarargs.hpp>

#include "support/checks.hpp"

using cuvarargs::named;
using cuvarargs::type_of;

namespace shapes {
struct circle {
  double radius;
};
}  // namespace shapes

namespace {

struct c_list {
  cuvarargs_list* handle = nullptr;

  c_list() { REQUIRE(cuvarargs_list_create(&handle) == CUVARARGS_OK); }
  c_list(const c_list&) = delete;
  c_list& operator=(const c_list&) = delete;
  ~c_list() { cuvarargs_list_destroy(handle); }

  cuvarargs_bytes bytes() const {
    cuvarargs_bytes result{};
    REQUIRE(cuvarargs_list_bytes(handle, &result) == CUVARARGS_OK);
    return result;
  }
  bool operator==(const cuvarargs::list& other) const {
    return bytes().size == other.bytes().size() &&
           std::memcmp(bytes().data, other.bytes().data(), bytes().size) == 0;
  }
};

cuvarargs_type parsed(const char* spelling) {
  cuvarargs_type type = 0;
  cuvarargs::detail::check(cuvarargs_parse_type(spelling, &type));
  return type;
}

float* const device = reinterpret_cast<float*>(0x1000);
const int numbers[2][3] = {{1, 2, 3}, {4, 5, 6}};
const long long extents[] = {2, 3};

#define OK(call) CHECK((call) == CUVARARGS_OK)

void push_every_kind(cuvarargs_list* list) {
  cuvarargs_type circle_type = 0;
  const shapes::circle circle{2};
  const long long pitch[] = {64, 4};
  const cuvarargs_view on_host{sizeof on_host, parsed("int"), numbers, 2, extents, nullptr, 0};
  const cuvarargs_view on_device{sizeof on_device, parsed("float"), device, 2, extents, pitch, 0};
  const cuvarargs_row host_rows[] = {{numbers[0], 1}, {numbers[1], 2}};
  const cuvarargs_row device_row{device, 9};
  const c_list inner;
  OK(cuvarargs_struct_type("shapes::circle", sizeof circle, alignof(double), &circle_type));
  OK(cuvarargs_push_value(list, "circle", circle_type, &circle));
  OK(cuvarargs_push_copy(list, nullptr, &on_host));
  OK(cuvarargs_push_view(list, nullptr, &on_device));
  OK(cuvarargs_push_jagged(list, nullptr, parsed("int"), host_rows, 2));
  OK(cuvarargs_push_jagged_view(list, nullptr, parsed("float"), 1, &device_row, 1));
  OK(cuvarargs_push_text(list, "greeting", "hello", 4));
  OK(cuvarargs_push_nested(list, nullptr, inner.handle));
}

}  // namespace

TEST_CASE("C spellings give the types that C++ does") {
  CHECK(parsed("unsigned long long") == type_of<std::size_t>);
  CHECK(parsed(" const float * ") == type_of<const float*>);
  CHECK(parsed("float const* const* __restrict__") == type_of<const float* const*>);
  CHECK(parsed("uint4") == type_of<uint4>);
  CHECK(parsed("__half2*") == type_of<__half2*>);
  CHECK(CUVARARGS_SCALAR(CUVARARGS_FLOAT, 32, 4) == type_of<float4>);
  cuvarargs_type pointer = 0;
  OK(cuvarargs_pointer_type(parsed("void"), 1, &pointer));
  CHECK(pointer == type_of<const void*>);
  for (const char* wrong : {"", "flaot", "int****", "long double", "int&", "*", "const"}) {
    CHECK_REFUSED(INVALID_ARGUMENT, "is not a known type", parsed(wrong));
  }
}

TEST_CASE("a list built in C is byte for byte the one built in C++") {
  const c_list by_code;
  push_every_kind(by_code.handle);
  CHECK(by_code == cuvarargs::list{}.push(named("circle", shapes::circle{2}), numbers,
                                          cuvarargs::pitched(device, 3, 2, 64),
                                          std::vector<std::vector<int>>{{1}, {4, 5}},
                                          std::vector<cuda::std::span<const float>>{{device, 9}},
                                          named("greeting", "hell"),
                                          cuvarargs::nested(cuvarargs::list{})));

  const c_list by_format;
  const c_list inner;
  const int4 four{1, 2, 3, 4};
  OK(cuvarargs_push_format(
      by_format.handle,
      "bool, int8_t, uint16_t, int, long, beta = float, double, float*, int4, int[], "
      "view=span<const float>, text, list",
      1, -2, 65535, 4, 5L, 0.5, 0.25, device, &four, numbers[1], std::size_t{3}, device,
      std::size_t{7}, "hi", inner.handle));
  CHECK(by_format == cuvarargs::list{}.push(true, std::int8_t{-2}, std::uint16_t{65535}, 4, 5L,
                                            named("beta", 0.5F), 0.25, device, four, numbers[1],
                                            named("view", cuda::std::span<const float>{device, 7}),
                                            "hi", cuvarargs::nested(cuvarargs::list{})));
}

TEST_CASE("C reads a list back") {
  const c_list built;
  push_every_kind(built.handle);
  cuvarargs_list* list = nullptr;
  OK(cuvarargs_validate(built.bytes()));
  OK(cuvarargs_list_from_bytes(built.bytes(), &list));
  std::size_t number = 0;
  OK(cuvarargs_list_size(list, &number));
  CHECK(number == 7);
  OK(cuvarargs_list_find(list, "greeting", &number));
  CHECK(number == 5);

  double radius = 0;
  OK(cuvarargs_read_value(list, 0, type_of<shapes::circle>, &radius));
  CHECK(radius == 2);
  cuvarargs_argument argument{};
  argument.struct_size = sizeof argument;
  OK(cuvarargs_read_argument(list, 2, &argument));
  CHECK((argument.data == device && argument.in_list == 0 && argument.length == 6));
  CHECK((argument.rank == 2 && argument.extents[1] == 3 && argument.byte_strides[0] == 64));
  OK(cuvarargs_read_argument(list, 5, &argument));
  CHECK(std::string{static_cast<const char*>(argument.data)} == "hell");
  cuvarargs_row row{};
  OK(cuvarargs_read_row(list, 3, 1, &row));
  OK(cuvarargs_push_jagged(list, nullptr, type_of<int>, &row, 1));  // from the list itself
  OK(cuvarargs_read_row(list, 7, 0, &row));
  CHECK((row.length == 2 && static_cast<const int*>(row.data)[1] == 5));
  char start[9];
  OK(cuvarargs_to_string(built.bytes(), start, sizeof start, &number));
  CHECK((std::string{start} == "0 \"circl" && number > 100));

  CHECK_STATUS(TYPE_MISMATCH, "expected double, found shapes::circle",
               cuvarargs_read_value(list, 0, type_of<double>, &radius));
  CHECK_STATUS(OUT_OF_ARGUMENTS, "has only 8", cuvarargs_read_argument(list, 8, &argument));
  CHECK_STATUS(OUT_OF_RANGE, "row 2", cuvarargs_read_row(list, 3, 2, &row));
  CHECK_STATUS(TYPE_MISMATCH, "has no rows", cuvarargs_read_row(list, 0, 0, &row));
  CHECK_STATUS(NAME_NOT_FOUND, "nobody", cuvarargs_list_find(list, "nobody", &number));
  OK(cuvarargs_list_clear(list));
  CHECK_STATUS(OUT_OF_ARGUMENTS, "has only 0", cuvarargs_read_argument(list, 0, &argument));
  cuvarargs_list_destroy(list);
}

TEST_CASE("a bad format or value is refused whole") {
  const c_list list;
  CHECK_STATUS(INVALID_ARGUMENT, "item 1 of `format`: \"flaot\"",
               cuvarargs_push_format(list.handle, "int, flaot", 1, 2.0));
  CHECK_STATUS(INVALID_ARGUMENT, "item 1", cuvarargs_push_format(list.handle, "int,", 1));
  CHECK_STATUS(INVALID_ARGUMENT, "void", cuvarargs_push_format(list.handle, "void[]"));
  CHECK_STATUS(INVALID_ARGUMENT, "argument 1: 256 does not fit uint8_t",
               cuvarargs_push_format(list.handle, "int, uint8_t", 1, 256));
  CHECK_STATUS(INVALID_ARGUMENT, "null", cuvarargs_push_format(list.handle, "text", nullptr));
  CHECK_STATUS(INVALID_ARGUMENT, "null", cuvarargs_push_format(list.handle, "int2", nullptr));
  CHECK_STATUS(DUPLICATE_NAME, "\"a\"", cuvarargs_push_format(list.handle, "a=int, a=int", 1, 2));
  CHECK(list == cuvarargs::list{});
}

TEST_CASE("a null or nonsensical argument gets a status") {
  const c_list list;
  cuvarargs_list* made = nullptr;
  cuvarargs_type type = 0;
  cuvarargs_view view{sizeof view, type_of<int>, numbers, 16, extents, nullptr, 0};
  const auto null = [](const char* name, cuvarargs_status status) {
    CHECK_STATUS(INVALID_ARGUMENT, std::string{name} + "` is null", status);
  };
  null("list", cuvarargs_list_create(nullptr));
  null("list", cuvarargs_list_clear(nullptr));
  null("bytes", cuvarargs_list_bytes(list.handle, nullptr));
  null("list", cuvarargs_push_text(nullptr, nullptr, "", 0));
  null("value", cuvarargs_push_value(list.handle, nullptr, type_of<int>, nullptr));
  null("view", cuvarargs_push_view(list.handle, nullptr, nullptr));
  null("tensor", cuvarargs_push_dltensor(list.handle, nullptr, nullptr));
  null("rows", cuvarargs_push_jagged(list.handle, nullptr, type_of<int>, nullptr, 1));
  null("inner", cuvarargs_push_nested(list.handle, nullptr, nullptr));
  null("format", cuvarargs_push_format(list.handle, nullptr));
  null("data", cuvarargs_list_from_bytes({nullptr, 32}, &made));
  null("config", cuvarargs_launch(nullptr, nullptr, nullptr));
  null("config", cuvarargs_call(nullptr, nullptr, {}));
  null("graph", cuvarargs_update_kernel_node(nullptr, nullptr, nullptr, nullptr, nullptr));
  null("resident", cuvarargs_upload(list.bytes(), nullptr, nullptr, nullptr));
  null("usage", cuvarargs_memory_usage(nullptr));
  null("inputs", cuvarargs_nvrtc(nullptr, nullptr));
  null("fault", cuvarargs_explain_fault(nullptr));
  cuvarargs_list_destroy(nullptr);
  cuvarargs_resident_destroy(nullptr);

  CHECK_STATUS(INVALID_ARGUMENT, "not the type",
               cuvarargs_push_value(list.handle, nullptr, 12345, &type));
  CHECK_STATUS(INVALID_ARGUMENT, "`pointee`", cuvarargs_pointer_type(type_of<int***>, 0, &type));
  CHECK_STATUS(INVALID_ARGUMENT, "no struct has", cuvarargs_struct_type("a", 6, 4, &type));
  CHECK_STATUS(LIMIT_EXCEEDED, "16 dimensions", cuvarargs_push_copy(list.handle, nullptr, &view));
  const c_list filled;
  push_every_kind(filled.handle);
  CHECK_STATUS(INVALID_ARGUMENT, "`type` 0x3039",
               cuvarargs_read_value(filled.handle, 0, 12345, &type));
  CHECK_STATUS(INVALID_ARGUMENT, "not a serialized list", cuvarargs_check_pointers({&type, 8}));
  CHECK_STATUS(LIMIT_EXCEEDED, "`list_bytes`", cuvarargs_warm_up(nullptr, 1ULL << 40, 1));
  const cuvarargs_fault no_fault{};
  CHECK_STATUS(INVALID_ARGUMENT, "which is no fault", cuvarargs_explain_fault(&no_fault));
  const cuvarargs_config greedy{sizeof greedy, {}, {}, 1ULL << 40, nullptr, nullptr, 0};
  CHECK_STATUS(INVALID_ARGUMENT, "bytes of shared memory", cuvarargs_call(nullptr, &greedy, {}));
  view.rank = 1;
  OK(cuvarargs_struct_type("wide", 256, 256, &view.element));
  CHECK_STATUS(INVALID_ARGUMENT, "aligns arrays to at most 128",
               cuvarargs_push_copy(list.handle, nullptr, &view));
  view.struct_size = 8;
  CHECK_STATUS(INVALID_ARGUMENT, "struct_size 8", cuvarargs_push_view(list.handle, nullptr, &view));
  CHECK(list == cuvarargs::list{});
}

TEST_CASE("a number or a pointer from C is as from C++, and a type that is nearly one is refused") {
  const c_list from_c;
  cuvarargs::list expected;
  const auto push = [&](auto... values) {
    (cuvarargs::detail::check(
         cuvarargs_push_value(from_c.handle, nullptr, type_of<decltype(values)>, &values)),
     ...);
    expected.push(values...);
  };
  push(-1, 2U, -3LL, ~4ULL, 5.5F, 6.5, short{7}, device, &numbers[0][0], &device);
  CHECK_STATUS(INVALID_ARGUMENT, "argument 10: ",
               cuvarargs_push_value(from_c.handle, nullptr, type_of<int> | CUVARARGS_POINTEE_CONST,
                                    numbers));
  CHECK(from_c == expected);
}
