#include "compile/nvrtc.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <nvrtc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <mutex>

#include "compile/files.hpp"
#include "embedded_headers.hpp"

#define CUVARARGS_NVRTC_CALLS(X) \
  X(nvrtcVersion)                \
  X(nvrtcGetErrorString)         \
  X(nvrtcGetNumSupportedArchs)   \
  X(nvrtcGetSupportedArchs)      \
  X(nvrtcCreateProgram)          \
  X(nvrtcDestroyProgram)         \
  X(nvrtcAddNameExpression)      \
  X(nvrtcCompileProgram)         \
  X(nvrtcGetProgramLogSize)      \
  X(nvrtcGetProgramLog)          \
  X(nvrtcGetPTXSize)             \
  X(nvrtcGetPTX)                 \
  X(nvrtcGetCUBINSize)           \
  X(nvrtcGetCUBIN)               \
  X(nvrtcGetLoweredName)

namespace cuvarargs::lib {
namespace {

struct nvrtc {
#define CUVARARGS_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  CUVARARGS_NVRTC_CALLS(CUVARARGS_MEMBER)
#undef CUVARARGS_MEMBER
  int version;  // 1208 for 12.8
  std::vector<fs::path> include_folders;
  std::string identity;
};

std::vector<fs::path> toolkit_roots() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (!environment(variable).empty()) roots.emplace_back(environment(variable));
  }
  roots.insert(roots.end(), {CUVARARGS_BUILD_TOOLKIT, "/usr/local/cuda"});
  return roots;
}

void* open_library() {
  std::vector<fs::path> tried{environment("CUVARARGS_NVRTC")};
  if (tried[0].empty()) {
    tried.clear();
    // The driver that runs this build runs that compiler's code too.
    for (const int major : {CUDA_VERSION / 1000, CUDA_VERSION / 1000 == 12 ? 13 : 12}) {
      const std::string name = fmt::format("libnvrtc.so.{}", major);
      tried.emplace_back(name);
      for (const fs::path& root : toolkit_roots())
        tried.insert(tried.end(), {root / "lib64" / name, root / "lib" / name});
    }
  }
  for (const fs::path& path : tried) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY)) return library;
  }
  fail(
      CUVARARGS_NO_COMPILER,
      "a program needs NVRTC, and {} cannot be loaded: install the CUDA Toolkit and set CUDA_HOME, "
      "or set CUVARARGS_NVRTC to the library's path",
      tried[0].string());
}

// Changes when the file is replaced.
fs::path library_of(void* function) {
  Dl_info file{};
  dladdr(function, &file);
  return fs::weakly_canonical(file.dli_fname);
}

std::string describe_file(const fs::path& path) {
  struct stat facts{};
  stat(path.c_str(), &facts);
  return fmt::format("{} {} {}\n", path.string(), facts.st_size, facts.st_mtime);
}

// Those beside NVRTC come first: in a toolkit, a conda environment, NVIDIA's wheels or a
// distribution's packages. A wheel may hold only some.
void find_headers(nvrtc& found, const fs::path& library) {
  const fs::path home = library.parent_path().parent_path();
  std::vector<fs::path> roots{home, home.parent_path() / "cuda_cccl",
                              home.parent_path() / "cuda_runtime", home.parent_path()};
  for (const fs::path& root : toolkit_roots()) roots.push_back(root);
  for (const char* witness : {"cuda/std/version", "cuda_fp16.h"}) {
    const auto holds_witness = [&](const fs::path& folder) {
      if (access((folder / witness).c_str(), R_OK) != 0) return false;
      found.include_folders.push_back(folder);
      found.identity += describe_file(folder / witness);
      return true;
    };
    for (const fs::path& root : roots) {
      if (holds_witness(root / "include" / "cccl") || holds_witness(root / "include")) break;
    }
  }
}

nvrtc load_nvrtc() {
  void* library = open_library();
  nvrtc loaded{};
  const auto look_up = [&](const char* name) {
    void* symbol = dlsym(library, name);
    if (symbol == nullptr)
      fail(CUVARARGS_NO_COMPILER, "NVRTC lacks {}: use CUDA 12.4 or later", name);
    return symbol;
  };
#define CUVARARGS_LOAD(name) loaded.name = reinterpret_cast<decltype(loaded.name)>(look_up(#name));
  CUVARARGS_NVRTC_CALLS(CUVARARGS_LOAD)
#undef CUVARARGS_LOAD
  int major = 0;
  int minor = 0;
  loaded.nvrtcVersion(&major, &minor);
  loaded.version = 100 * major + minor;
  const fs::path path = library_of(reinterpret_cast<void*>(loaded.nvrtcVersion));
  u64 hash = 0;
  for (const char* source : embedded_sources)
    hash = mix(hash, std::hash<std::string_view>{}(source));
  // An entry holds what this library read in the PTX, which a later build may read better.
  loaded.identity = fmt::format("{} {:x} {}{}", loaded.version, hash, describe_file(path),
                                describe_file(library_of(reinterpret_cast<void*>(library_of))));
  find_headers(loaded, path);
  return loaded;
}

