#include "launch/program.hpp"

namespace cuvarargs::lib {
namespace {

const program_kernel* loaded_in(const growing_list<program_kernel>& all, const context& here) {
  return all.find([&](const program_kernel& each) { return &each.home() == &here; });
}

}  // namespace

const program::compiled& program::compile(variant& wanted, int architecture) const {
  auto found = wanted.by_architecture.find(architecture);
  if (found != wanted.by_architecture.end()) return found->second;
  const trace_range traced{"compile"};
  binary code =
      source_.compile(architecture, wanted.known ? wanted.known->image() : std::vector<u64>{});
  if (code.certain_fault) raise(cuvarargs_explain_fault(&*code.certain_fault));
  kernel_description description{code};
  return wanted.by_architecture
      .emplace(architecture, compiled{std::move(code), std::move(description)})
      .first->second;
}

const program_kernel& program::load(variant& wanted, context& here) const {
  if (const program_kernel* ready = loaded_in(wanted.by_context, here)) return *ready;
  const compiled& made = compile(wanted, gpu_architecture());
  return wanted.by_context.add(here, made.code, made.description,
                               wanted.known ? &*wanted.known : nullptr);
}

const program_kernel& program::generic() const {
  context& here = context::current();
  if (const program_kernel* ready = loaded_in(generic_.by_context, here)) return *ready;
  const std::lock_guard lock{generic_.making};
  return load(generic_, here);
}

const kernel_description& program::describe(int architecture) const {
  const std::lock_guard lock{generic_.making};
  return compile(generic_, architecture).description;
}

program::variant* program::find(const list_view& list) const {
  return variants_.find([&](const variant& each) { return each.known->is_of(list); });
}

template <typename Make>
auto program::with_variant(const list_view& list, const Make& make) const
    -> decltype(make(std::declval<variant&>())) {
  std::unique_lock counting{mutex_};
  variant* wanted = find(list);
  if (wanted == nullptr || wanted->claims == 0) {
    if (claimed_ == most_layouts_) return nullptr;
    if (wanted == nullptr) wanted = &variants_.add(layout{list});
    ++claimed_;
  }
  ++wanted->claims;
  counting.unlock();

  const std::lock_guard lock{wanted->making};
  const bool was_made = !wanted->by_architecture.empty();
  // A layout that is refused leaves its place to another.
  const auto settle = [&] {
    const std::lock_guard recounting{mutex_};
    if (!was_made && !wanted->by_architecture.empty()) {
      ++made_;
    } else if (--wanted->claims == 0) {
      --claimed_;
    }
  };
  try {
    const auto result = make(*wanted);
    return settle(), result;
  } catch (...) {
    settle();
    throw;
  }
}

const program_kernel& program::kernel_for(
    const list_view& list, const std::function<void(const program_kernel&)>& check) const {
  if (!layout::is_small(list.header)) return generic();
  context& here = context::current();
  const variant* known = find(list);
  if (const program_kernel* ready = known == nullptr ? nullptr : loaded_in(known->by_context, here))
    return *ready;
  const program_kernel& any = generic();
  if (!any.description().can_be_specialised || (known == nullptr && made_ == most_layouts_))
    return any;
  check(any);
  const program_kernel* own =
      with_variant(list, [&](variant& wanted) { return &load(wanted, here); });
  return own != nullptr ? *own : any;
}

void program::compile(int architecture, const list_view& list) const {
  const kernel_description& any = describe(architecture);
  if (any.declared().size != 0) any.declared().check(list);
  if (!any.can_be_specialised || !layout::is_small(list.header)) return;
  with_variant(list, [&](variant& wanted) { return &compile(wanted, architecture); });
}

}  // namespace cuvarargs::lib
