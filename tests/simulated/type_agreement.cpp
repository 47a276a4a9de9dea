// C++, C, the validator and the signature parser agree on random types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <complex>
#include <random>

#include "simulated/fixture.hpp"

using cuvarargs::list;
using cuvarargs::type_of;
using cuvarargs::detail::check;

namespace geo {
inline namespace __v1 {  // NOLINT(bugprone-reserved-identifier)
struct point {
  float x, y;
};
}  // namespace __v1
struct alignas(32) wide {
  int value;
};
struct alignas(128) wider {
  char bytes[256];
};
enum class axis : short {};
}  // namespace geo

namespace {

enum form : unsigned { value, array, rows, view, forms };
constexpr std::size_t count = 3;

struct alignas(128) random_bytes {
  unsigned char bytes[count * 256];
};

// What C++ makes of one type.
struct cpp_type {
  std::vector<std::string> words;  // which C takes in any order
  bool is_class;
  unsigned pointers;  // the outer one of two points to const
  std::size_t size;
  std::size_t alignment;
  cuvarargs_type type;
  void (*push)(list&, form, const random_bytes&);
};

template <typename T>
void push(list& values, form as, const random_bytes& source) {
  const auto* items = reinterpret_cast<const T*>(source.bytes);
  if (as == value) values.push(*items);
  if (as == array) values.push(cuvarargs::copy(items, count));
  if (as == view) values.push(cuda::std::span<const T>(items, count));
  if constexpr (std::is_same_v<T, bool>) {
    if (as == rows)
      values.push(std::vector{std::vector<T>{source.bytes[0] != 0},
                              std::vector<T>{source.bytes[0] != 0, source.bytes[1] != 0}});
  } else {
    if (as == rows)
      values.push(std::vector{std::vector<T>(items, items + 1), std::vector<T>(items, items + 2)});
  }
}

template <typename T>
void add(std::vector<cpp_type>& all, const std::vector<std::string>& words, bool is_class = false) {
  all.push_back({words, is_class, 0, sizeof(T), alignof(T), type_of<T>, push<T>});
  all.push_back({words, is_class, 1, sizeof(T), alignof(T), type_of<T*>, push<T*>});
  all.push_back({words, is_class, 2, sizeof(T), alignof(T), type_of<T* const*>, push<T* const*>});
}

std::vector<cpp_type> cpp_types() {
  std::vector<cpp_type> all;
  add<bool>(all, {"bool"});
  add<signed char>(all, {"signed", "char"});
  add<unsigned short>(all, {"unsigned", "short", "int"});
  add<long>(all, {"long", "int"});
  add<unsigned long long>(all, {"unsigned", "long", "long"});
  add<std::uint32_t>(all, {"std::uint32_t"});
  add<double>(all, {"double"});
  add<__nv_bfloat162>(all, {"__nv_bfloat162"});
  add<std::complex<float>>(all, {"std::complex<float>"});
  add<uchar3>(all, {"uchar3"});
  add<float4>(all, {"float4"}, true);
  add<geo::point>(all, {"geo::__v1::point"}, true);
  add<geo::wide>(all, {"geo::wide"}, true);
  add<geo::wider>(all, {"geo::wider"}, true);
  add<geo::axis>(all, {"geo::axis"}, true);
  return all;
}

std::string spelled(const cpp_type& type, std::mt19937& random) {
  std::vector<std::string> words = type.words;
  std::shuffle(words.begin(), words.end(), random);
  std::string spelling;
  for (const std::string& word : words) spelling += word + (random() % 2 == 0 ? " " : "  ");
  return spelling + std::array{"", "*", "* const *"}[type.pointers];
}

cuvarargs_type from_c(const cpp_type& type, const std::string& spelling) {
  cuvarargs_type made = 0;
  if (!type.is_class) return check(cuvarargs_parse_type(spelling.c_str(), &made)), made;
  check(cuvarargs_struct_type(type.words[0].c_str(), type.size, type.alignment, &made));
  for (unsigned level = 0; level < type.pointers; ++level) {
    check(cuvarargs_pointer_type(made, level == 1 ? 1 : 0, &made));
  }
  return made;
}

cuvarargs_status push_from_c(cuvarargs_list* values, cuvarargs_type type, form as,
                             const random_bytes& source) {
  const long long extent = count;
  const cuvarargs_view items{sizeof items, type, source.bytes, 1, &extent, nullptr, 1};
  const cuvarargs_row two_rows[] = {{source.bytes, 1}, {source.bytes, 2}};
  switch (as) {
    case value: return cuvarargs_push_value(values, nullptr, type, source.bytes);
    case array: return cuvarargs_push_copy(values, nullptr, &items);
    case rows: return cuvarargs_push_jagged(values, nullptr, type, two_rows, 2);
    default: return cuvarargs_push_view(values, nullptr, &items);
  }
}

bool equals(const list& values, cuvarargs_bytes bytes) {
  return values.bytes().size() == bytes.size &&
         std::memcmp(values.bytes().data(), bytes.data, bytes.size) == 0;
}

}  // namespace

TEST_CASE("R10: C++, C and the validator make the same bytes of random types") {
  const std::vector<cpp_type> all = cpp_types();
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    list in_cpp;
    cuvarargs_list* in_c = nullptr;
    check(cuvarargs_list_create(&in_c));
    random_bytes source;
    for (unsigned left = random() % 12; left-- > 0;) {
      const cpp_type& type = all[random() % all.size()];
      const auto as = static_cast<form>(random() % forms);
      for (unsigned char& byte : source.bytes) byte = static_cast<unsigned char>(random());
      REQUIRE(from_c(type, spelled(type, random)) == type.type);
      type.push(in_cpp, as, source);
      check(push_from_c(in_c, type.type, as, source));
    }
    cuvarargs_bytes bytes{};
    check(cuvarargs_list_bytes(in_c, &bytes));
    CHECK(equals(in_cpp, bytes));
    CHECK(equals(list::from_bytes(bytes.data, bytes.size), bytes));
    cuvarargs_list_destroy(in_c);
  }
}

TEST_CASE_FIXTURE(fresh_devices, "a stated signature takes a random type, and no other") {
  const std::vector<cpp_type> all = cpp_types();
  std::mt19937 random{1};
  const random_bytes zeros{};
  for (int round = 0; round < 1000; ++round) {
    const cpp_type& stated = all[random() % all.size()];
    const cpp_type& given = round % 2 == 0 ? stated : all[random() % all.size()];
    const std::string signature =
        spelled(stated, random) + std::array{"", " x", " const x2"}[random() % 3];
    CAPTURE(signature);
    CUfunction kernel =
        simulated::define_kernel(&all, {"k",
                                        {{0, cuvarargs::detail::value_size(stated.type)}},
                                        [](const unsigned char* /*bytes*/) {}});
    list values;
    given.push(values, value, zeros);
    const refusal found =
        refusal_of([&] { cuvarargs::call({kernel, signature.c_str()}, {1, 1}, values); });
    REQUIRE(found.status == (given.type == stated.type ? CUVARARGS_OK : CUVARARGS_TYPE_MISMATCH));
    simulated::finish();
  }
}
