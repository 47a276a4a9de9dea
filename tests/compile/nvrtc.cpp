// NVRTC needs no GPU to compile.
#include <fstream>
#include <iterator>

#include "support/checks.hpp"
#include "support/jit.hpp"

TEST_CASE("NVRTC agrees on every struct's identity") {
  std::ifstream file{IDENTITY_FILE};
  std::string source{std::istreambuf_iterator<char>{file}, {}};
  source.erase(source.find("#pragma once"), 12);
  CHECK(compile_with_nvrtc(source, 80).substr(1, 3) == "ELF");
  CHECK_THROWS(compile_with_nvrtc(source + "static_assert(cuvarargs::type_of<global> == 0);", 80));
}

TEST_CASE("the kernel over a batch compiles under NVRTC") {
  CHECK(contains(compile_with_nvrtc(R"(
    #include <cuvarargs/batch/run_chunks.cuh>
    struct zero { __device__ void operator()(float& x) const { x = 0; } };
    using namespace cuvarargs::detail;
    __device__ auto* kernel = run_chunks<in_place<zero, float*>, item_of<float*>, table_parameter<zero, true, item_of<float*>>>;)",
                                    80),
                 "run_chunks"));
}

TEST_CASE("the core reader compiles under NVRTC without libcu++") {
  const std::string cubin = compile_with_nvrtc(R"(
    #include <cuvarargs/reader_core.cuh>
    #if defined(_LIBCUDACXX_CUDA_API_VERSION) || defined(CCCL_VERSION)
    #error libcu++ was included
    #endif
    extern "C" __global__ void all_reads(float* out, const __grid_constant__ cuvarargs::varargs<> list) {
      cuvarargs::varargs_reader reader{list};
      *out = reader.get<cuvarargs::tensor>("x").as<cuvarargs::strided<float, 2>>()(1, 2);
      *out += reader.visit([](auto value) { return float(value); }) + reader.next<cuvarargs::text>()[0];
      for (float value : reader.next<cuvarargs::varargs_reader>().rest<float>()) *out += value;
      reader.for_each<float, const float*>([&](float weight, const float* x) { *out += weight * *x; });
    })",
                                               80);
  CHECK(contains(cubin, "all_reads"));
}
