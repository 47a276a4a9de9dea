#include "compile/kernel_source.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cstring>

#include "compile/disk_cache.hpp"
#include "compile/included_files.hpp"
#include "compile/nvrtc.hpp"
#include "compile/ptx.hpp"
#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

// A header, so that the source's lines keep their numbers.
constexpr const char* prelude = "cuvarargs/prelude";

// It is written into source, so it may be nothing but a name.
void require_kernel_name(std::string_view name) {
  const auto is_allowed = [](char each) {
    return std::isalnum(static_cast<u8>(each)) != 0 || static_cast<u8>(each) >= 128 ||
           std::string_view{"_:<>, *&+-[]"}.find(each) != std::string_view::npos;
  };
  if (!trimmed(name).empty() && std::all_of(name.begin(), name.end(), is_allowed)) return;
  fail(CUVARARGS_INVALID_ARGUMENT,
       R"(`name` is {:?}: give a kernel's, such as "sum" or "geo::scale<float, 2>")", name);
}

// It follows the user's source, whose lines so keep their numbers. Names reach it only as numbers.
std::string epilogue(const std::vector<u64>& layout) {
  // The #include comes after a declaration, so that it is no part of a precompiled header.
  return fmt::format(R"(

namespace cuvarargs::detail {{
struct known_layout;
__device__ __forceinline__ bool has_compiled_layout() {{ return {}; }}
__device__ __forceinline__ const known_layout* compiled_layout() {{
  alignas(16) static constexpr unsigned long long cuvarargs_words[] = {{0x{:x}}};
  return reinterpret_cast<const known_layout*>(cuvarargs_words);
}}
}}
#include <cuvarargs/format/described.hpp>
)",
                     !layout.empty(),
                     fmt::join(layout.empty() ? std::vector<u64>(1) : layout, ",0x"));
}

// Each is mangled as "Ly12E".
std::vector<u64> numbers_in(std::string_view mangled) {
  std::vector<u64> numbers;
  for (size_t at = mangled.find("Ly"); at != std::string_view::npos;
       at = mangled.find("Ly", at + 1))
    std::from_chars(mangled.begin() + at + 2, mangled.end(), numbers.emplace_back());
  return numbers;
}

enum field : u8 { cubin, lowered_name, function_type, numbers, fault, variables, field_count };

disk_cache::fields fields_of(const compiler_output& made) {
  const std::optional<cuvarargs_fault> certain = certain_fault(made.ptx, made.mangled_names[0]);
  return {made.cubin,
          made.mangled_names[0],
          made.mangled_names[1],
          made.mangled_names[2],
          certain ? std::string{reinterpret_cast<const char*>(&*certain), sizeof *certain} : "",
          uses_variables(made.ptx) ? "yes" : ""};
}

binary binary_of(const disk_cache::fields& fields) {
  binary made{fields[cubin],         fields[lowered_name],
              fields[function_type], numbers_in(fields[numbers]),
              std::nullopt,          !fields[variables].empty()};
  if (!fields[fault].empty())
    fields[fault].copy(reinterpret_cast<char*>(&made.certain_fault.emplace()),
                       sizeof(cuvarargs_fault));
  return made;
}

bool has_option(const std::vector<std::string>& options,
                std::initializer_list<const char*> starts) {
  return std::any_of(options.begin(), options.end(), [&](const std::string& option) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](const char* start) { return option.rfind(start, 0) == 0; });
  });
}

}  // namespace

