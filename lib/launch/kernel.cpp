#include "launch/kernel.hpp"

#include <driver_types.h>

#include <climits>
#include <cstring>
#include <cuvarargs/format/tuning.hpp>
#include <cuvarargs/format/type_rules.hpp>

#include "launch/program.hpp"
#include "messages/fault_text.hpp"

namespace cuvarargs::lib {

// Spares a launch the lock on the signatures, and the driver's slow answer past the last parameter.
struct recent_kernel {
  CUfunction function;
  const signature* parsed;
  const signature* types;  // those, if the driver bears out their number
  size_t count;
  kernel_layout layout;  // if its function is set
};

kernel::kernel(const cuvarargs_kernel& given)
    : function_(given.function), stated_(given.signature), mangled_types_(given.mangled_types) {
  if (count_given(given.function, given.kernel, given.program) != 1) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "set one of `kernel.function`, `kernel.kernel` and `kernel.program`; a program that was "
         "moved from is empty");
  }
  if (given.program != nullptr) {
    *this = kernel{given.program->generic()};
  } else if (function_ == nullptr) {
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
  if (layout_ != nullptr || compiled_ != nullptr) return parameter(index);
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

recent_kernel& kernel::learn(std::optional<size_t> count, bool afresh) const {
  using origin = signature::origin;
  thread_local recent_kernel recent_kernels[31];
  const bool stated = stated_ != nullptr;
  const bool is_mangled = !stated && mangled_types_ != nullptr;
  const origin from = stated ? origin::stated : is_mangled ? origin::mangled_types : origin::name;
  const char* const text[] = {stated || is_mangled ? stated_ : raw_name(), nullptr};
  const char* const* key = is_mangled ? mangled_types_ : text;
  recent_kernel& recent =
      recent_kernels[reinterpret_cast<u64>(function_) % std::size(recent_kernels)];
  if (afresh || recent.function != function_ || recent.count != count.value_or(recent.count) ||
      !recent.parsed->was_parsed_from(key, from)) {
    const signature& parsed = signature::of(key, from);
    const size_t found = count_parameters();
    const bool is_misread = !stated && parsed.parameters.size() != found;
    recent = {function_, &parsed, is_misread ? &signature::unknown() : &parsed, found, {}};
  }
  return recent;
}

declared_group kernel::declared(const signature& types) const {
  if (compiled_ != nullptr) return compiled_->description().declared();
  if (!types.ends_in_list()) return {};
  const declared_types& spelled = types.parameters.back().declared();
  return {spelled.members.data(), static_cast<u32>(spelled.members.size()), spelled.once,
          types.parameters.back().never_spills(), &spelled};
}

cuvarargs_parameters kernel::describe() const {
  const recent_kernel* recent = compiled_ != nullptr ? nullptr : &learn(std::nullopt, false);
  const signature& types = recent != nullptr ? *recent->types : *compiled_->description().types;
  const size_t count = recent != nullptr ? recent->count : compiled_->description().parameter_count;
  // A stated signature may leave the list out.
  const bool lacks_list =
      types.from == signature::origin::stated && types.parameters.size() + 1 == count;
  const bool ends_in_list = recent != nullptr ? lacks_list || types.ends_in_list()
                                              : compiled_->description().ends_in_list;
  const bool has_types = types.parameters.size() + (lacks_list ? 1 : 0) == count;
  const declared_group group = declared(types);
  return {sizeof(cuvarargs_parameters),
          count,
          ends_in_list ? 1U : 0U,
          has_types ? types.spelled_types.data() : nullptr,
          group.members,
          group.size,
          group.once};
}

// `may_end_in_list` unless it is known not to.
void kernel::require_arguments(const signature& types, size_t count, bool may_end_in_list,
                               size_t given, bool takes_list) const {
  if (takes_list && (count == 0 || !may_end_in_list)) {
    fail(CUVARARGS_TYPE_MISMATCH,
         "the last parameter of {} is not a cuvarargs::varargs: launch it with cuvarargs_call",
         name());
  }
  const size_t expected = count - (takes_list ? 1 : 0);
  const bool states_list = takes_list && types.ends_in_list();
  if (stated_ != nullptr && types.parameters.size() != expected + (states_list ? 1 : 0)) {
    fail(CUVARARGS_COUNT_MISMATCH, "{} has {} ordinary parameters, and the stated signature has {}",
         name(), expected, types.parameters.size());
  }
  if (given != expected) {
    fail(CUVARARGS_COUNT_MISMATCH, "{}: expected {} arguments{}, found {}", name(), expected,
         takes_list ? " before the list" : "", given);
  }
}

const signature& kernel::require_count(size_t given, bool takes_list, bool afresh) {
  if (compiled_ != nullptr) {
    const kernel_description& known = compiled_->description();
    require_arguments(*known.types, known.parameter_count, known.ends_in_list, given, takes_list);
    return *known.types;
  }
  recent_kernel& recent = learn(given + (takes_list ? 1 : 0), afresh);
  const signature& types = *recent.types;
  require_arguments(types, recent.count,
                    types.from != signature::origin::name || types.ends_in_list(), given,
                    takes_list);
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

// C++ callers give the runtime's attributes.
static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute) &&
              offsetof(cudaLaunchAttribute, val) == offsetof(CUlaunchAttribute, value) &&
              int{cudaLaunchAttributeClusterDimension} == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);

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
