// Programs without a GPU: NVRTC compiles them, and the simulated device stands in for their code.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "simulated/fixture.hpp"
#include "support/random_reads.hpp"

namespace fs = std::filesystem;
using cuvarargs::list;
using cuvarargs::named;
using cuvarargs::program;

namespace {

// It includes nothing, and so compiles in a moment.
constexpr const char* plain = "extern \"C\" __global__ void k(int* out) { *out = VALUE; }";
constexpr const char* counting = R"(#include <cuvarargs/reader_core.cuh>
  extern "C" __global__ void counts(int* out, const __grid_constant__ cuvarargs::varargs<cuvarargs::once<int>, const float*> given) {
    *out = cuvarargs::varargs_reader{given}.size();
  })";

void count_on_host(int* out, const cuvarargs::varargs<> given) {
  *out = static_cast<int>(given.envelope.header.count);
}

// A cache and a folder of headers, both empty.
struct scratch {
  fs::path root = fs::temp_directory_path() / ("programs-" + std::to_string(getpid()));
  fs::path cache = root / "cuvarargs" / "programs";
  std::string earlier =
      std::getenv("XDG_CACHE_HOME") == nullptr ? "" : std::getenv("XDG_CACHE_HOME");

  scratch() {
    fs::create_directories(root);
    setenv("XDG_CACHE_HOME", root.c_str(), 1);
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    setenv("XDG_CACHE_HOME", earlier.c_str(), 1);
    unsetenv("CUVARARGS_CACHE_BYTES");
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  // Each entry's inode, which changes when it is written again.
  std::map<fs::path, ino_t> entries() const {
    std::map<fs::path, ino_t> found;
    std::error_code missing;
    for (const fs::path& path : fs::directory_iterator{cache, missing}) {
      struct stat facts{};
      stat(path.c_str(), &facts);
      found[path] = facts.st_ino;
    }
    return found;
  }

  static void compile(int value, bool disk_cache = true) {
    program{plain, "k", {{"-DVALUE=" + std::to_string(value)}, {}, {}, 8, disk_cache}}.compile(80,
                                                                                               {});
  }
};

// Gives whether work() returned, in each of so many processes at once.
template <typename Work>
bool succeeds_in_children(int count, const Work& work) {
  for (int child = 0; child < count; ++child) {
    if (fork() == 0) _exit(refusal_of(work).status);
  }
  bool all = true;
  for (int status = 0; count-- > 0;) all = wait(&status) > 0 && status == 0 && all;
  return all;
}

}  // namespace

// First, while this process has not opened NVRTC.
TEST_CASE("a missing NVRTC has its own message") {
  setenv("CUVARARGS_NVRTC", "/nowhere/libnvrtc.so", 1);
  const program lazy{plain, "k"};
  CHECK_REFUSED(NO_COMPILER, "/nowhere/libnvrtc.so cannot be loaded", lazy.compile(80, {}));
  setenv("CUVARARGS_NVRTC", "libm.so.6", 1);
  CHECK_REFUSED(NO_COMPILER, "NVRTC lacks nvrtcVersion", lazy.compile(80, {}));
  unsetenv("CUVARARGS_NVRTC");
}

TEST_CASE("an error gives the source's own lines; a missing kernel or architecture is named") {
  CHECK_REFUSED(COMPILE_ERROR, "source.cu(3): error: identifier \"x\"",
                program{"\n\n__global__ void k() { x; }", "k"}.compile(80, {}));
  CHECK_REFUSED(COMPILE_ERROR, "--no-such",
                program{plain, "k", {{"--no-such"}, {}, {}}}.compile(80, {}));
  CHECK_REFUSED(NO_SUCH_KERNEL, "no kernel \"j\"",
                program{"__global__ void k() {}", "j"}.compile(80, {}));
  CHECK_REFUSED(NO_SUCH_KERNEL, "no kernel \"k\"",
                program{"__device__ void k() {}", "k"}.compile(80, {}));
  CHECK_REFUSED(WRONG_ARCHITECTURE, "cannot compile for sm_20, only for",
                program{plain, "k"}.compile(20, {}));
  CHECK_REFUSED(INVALID_ARGUMENT, "`name`", program{plain, "k); #error"});
}

TEST_CASE_FIXTURE(scratch, "the disk cache is private, is used again, and mends a damaged entry") {
  compile(1, false);
  CHECK(entries().empty());
  compile(1);
  CHECK(fs::status(cache).permissions() == fs::perms::owner_all);
  const auto first = entries();
  REQUIRE(first.size() == 1);
  compile(1);
  CHECK(entries() == first);

  const fs::path path = first.begin()->first;
  const std::uintmax_t size = fs::file_size(path);
  for (const std::uintmax_t left : {size / 2, std::uintmax_t{0}, size - 1}) {
    fs::resize_file(path, left);
    compile(1);
    CHECK(fs::file_size(path) == size);
  }
  // Whole, but of another key.
  compile(2);
  for (const auto& [other, inode] : entries()) {
    if (other != path) fs::copy_file(other, path, fs::copy_options::overwrite_existing);
  }
  const auto stale = entries();
  compile(1);
  CHECK(entries().at(path) != stale.at(path));

  fs::permissions(cache, fs::perms::all);
  compile(3);
  CHECK(entries().size() == 2);
}

