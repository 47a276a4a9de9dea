#include "launch/program_kernel.hpp"

#include "launch/kernel.hpp"

namespace cuvarargs::lib {

kernel_description::kernel_description(const binary& code)
    : parameter_count(code.numbers.at(0)), ends_in_list(code.numbers.size() > 1) {
  const char* const text[] = {code.function_type.c_str(), nullptr};
  types = &signature::of(text, signature::origin::function_type);
  if (types->parameters.size() != parameter_count) types = &signature::unknown();
  // Each kernel would have its own variables, and would take any varargs for the one it knows.
  const size_t lists = std::count_if(types->parameters.begin(), types->parameters.end(),
                                     [](const parameter_type& each) {
                                       return each.spelling().find("varargs<") != std::string::npos;
                                     });
  can_be_specialised = ends_in_list && !code.uses_variables && lists <= 1;
  if (!ends_in_list) return;
  never_spills_ = code.numbers.at(1) != 0;
  once_ = static_cast<u32>(code.numbers.at(2));
  for (auto type = code.numbers.begin() + 3; type != code.numbers.end(); ++type)
    members_.push_back({*type, accepting_mask(*type), nullptr});
}

declared_group kernel_description::declared() const {
  const declared_types* spelled =
      types->parameters.empty() ? nullptr : &types->parameters.back().declared();
  return {members_.data(), static_cast<u32>(members_.size()), once_, never_spills_,
          spelled != nullptr && spelled->classes.size() == members_.size() ? spelled : nullptr};
}

program_kernel::program_kernel(context& here, const binary& code,
                               const kernel_description& description, const layout* known)
    : home_(here), description_(description), known_(known) {
  const relaxed_capture relaxed;
  check(cuda().cuModuleLoadData(&module_, code.cubin.data()), "loading the program");
  try {
    ask_driver(code);
  } catch (...) {
    home_.unload_later(module_);
    throw;
  }
}

void program_kernel::ask_driver(const binary& code) {
  const char* doing = "loading the program's kernel";
  check(cuda().cuModuleGetFunction(&function_, module_, code.kernel.c_str()), doing);
  const kernel asked{
      cuvarargs_kernel{sizeof(cuvarargs_kernel), function_, nullptr, nullptr, nullptr, nullptr}};
  for (size_t index = 0; index < description_.parameter_count; ++index) {
    const bool is_list = description_.ends_in_list && index + 1 == description_.parameter_count;
    const kernel::extent place = is_list ? asked.list_parameter(index) : asked.parameter(index);
    places_.emplace_back(place.offset, place.size);
  }
  // The caller has no handle with which to ask for more than 48 KB.
  int declared = 0;
  check(cuda().cuFuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function_),
        doing);
  const int most = gpu_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  check(cuda().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  most - declared),
        doing);
}

program_kernel::~program_kernel() {
  if (!is_in_graph_) guarded([&] { home_.unload_later(module_); });
}

}  // namespace cuvarargs::lib
