// Kernels that are compiled at run time.
#include "gpu/driver_api.hpp"
#include "gpu/fixture.cuh"

namespace geo {
template <typename T, int N>
struct vector {
  T values[N];
};
}  // namespace geo

TEST_CASE("an NVRTC kernel reads a list from the C ABI, structs included") {
  const loaded_library library{compile_with_nvrtc(R"(
    #include <cuvarargs/reader.cuh>
    namespace geo { template <typename T, int N> struct vector { T values[N]; }; }
    extern "C" __global__ void total(float* out, const __grid_constant__ cuvarargs::varargs<> list) {
      cuvarargs::varargs_reader reader{list};
      *out = reader.next<geo::vector<float, 3>>().values[2];
      for (auto [weight, x] : reader.rest<float, cuda::std::span<const float>>()) *out += weight * x.back();
    })",
                                                  gpu_architecture())};
  for (const std::size_t length : {1, 100000}) {
    const device_array<float> out{1};
    library.launch(
        "total", list{}.push(out.data()),
        list{}.push(geo::vector<float, 3>{{0, 0, 1}}, 0.5F, std::vector<float>(length, 4)));
    CHECK(out[0] == 3);
  }
}

TEST_CASE("call is not misled when modules are unloaded and their handles come back" *
          doctest::test_suite("unsanitized")) {
  const auto build = [](const std::string& parameters) {
    return compile_with_nvrtc(
        "extern \"C\" __global__ void set(double* out, " + parameters + ") { *out = x; }",
        gpu_architecture());
  };
  const std::string cubins[] = {build("float x"), build("float x, int"), build("double x")};
  const device_array<double> out{1};
  for (int turn = 0; turn < 30; ++turn) {
    const loaded_library library{cubins[turn % 3]};
    const auto call = [&] {
      cuvarargs::call(library.kernel("set"), {1, 1}, out.data(), static_cast<float>(turn));
    };
    if (turn % 3 == 0) call();
    if (turn % 3 == 1) CHECK_REFUSED(COUNT_MISMATCH, "expected 3 arguments, found 2", call());
    if (turn % 3 == 2) CHECK_REFUSED(SIZE_MISMATCH, "expected 8 bytes, found 4", call());
    CHECK(out[0] == turn - turn % 3);
  }
}