TEST_CASE_FIXTURE(scratch, "the disk cache keeps to its limit, and may be off or unwritable") {
  compile(0);
  const std::uintmax_t size = fs::file_size(entries().begin()->first);
  setenv("CUVARARGS_CACHE_BYTES", std::to_string(3 * size + size / 2).c_str(), 1);
  for (int value = 1; value < 6; ++value) compile(value);
  const auto kept = entries();
  CHECK(kept.size() == 3);
  setenv("CUVARARGS_CACHE_BYTES", "0", 1);
  compile(6);
  CHECK(entries() == kept);
  setenv("CUVARARGS_CACHE_BYTES", "1G", 1);
  CHECK_REFUSED(INVALID_ARGUMENT, "CUVARARGS_CACHE_BYTES is \"1G\"", compile(6));
  unsetenv("CUVARARGS_CACHE_BYTES");
  setenv("XDG_CACHE_HOME", "/proc/none", 1);
  CHECK_NOTHROW(compile(6));
}

TEST_CASE_FIXTURE(scratch, "the disk cache is under the home folder unless another is named") {
  CHECK(succeeds_in_children(1, [&] {
    setenv("XDG_CACHE_HOME", "relative", 1), setenv("HOME", root.c_str(), 1);
    compile(1);
  }));
  cache = root / ".cache" / "cuvarargs" / "programs";
  CHECK(entries().size() == 1);
}

TEST_CASE_FIXTURE(scratch, "a header that changes, at any depth, is compiled again") {
  fs::create_directory(root / "inner");
  std::ofstream{root / "inner" / "outer.h"} << "  # include \"value.h\"\n";
  for (const std::string start :
       {"#include <inner/outer.h>\n", "#define H <inner/outer.h>\n#include H\n"}) {
    const auto build = [&](const char* header) {
      std::ofstream{root / "inner" / "value.h"} << header;
      program{start + plain, "k", {{"-I" + root.string()}, {}, {}}}.compile(80, {});
    };
    build("#define VALUE 1\n");
    CHECK_REFUSED(COMPILE_ERROR, "changed", build("#error changed\n"));
  }
  CHECK(entries().size() == 1);
}

TEST_CASE_FIXTURE(scratch, "eight processes share one cold cache") {
  CHECK(succeeds_in_children(8, [] {
    for (int value = 0; value < 3; ++value) compile(value);
  }));
  const auto written = entries();
  CHECK(written.size() == 3);
  for (int value = 0; value < 3; ++value) compile(value);
  CHECK(entries() == written);
}

TEST_CASE("a read that cannot succeed is refused, with the host reader's message") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    random_reads reads{seed, true};
    const list values = reads.values(1);
    const refusal on_host = refusal_of([&] { reads.on_host(values); });
    const program wrong{reads.source(3584), "reads", with_test_folder()};
    const refusal compiled = refusal_of([&] { wrong.compile(80, values); });
    REQUIRE(on_host.status != CUVARARGS_OK);
    CHECK(compiled.status == on_host.status);
    CHECK(compiled.message == on_host.message);
    CHECK(wrong.specialisations() == 0);
  }
}

TEST_CASE("a name is known to the compiler in a template's condition too") {
  const program asks{R"(#include <cuvarargs/reader_core.cuh>
    template <typename List> __global__ void k(int* out, const __grid_constant__ List given) {
      const cuvarargs::varargs_reader reader{given};
      if (reader.has("rate")) *out = reader.get<int>("rate");
    })",
                     "k<cuvarargs::varargs<>>"};
  CHECK_REFUSED(TYPE_MISMATCH, "expected int, found float",
                asks.compile(80, list{}.push(named("rate", 1.0F))));
}

TEST_CASE("a refused layout names a struct that only the source has, and leaves its place") {
  const program reads{R"(#include <cuvarargs/reader_core.cuh>
    struct only_here { int value; };
    __global__ void k(int* out, const __grid_constant__ cuvarargs::varargs<> given) {
      cuvarargs::varargs_reader reader{given};
      *out = reader.size() == 1 ? reader.next<only_here>().value : 0;
    })",
                      "k",
                      {{}, {}, {}, 1}};
  CHECK_REFUSED(TYPE_MISMATCH, "expected only_here, found int", reads.compile(80, list{}.push(1)));
  reads.compile(80, list{}.push(1, 2));
  CHECK(reads.specialisations() == 1);
}

