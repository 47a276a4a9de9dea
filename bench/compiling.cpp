// What including the headers adds to the compilation of a small kernel.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "harness.hpp"
#include "support/jit.hpp"

namespace {

std::string source_with(const std::string& header) {
  if (header.empty()) return "__global__ void first(int* out, int value) { *out = value; }\n";
  return "#include <cuvarargs/" + header +
         ">\n__global__ void first(int* out, const __grid_constant__ cuvarargs::varargs<> list) {\n"
         "  *out = cuvarargs::varargs_reader{list}.next<int>();\n}\n";
}

void with_nvrtc(const std::string& header) { compile_with_nvrtc(source_with(header), 90); }

void with_nvcc(const std::string& header) {
  const char* launch =
      header.empty() ? "first<<<1, 1>>>(out, 1);" : "cuvarargs::launch(first, {1, 1}, out, 1);";
  const std::string command = NVCC " -arch=sm_90 -c -x cu -o /dev/null - <<'END'\n" +
                              source_with(header) + "void run(int* out) { " + launch + " }\nEND";
  if (std::system(command.c_str()) != 0) throw std::runtime_error{"nvcc failed"};
}

void compare_with_none(const std::string& compiler, void (*compile)(const std::string&),
                       const std::string& header) {
  // A compilation that fails throws.
  const bench::method how{[](const bench::action& run) { return bench::microseconds(run) / 1000; },
                          [](const bench::action& run) { return run(), true; }, 3, "ms"};
  bench::compare(compiler + ", " + header, bench::no_target, how,
                 {{header, [&] { compile(header); }}, {"no header", [&] { compile(""); }}});
}

// Of apply_on_copies over three float columns, `count` of which are mixed. Gives the cubin's bytes.
double compile_mixed(int count) {
  const std::string cubin =
      std::filesystem::temp_directory_path() / ("mixed" + std::to_string(getpid()));
  std::string columns;
  for (int column = 0; column < 3; ++column)
    columns += column < count ? "cuvarargs::mixed<float, __half, __nv_bfloat16>, " : "float*, ";
  const std::string command = NVCC " -arch=sm_90 -cubin -x cu -o '" + cubin +
                              "' - <<'END'\n"
                              "#include <cuda_bf16.h>\n#include <cuvarargs/batch/apply.cuh>\n"
                              "struct turn { __device__ void operator()(float& x, float& y, float& "
                              "z, float a) const { x += a * y, y += a * z, z += a * x; } };\n"
                              "void run(cuvarargs::batch<" +
                              columns + "float>& all) { apply_on_copies(turn{}, all); }\nEND";
  if (std::system(command.c_str()) != 0) throw std::runtime_error{"nvcc failed"};
  const auto bytes = static_cast<double>(std::filesystem::file_size(cubin));
  return std::filesystem::remove(cubin), bytes;
}

void compare_mixed() {
  double bytes = 0;
  const std::vector<bench::contender> both{{"three", [&] { bytes = compile_mixed(3); }},
                                           {"one mixed column", [&] { bytes = compile_mixed(1); }}};
  const auto compiles = [&](const bench::action& run) { return run(), bytes > 0; };
  bench::compare(
      "nvcc, three mixed columns", 3,
      {[](const bench::action& run) { return bench::microseconds(run) / 1000; }, compiles, 1, "ms"},
      both);
  bench::compare("cubin, three mixed columns", 3,
                 {[&](const bench::action& run) { return run(), bytes / 1024; }, compiles, 1, "KB"},
                 both);
}

}  // namespace

void bench::compiling() {
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // NVRTC would otherwise remember its results
  for (const char* header : {"reader_core.cuh", "reader.cuh"})
    compare_with_none("NVRTC", with_nvrtc, header);
  for (const char* header : {"core.cuh", "cuvarargs.cuh"})
    compare_with_none("nvcc", with_nvcc, header);
  compare_mixed();
}
