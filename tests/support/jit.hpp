#pragma once

#include <cuvarargs/cuvarargs.h>
#include <nvrtc.h>

#include <cuvarargs/format/error.hpp>
#include <string>
#include <vector>

// Compiles `source` with the library's headers, after `edit` has had each of them. Gives the cubin,
// or throws the log.
template <typename Edit>
std::string compile_with_nvrtc(const std::string& source, int architecture, const Edit& edit) {
  cuvarargs_nvrtc_inputs inputs{};
  inputs.struct_size = sizeof inputs;
  cuvarargs::detail::check(cuvarargs_nvrtc(CUDA_INCLUDE, &inputs));
  std::vector<std::string> headers(inputs.header_sources,
                                   inputs.header_sources + inputs.header_count);
  std::vector<const char*> sources;
  for (std::string& header : headers) edit(header), sources.push_back(header.c_str());
  const std::string target = "-arch=sm_" + std::to_string(architecture);
  std::vector<const char*> options(inputs.options, inputs.options + inputs.option_count);
  options.push_back(target.c_str());

  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", inputs.header_count, sources.data(),
                     inputs.header_names);
  const bool compiled = nvrtcCompileProgram(program, static_cast<int>(options.size()),
                                            options.data()) == NVRTC_SUCCESS;
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  const bool clean = compiled && size <= 1;
  if (clean) nvrtcGetCUBINSize(program, &size);
  std::string result(size, '\0');
  clean ? nvrtcGetCUBIN(program, result.data()) : nvrtcGetProgramLog(program, result.data());
  nvrtcDestroyProgram(&program);
  if (!clean) throw std::runtime_error{result};
  return result;
}

inline std::string compile_with_nvrtc(const std::string& source, int architecture) {
  return compile_with_nvrtc(source, architecture, [](std::string& /*header*/) {});
}
