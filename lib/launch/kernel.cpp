#include "launch/kernel.hpp"

#include <climits>
#include <cstring>
#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/format/type_rules.hpp>

#include "messages/fault_text.hpp"

namespace cuvarargs::lib {
namespace {

// Spares a launch the lock on the signatures, and the driver's slow answer past the last parameter.
struct recent_kernel {
  CUfunction function;
  const signature* parsed;
  const signature* types;  // those, if the driver bears out their number
  size_t count;
  kernel_layout layout;  // if its function is set
};
thread_local recent_kernel recent_kernels[31];

}  // namespace

kernel::kernel(const cuvarargs_kernel& given)
    : function_(given.function), stated_(given.signature), mangled_types_(given.mangled_types) {
  if ((function_ == nullptr) == (given.kernel == nullptr)) {
    fail(CUVARARGS_INVALID_ARGUMENT, "set one of `kernel.function` and `kernel.kernel`");
  }
  if (function_ == nullptr) {
    check(cuda().cuKernelGetFunction(&function_, given.kernel), "loading the kernel");
  }
}

kernel::kernel(const cuvarargs_cpp_launch& from_cpp) : home_(context::known_current()) {
  auto* layout = from_cpp.cache_size >= sizeof(kernel_layout)
                     ? reinterpret_cast<kernel_layout*>(from_cpp.cache)
                     : nullptr;
  if (home_ != nullptr && layout != nullptr && layout->symbol == from_cpp.symbol &&
      layout->context == home_->id()) {
    function_ = layout->function;
    layout_ = layout;
    return;
  }
  detail::check(non_null(from_cpp.find_function, "from_cpp.find_function")(
      from_cpp.symbol, from_cpp.architectures, &function_));
  home_ = &context::current();
  if (layout == nullptr || from_cpp.parameter_count >= std::size(layout->offsets)) return;
  remember(*layout, from_cpp.parameter_count);
  layout->symbol = from_cpp.symbol;
  layout->context = home_->id();
}

void kernel::remember(kernel_layout& layout, size_t ordinary_count) {
  kernel_layout learnt{nullptr, 0, function_, {}, {}};
  for (size_t index = 0; index <= ordinary_count; ++index) {
    const extent place = index < ordinary_count ? parameter(index) : list_parameter(index);
    learnt.offsets[index] = static_cast<cuvarargs_u16>(place.offset);
    learnt.sizes[index] = static_cast<cuvarargs_u16>(place.size);
  }
  layout_ = &(layout = learnt);
}

kernel::extent kernel::list_parameter(size_t index) const {
  if (layout_ != nullptr) return parameter(index);
  const extent place = ask_for_parameter(index);
  if (place.size <= sizeof(cuvarargs_envelope) || place.size % 16 != 0) {
    fail(CUVARARGS_SIZE_MISMATCH, "parameter {} of {} has {} bytes, so it is no cuvarargs::varargs",
         index, name(), place.size);
  }
  if (place.size < tuning::least_suspect_stack) return place;
  int stack = 0;
  check(cuda().cuFuncGetAttribute(&stack, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function_),
        "asking for the kernel's stack size");
  if (static_cast<size_t>(stack) < place.size) return place;
  fail(CUVARARGS_NOT_GRID_CONSTANT,
       "declare the last parameter of {} `const __grid_constant__`, and pass it on by reference: "
       "otherwise each thread copies it to {} bytes of stack. If the kernel needs such a stack "
       "for itself, declare a basic_varargs that is larger than it, or of under {} bytes",
       name(), stack, tuning::least_suspect_stack);
}

kernel::extent kernel::ask_for_parameter(size_t index) const {
  extent found{};
  const CUresult result = cuda().cuFuncGetParamInfo(function_, index, &found.offset, &found.size);
  if (result == CUDA_ERROR_INVALID_VALUE) {
    fail(CUVARARGS_COUNT_MISMATCH, "argument {} of {}: it has only {} parameters", index, name(),
         count_parameters());
  }
  check(result, "asking for the kernel's parameters");
  return found;
}

size_t kernel::count_parameters() const {
  for (size_t count = 0;; ++count) {
    extent unused{};
    const CUresult result =
        cuda().cuFuncGetParamInfo(function_, count, &unused.offset, &unused.size);
    if (result == CUDA_ERROR_INVALID_VALUE) return count;
    check(result, "asking for the kernel's parameters");
  }
}

const signature& kernel::require_count(size_t given, bool takes_list, bool afresh) {
  using origin = signature::origin;
  const bool stated = stated_ != nullptr;
  const bool is_mangled = !stated && mangled_types_ != nullptr;
  const origin from = stated ? origin::stated : is_mangled ? origin::mangled_types : origin::name;
  const char* const text[] = {stated || is_mangled ? stated_ : raw_name(), nullptr};
  const char* const* key = is_mangled ? mangled_types_ : text;
  const size_t trailing = takes_list ? 1 : 0;
  recent_kernel& recent =
      recent_kernels[reinterpret_cast<u64>(function_) % std::size(recent_kernels)];
  if (afresh || recent.function != function_ || recent.count != given + trailing ||
      !recent.parsed->was_parsed_from(key, from)) {
    const signature& parsed = signature::of(key, from);
    const size_t count = count_parameters();
    const bool is_misread = !stated && parsed.parameters.size() != count;
    recent = {function_, &parsed, is_misread ? &signature::unknown() : &parsed, count, {}};
  }

  const signature& types = *recent.types;
  if (takes_list && (recent.count == 0 ||
                     (types.from == origin::name && !types.parameters.back().is_varargs()))) {
    fail(CUVARARGS_TYPE_MISMATCH,
         "the last parameter of {} is not a cuvarargs::varargs: launch it with cuvarargs_call",
         name());
  }
  const size_t expected = recent.count - trailing;
  const bool states_list =
      takes_list && !types.parameters.empty() && types.parameters.back().is_varargs();
  if (stated && types.parameters.size() != expected + (states_list ? 1 : 0)) {
    fail(CUVARARGS_COUNT_MISMATCH, "{} has {} ordinary parameters, and the stated signature has {}",
         name(), expected, types.parameters.size());
  }
  if (given != expected) {
    fail(CUVARARGS_COUNT_MISMATCH, "{}: expected {} arguments{}, found {}", name(), expected,
         takes_list ? " before the list" : "", given);
  }
  if (takes_list && recent.layout.function != nullptr) {
    layout_ = &recent.layout;
  } else if (takes_list && types.fixes_layout() && given < std::size(recent.layout.offsets)) {
    remember(recent.layout, given);
  }
  return types;
}

cuvarargs_bytes kernel::check_type(const signature& types, const list_view& list, u32 index,
                                   located value, cuvarargs_reference& scratch) const {
  const parameter_type* declared =
      types.from == signature::origin::unknown ? nullptr : &types.parameters[index];

  u64 found = value.type;
  const void* data = list.base + value.offset;
  if (form_of(found) == CUVARARGS_FORM_VIEW && rank_of(found) == 0 &&
      is_tensor_map(element_of(found)) && list.elements_at(value.offset).in_list()) {
    found = element_of(found);
    data = list.elements_at(value.offset).data();
  }
  // A dense device view fills a pointer or a span.
  if (form_of(found) != CUVARARGS_FORM_VALUE) {
    if (form_of(found) != CUVARARGS_FORM_VIEW || (found & CUVARARGS_ROW_MAJOR) == 0 ||
        list.elements_at(value.offset).in_list()) {
      fail(CUVARARGS_TYPE_MISMATCH,
           "argument {} of {}: an ordinary parameter cannot take this {}. It takes a value, or a "
           "contiguous view of device memory; a cuvarargs::varargs takes anything",
           index, name(), describe_type(found));
    }
    const elements view = list.elements_at(value.offset);
    data = &(scratch = {view.reference.data, view.length()});
    if (declared == nullptr || !declared->is_span()) {
      found = pointer_to(element_of(found), (found & CUVARARGS_READ_ONLY) != 0);
    }
  }

  if (declared != nullptr && !declared->accepts(found)) {
    const bool plain = declared->has_known_size() && !is_struct(declared->type());
    fail(CUVARARGS_TYPE_MISMATCH, "argument {} of {}: {}", index, name(),
         describe_mismatch(plain ? describe_type(declared->type()) : declared->spelling(),
                           declared->type(), value.type));
  }
  return {data, value_size(found)};
}

const char* kernel::raw_name() const {
  const char* name = nullptr;
  check(cuda().cuFuncGetName(&name, function_), "asking for the kernel's name");
  return name;
}

std::string kernel::name() const { return display_name(raw_name()); }

CUlaunchConfig driver_config(const cuvarargs_config* given) {
  const cuvarargs_config config = read_options(given, "config");
  if (config.shared_bytes > UINT_MAX || config.attribute_count > UINT_MAX) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "`config` asks for {} bytes of shared memory and {} attributes", config.shared_bytes,
         config.attribute_count);
  }
  if (config.attribute_count != 0) non_null(config.attributes, "config.attributes");
  return {config.grid[0],
          config.grid[1],
          config.grid[2],
          config.block[0],
          config.block[1],
          config.block[2],
          static_cast<unsigned>(config.shared_bytes),
          config.stream,
          static_cast<CUlaunchAttribute*>(const_cast<void*>(config.attributes)),
          static_cast<unsigned>(config.attribute_count)};
}

void fail_to_launch(CUresult result, const kernel& target, const CUlaunchConfig& config) {
  fail_in_driver(result, fmt::format("launching {} with grid ({}, {}, {}), block ({}, {}, {}) and "
                                     "{} bytes of dynamic shared memory",
                                     target.name(), config.gridDimX, config.gridDimY,
                                     config.gridDimZ, config.blockDimX, config.blockDimY,
                                     config.blockDimZ, config.sharedMemBytes)
                             .c_str());
}

}  // namespace cuvarargs::lib