TEST_CASE_FIXTURE(fresh_devices, "a kernel that was compiled for its list gets that list's text") {
  void (*search)(bool*, cuvarargs::varargs<>) = [](bool* out, const cuvarargs::varargs<> given) {
    *out = memmem(&given, 128, "needle", 6) != nullptr;
  };
  simulated::define_kernel(search, "search");
  const program kernel{R"(#include <cuvarargs/reader_core.cuh>
    extern "C" __global__ void search(bool*, const __grid_constant__ cuvarargs::varargs<>) {})",
                       "search"};
  bool is_found = false;
  cuvarargs::launch(kernel, {1, 1}, &is_found, "needle");
  simulated::finish();
  CHECK(kernel.specialisations() == 1);
  CHECK(is_found);
}

TEST_CASE("braces of inline assembly do not hide that a kernel returns, or that it cannot") {
  const program returns{R"(#include <cuvarargs/reader_core.cuh>
    __global__ void k(int* out, const __grid_constant__ cuvarargs::varargs<> given) {
      while (atomicAdd(out, 1) != 0) {
        if (__builtin_expect(out[1] != 0, 1)) *out = cuvarargs::varargs_reader{given}.next<float>();
        asm volatile("{\n}\n" ::: "memory");
      }
    })",
                        "k"};
  returns.compile(80, list{}.push(1));
  CHECK(returns.specialisations() == 1);
  const program faults{R"(#include <cuvarargs/reader_core.cuh>
    __global__ void k(float* out, const __grid_constant__ cuvarargs::varargs<> given) {
      asm volatile("{\n}\n" ::: "memory");
      *out = cuvarargs::varargs_reader{given}.next<float>();
    })",
                       "k"};
  CHECK_REFUSED(TYPE_MISMATCH, "expected float, found int", faults.compile(80, list{}.push(1)));
}

TEST_CASE("a variable of a template keeps a relocatable program generic") {
  const program counts{R"(#include <cuvarargs/reader_core.cuh>
    template <typename T> __device__ T calls;
    __global__ void k(const __grid_constant__ cuvarargs::varargs<> given) { ++calls<int>; })",
                       "k",
                       {{"-rdc=true"}, {}, {}}};
  counts.compile(80, list{}.push(1));
  CHECK(counts.specialisations() == 0);
}

TEST_CASE_FIXTURE(fresh_devices, "a layout is a list's count, types and names, up to a limit") {
  simulated::define_kernel(count_on_host, "counts");
  const program kernel{counting, "counts", {{}, {}, {}, 4}};
  int out = 0;
  float* address = nullptr;
  const auto layouts_after = [&](const auto&... arguments) {
    return cuvarargs::launch(kernel, {1, 1}, &out, arguments...), kernel.specialisations();
  };
  CHECK_REFUSED(TYPE_MISMATCH, "argument 1: expected const float*, found int", layouts_after(1, 2));
  CHECK_REFUSED(TYPE_MISMATCH, "argument 0 of counts: expected int*",
                cuvarargs::launch(kernel, {1, 1}, address, 1));
  CHECK_REFUSED(COUNT_MISMATCH, "expected 1 arguments before the list, found 0",
                cuvarargs::launch(kernel, {1, 1}, list{}.push(1)));
  CHECK(layouts_after(cuvarargs::live_list{list{}.push(1)}) == 0);
  CHECK(layouts_after(1, address) == 1);
  CHECK(layouts_after(list{}.push(2, address + 1)) == 1);
  CHECK(layouts_after(upload(list{}.push(3, address))) == 1);
  CHECK(layouts_after(1, static_cast<const float*>(address)) == 2);
  CHECK(layouts_after(named("a", 1), address) == 3);
  list many = list{}.push(1);
  while (many.size() <= 512) many.push(address);
  CHECK(layouts_after(many) == 3);
  kernel.prepare(list{}.push(named("b", 1), address));
  CHECK(kernel.specialisations() == 4);
  CHECK(layouts_after(1, address, address) == 4);
  simulated::finish();
  CHECK(out == 3);
}

TEST_CASE_FIXTURE(fresh_devices, "threads compile a layout once; trim unloads what no graph has") {
  simulated::define_kernel(count_on_host, "counts");
  const std::size_t before = simulated::observe().modules;
  const auto loaded = [&] { return simulated::observe().modules - before; };
  int out = 0;
  {
    const program kernel{counting, "counts"};
    std::vector<std::thread> threads;
    threads.reserve(6);
    for (int thread = 0; thread < 6; ++thread) {
      threads.emplace_back(
          [&] { cuvarargs::launch(kernel, {1, 1}, &out, 1, static_cast<float*>(nullptr)); });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK(kernel.specialisations() == 1);
    CHECK(loaded() == 2);

    simulated::begin_capture(stream);
    cuvarargs::launch(kernel, {1, 1, 0, stream}, &out, named("a", 1), static_cast<float*>(nullptr));
    simulated::destroy(simulated::end_capture(stream));
    cudaSetDevice(1);
    cuvarargs::launch(kernel, {1, 1}, &out, 1, static_cast<float*>(nullptr));
    CHECK(kernel.specialisations() == 2);
    cuvarargs::trim();
    CHECK(loaded() == 5);
  }
  CHECK(loaded() == 5);
  cuvarargs::trim();
  cudaSetDevice(0);
  cuvarargs::trim();
  CHECK(loaded() == 1);
}
