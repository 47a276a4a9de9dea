// What including the headers adds to the compilation of a small kernel.
#include <cstdlib>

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

}  // namespace

void bench::compiling() {
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // NVRTC would otherwise remember its results
  for (const char* header : {"reader_core.cuh", "reader.cuh"})
    compare_with_none("NVRTC", with_nvrtc, header);
  for (const char* header : {"core.cuh", "cuvarargs.cuh"})
    compare_with_none("nvcc", with_nvcc, header);
}
