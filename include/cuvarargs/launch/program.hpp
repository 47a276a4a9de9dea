// Kernels compiled for their list.
#pragma once

#include <cuvarargs/launch/resident.hpp>
#include <map>
#include <string>
#include <vector>

namespace cuvarargs {

struct program_options {
  std::vector<std::string> options;  // for NVRTC, such as "--use_fast_math"
  std::vector<std::string> folders;  // to include from, beside the library's and the toolkit's
  std::map<std::string, std::string> headers;  // each one's source, by the name that includes it
  std::size_t max_layouts = tuning::specialised_layouts;
  bool disk_cache = true;
};

// A kernel as source. `launch` compiles it for each new layout of its list: the count, types and
// names. Past `max_layouts`, and for a live list or a long one, a generic kernel gives the same
// results. Making one compiles nothing. Threads may share one, and it may be destroyed at any time.
class program {
 public:
  // `name` is the kernel's, as C++ writes it: "geo::scale<float>". It copies all that it is given.
  program(const std::string& source, const std::string& name, const program_options& options = {}) {
    const auto pointers_to = [](const std::vector<std::string>& texts) {
      std::vector<const char*> pointers(texts.size());
      for (std::size_t index = 0; index < texts.size(); ++index)
        pointers[index] = texts[index].c_str();
      return pointers;
    };
    const std::vector<const char*> flags = pointers_to(options.options);
    const std::vector<const char*> folders = pointers_to(options.folders);
    std::vector<cuvarargs_named_source> headers;
    headers.reserve(options.headers.size());
    for (const auto& header : options.headers)
      headers.push_back({header.first.c_str(), header.second.c_str()});
    const cuvarargs_program_options all{
        sizeof all,
        flags.data(),
        flags.size(),
        folders.data(),
        folders.size(),
        headers.data(),
        headers.size(),
        options.max_layouts == 0 ? CUVARARGS_NO_LAYOUTS : options.max_layouts,
        options.disk_cache ? 0U : 1U};
    cuvarargs_program* made = nullptr;
    detail::check(cuvarargs_program_create(source.c_str(), name.c_str(), &all, &made));
    handle_.reset(made);
  }

  const cuvarargs_program* get() const { return handle_.get(); }

  // Compiles and loads now what a launch of that list would. Loading may wait for the GPU.
  CUVARARGS_LOCAL void prepare(const list& arguments) const {
    prepare(detail::bytes_of(arguments), nullptr);
  }
  CUVARARGS_LOCAL void prepare(const resident& arguments) const { prepare({}, arguments.get()); }

  // Compiles for a GPU that need not be here, as 90 for sm_90. It does not start CUDA.
  void compile(int architecture, const list& arguments) const {
    detail::check(cuvarargs_program_compile(get(), architecture, detail::bytes_of(arguments)));
  }

  // The number of layouts that it has been compiled for.
  std::size_t specialisations() const {
    std::size_t count = 0;
    detail::check(cuvarargs_program_specialisations(get(), &count));
    return count;
  }

 private:
  CUVARARGS_LOCAL void prepare(cuvarargs_bytes bytes, const cuvarargs_resident* kept) const {
    const cuvarargs_arguments arguments{sizeof arguments, {}, bytes, kept, nullptr, nullptr};
    detail::check_in_context([&] { return cuvarargs_program_prepare(get(), &arguments); });
  }

  struct destroy {
    void operator()(cuvarargs_program* handle) const { cuvarargs_program_destroy(handle); }
  };
  std::unique_ptr<cuvarargs_program, destroy> handle_;
};

}  // namespace cuvarargs
