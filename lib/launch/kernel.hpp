// What the driver knows of a kernel, and the checks of ordinary parameters against it.
#pragma once

#include <cuvarargs/format/list_view.hpp>

#include "driver/check.hpp"
#include "launch/program_kernel.hpp"

namespace cuvarargs::lib {

// What has been learnt of a kernel, which spares later launches from asking the driver.
struct kernel_layout {
  const void* symbol;
  u64 context;
  CUfunction function;
  cuvarargs_u16 offsets[18];
  cuvarargs_u16 sizes[18];
};

class kernel {
 public:
  // Of a program, its generic kernel.
  explicit kernel(const cuvarargs_kernel& given);
  explicit kernel(const program_kernel& compiled)
      : function_(compiled.function()), compiled_(&compiled), home_(&compiled.home()) {}
  // From a C++ header. It starts CUDA if need be.
  explicit kernel(const cuvarargs_cpp_launch& from_cpp);

  CUfunction function() const { return function_; }
  // Null unless it is a program's.
  const program_kernel* compiled() const { return compiled_; }
  context& home() const { return home_ != nullptr ? *home_ : context::current(); }

  struct extent {
    size_t offset;
    size_t size;
  };
  // With no layout in hand this asks the driver each time, as a handle can come back as another
  // kernel.
  extent parameter(size_t index) const {
    if (compiled_ != nullptr)
      return {compiled_->places()[index].first, compiled_->places()[index].second};
    return layout_ != nullptr ? extent{layout_->offsets[index], layout_->sizes[index]}
                              : ask_for_parameter(index);
  }

  // The last parameter. Throws unless it can be a varargs, and is __grid_constant__.
  extent list_parameter(size_t index) const;

  // Throws unless the kernel has `given` parameters, and then a varargs if `takes_list`.
  // What it found is remembered, unless `afresh`.
  const signature& require_count(size_t given, bool takes_list, bool afresh = false);

  // What its list must be. `types` are those that require_count gave.
  declared_group declared(const signature& types) const;

  cuvarargs_parameters describe() const;

  // The bytes for the parameter that argument `at` fills; throws if its type or size is wrong.
  // They may lie in `scratch`.
  cuvarargs_bytes checked_argument(const signature& types, const list_view& list, cursor at,
                                   cuvarargs_reference& scratch) const {
    const located value = list.locate(at);
    cuvarargs_bytes bytes{list.base + value.offset, value_size(value.type)};
    if (value.offset + bytes.size > list.header.bytes) {
      fail(CUVARARGS_BAD_BYTES, "argument {} lies outside the list", at.index);
    }
    if (types.is_exactly(at.index, value.type)) return bytes;
    if (types.from != signature::origin::unknown || form_of(value.type) != CUVARARGS_FORM_VALUE) {
      bytes = check_type(types, list, at.index, value, scratch);
    }
    const bool sized_by_name =
        types.from == signature::origin::name && types.parameters[at.index].has_known_size();
    require_size(
        at.index,
        sized_by_name ? value_size(types.parameters[at.index].type()) : parameter(at.index).size,
        bytes.size);
    return bytes;
  }

  void require_size(size_t index, size_t expected, size_t found) const {
    if (expected == found) return;
    fail(CUVARARGS_SIZE_MISMATCH, "argument {} of {}: expected {} bytes, found {}", index, name(),
         expected, found);
  }

  std::string name() const;

 private:
  // Gives what the argument passes.
  cuvarargs_bytes check_type(const signature& types, const list_view& list, u32 index,
                             located value, cuvarargs_reference& scratch) const;

  extent ask_for_parameter(size_t index) const;
  void remember(kernel_layout& layout, size_t ordinary_count);

  const char* raw_name() const;
  size_t count_parameters() const;
  // From this thread's memory, unless `afresh` or that has another `count` of parameters than is
  // given.
  struct recent_kernel& learn(std::optional<size_t> count, bool afresh) const;
  void require_arguments(const signature& types, size_t count, bool may_end_in_list, size_t given,
                         bool takes_list) const;

  CUfunction function_ = nullptr;
  const program_kernel* compiled_ = nullptr;
  const char* stated_ = nullptr;
  const char* const* mangled_types_ = nullptr;
  const kernel_layout* layout_ = nullptr;
  context* home_ = nullptr;
};

CUlaunchConfig driver_config(const cuvarargs_config* given);

// Says what is wrong with the launch, where the driver's code alone would not.
[[noreturn]] void fail_to_launch(CUresult result, const kernel& target,
                                 const CUlaunchConfig& config);

}  // namespace cuvarargs::lib