// Never destroyed, as a thread may compile while the process exits.
const nvrtc& compiler() {
  static const auto* loaded = new nvrtc{load_nvrtc()};
  return *loaded;
}

void check_nvrtc(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? CUVARARGS_OUT_OF_MEMORY : CUVARARGS_COMPILE_ERROR,
       "NVRTC failed: {}", compiler().nvrtcGetErrorString(result));
}

// libcu++ takes seconds to parse. NVRTC can keep the result, in files that serve one process.
class precompiled_headers {
 public:
  precompiled_headers() {
    std::error_code ignored;
    std::string pattern = fs::temp_directory_path(ignored) / "cuvarargs-XXXXXX";
    if (mkdtemp(pattern.data()) != nullptr) root_ = pattern;
  }
  precompiled_headers(const precompiled_headers&) = delete;
  precompiled_headers& operator=(const precompiled_headers&) = delete;
  ~precompiled_headers() {
    std::error_code ignored;
    if (owner_ == getpid()) fs::remove_all(root_, ignored);
  }

  // NVRTC does not notice a header that has changed, so each set of them has its own folder. It
  // may delete a file there that another compilation reads, so hold the lock while compiling.
  std::unique_lock<std::mutex> add_options(const std::string& key,
                                           std::vector<std::string>& options) {
    const size_t hash = std::hash<std::string>{}(key);
    const fs::path folder = root_ / std::to_string(hash);
    if (root_.empty() || owner_ != getpid() ||
        (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST))
      return {};
    // The warning is that a #line was seen, though the headers come before it.
    options.insert(options.end(), {"-pch", "--pch-messages=false", "--diag-suppress=20283",
                                   "--pch-dir=" + folder.string()});
    return std::unique_lock{in_use_[hash % std::size(in_use_)]};
  }

 private:
  fs::path root_;
  pid_t owner_ = getpid();
  std::mutex in_use_[64];
};

// With the lock on the folder of precompiled headers that they name.
auto all_options(const compilation& job) {
  std::vector<std::string> options = job.options;
  std::unique_lock<std::mutex> held;
  for (const fs::path& folder : compiler().include_folders)
    options.push_back("-I" + folder.string());
  if (compiler().version >= 1208 && !job.shared_headers_key.empty()) {
    static precompiled_headers kept;
    held = kept.add_options(job.shared_headers_key, options);
  }
  // Its own cache would start CUDA.
  if (compiler().version >= 1209) options.emplace_back("--no-cache");
  return std::pair{std::move(options), std::move(held)};
}

}  // namespace

header_set own_headers() { return {std::size(embedded_names), embedded_names, embedded_sources}; }

const std::string& compiler_identity() { return compiler().identity; }

void require_architecture(int architecture) {
  int count = 0;
  check_nvrtc(compiler().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check_nvrtc(compiler().nvrtcGetSupportedArchs(known.data()));
  if (std::count(known.begin(), known.end(), architecture) != 0) return;
  fail(CUVARARGS_WRONG_ARCHITECTURE,
       "NVRTC {}.{} cannot compile for sm_{}, only for sm_{}: use a toolkit that knows this GPU",
       compiler().version / 100, compiler().version % 100, architecture, fmt::join(known, ", sm_"));
}

compiler_output run_compiler(const compilation& job) {
  const nvrtc& api = compiler();
  std::vector<const char*> names{std::begin(embedded_names), std::end(embedded_names)};
  std::vector<const char*> sources{std::begin(embedded_sources), std::end(embedded_sources)};
  for (const auto& [name, source] : job.headers)
    names.push_back(name.c_str()), sources.push_back(source.c_str());
  nvrtcProgram program = nullptr;
  check_nvrtc(api.nvrtcCreateProgram(&program, job.source.c_str(), "source.cu",
                                     static_cast<int>(names.size()), sources.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner{
      &program, api.nvrtcDestroyProgram};
  for (const std::string& name : job.names)
    check_nvrtc(api.nvrtcAddNameExpression(program, name.c_str()));

  const auto [texts, held] = all_options(job);
  std::vector<const char*> options;
  options.reserve(texts.size());
  for (const std::string& each : texts) options.push_back(each.c_str());
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());

  const auto output = [&](auto get_size, auto get) {
    size_t size = 0;
    check_nvrtc(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size != 0) check_nvrtc(get(program, bytes.data()));
    return bytes;
  };
  compiler_output made;
  made.log = output(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  if (result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION) return made;
  check_nvrtc(result);
  made.succeeded = true;
  made.ptx = output(api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  made.cubin = output(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  for (const std::string& name : job.names) {
    const char* mangled = nullptr;
    check_nvrtc(api.nvrtcGetLoweredName(program, name.c_str(), &mangled));
    made.mangled_names.emplace_back(mangled);
  }
  return made;
}

}  // namespace cuvarargs::lib