kernel_source::kernel_source(const char* source, const char* name,
                             const cuvarargs_program_options& options)
    : source_(non_null(source, "source")),
      name_(non_null(name, "name")),
      users_name_(name_),
      uses_disk_cache_(options.no_disk_cache == 0) {
  require_kernel_name(name_);
  for (size_t index = 0; index < options.folder_count; ++index) {
    const char* folder = non_null(non_null(options.folders, "options.folders")[index], "a folder");
    folders_.push_back(fs::current_path() / folder);
  }
  for (size_t index = 0; index < options.option_count; ++index) {
    std::string_view option =
        non_null(non_null(options.options, "options.options")[index], "an option");
    if (take_prefix(option, "--include-path") || take_prefix(option, "-I")) {
      take_prefix(option, "=");
      folders_.push_back(fs::current_path() / option);
    } else {
      options_.emplace_back(option);
    }
  }
  for (size_t index = 0; index < options.header_count; ++index) {
    const cuvarargs_named_source header = non_null(options.headers, "options.headers")[index];
    headers_[non_null(header.name, "a header's name")] =
        non_null(header.source, "a header's source");
  }
}

kernel_source kernel_source::with_kernel(const std::string& name,
                                         const std::string& includes) const {
  kernel_source made = *this;
  made.name_ = name;
  made.headers_[prelude] = includes;
  made.has_prelude_ = true;
  return made;
}

std::vector<std::string> kernel_source::options_for(int architecture) const {
  // Without -default-device, NVRTC refuses the generic lambdas that visit takes.
  std::vector<std::string> options{"-DCUVARARGS_PROGRAM", "-default-device"};
  if (!has_option(options_, {"-std", "--std"})) options.emplace_back("-std=c++17");
  if (!has_option(options_, {"-arch", "--gpu-architecture"})) {
    require_architecture(architecture);
    options.push_back(fmt::format("-arch=sm_{}", architecture));
  }
  if (has_prelude_) options.push_back(fmt::format("--pre-include={}", prelude));
  options.insert(options.end(), options_.begin(), options_.end());
  for (const fs::path& folder : folders_) options.push_back("-I" + folder.string());
  return options;
}

// NVRTC compiles the names that it is asked for as a file of their own, behind the source.
void kernel_source::refuse(std::string_view log) const {
  log = trimmed(log.substr(0, log.find('\0')));
  const size_t first_error = log.find("error");
  const size_t line = log.rfind('\n', first_error) + 1;
  if (first_error != std::string_view::npos && log.substr(line).rfind("__nv_name_map", 0) == 0) {
    fail(CUVARARGS_NO_SUCH_KERNEL,
         "the source has no kernel {:?}, or several: name one __global__ function, with its "
         "namespaces and template arguments. NVRTC says {}",
         name_, log.substr(first_error, log.find('\n', first_error) - first_error));
  }
  fail(CUVARARGS_COMPILE_ERROR, "{} does not compile:\n{}", users_name_, log);
}

binary kernel_source::compile(int architecture, const std::vector<u64>& layout) const {
  compilation job{
      source_ + epilogue(layout),
      headers_,
      options_for(architecture),
      {name_, fmt::format("&cuvarargs::detail::described<decltype({})>", name_),
       fmt::format("&cuvarargs::detail::described<decltype(cuvarargs::detail::numbers_of({}))>",
                   name_)},
      {}};
  const auto included = [&] {
    return has_option(options_, {"-include", "--pre-include"})
               ? std::nullopt
               : describe_included_files(source_, headers_, folders_);
  };
  const std::optional<std::string> files = included();
  if (files) job.shared_headers_key = fmt::format("{}{}{}", job.options, headers_, *files);
  const std::string key =
      fmt::format("{}{}{}\n{}", compiler_identity(), job.shared_headers_key, name_, job.source);

  const disk_cache cache{uses_disk_cache_ && files};
  const std::optional<disk_cache::fields> kept = cache.find(key);
  if (kept && kept->size() == field_count) return binary_of(*kept);
  const compiler_output made = run_compiler(job);
  if (!made.succeeded) refuse(made.log);
  if (made.cubin.empty()) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "with the options {}, NVRTC gives no code for a GPU: name an sm_ architecture or none, "
         "and ask for no linking",
         options_);
  }
  const disk_cache::fields fields = fields_of(made);
  if (included() == files) cache.store(key, fields);
  return binary_of(fields);
}

}  // namespace cuvarargs::lib
