// One of a program's kernels.
#pragma once

#include "compile/kernel_source.hpp"
#include "launch/declared_group.hpp"
#include "launch/layout.hpp"
#include "memory/context.hpp"
#include "types/signature.hpp"

namespace cuvarargs::lib {

// What the compiler says of its parameters.
class kernel_description {
 public:
  explicit kernel_description(const binary& code);

  // It borrows this.
  declared_group declared() const;

  const signature* types;
  size_t parameter_count;
  bool ends_in_list;
  bool can_be_specialised;

 private:
  std::vector<cuvarargs_accepted_type> members_;
  u32 once_ = 0;
  bool never_spills_ = false;
};

// Loaded in one context. Destroying it makes no CUDA call: the context's next trim unloads it.
class program_kernel {
 public:
  // It borrows `description`, and `known`, which is null for a generic kernel.
  program_kernel(context& here, const binary& code, const kernel_description& description,
                 const layout* known);
  program_kernel(const program_kernel&) = delete;
  program_kernel& operator=(const program_kernel&) = delete;
  ~program_kernel();

  context& home() const { return home_; }
  CUfunction function() const { return function_; }
  const kernel_description& description() const { return description_; }
  const layout* known() const { return known_; }
  // The offset and size of each parameter.
  const std::vector<std::pair<size_t, size_t>>& places() const { return places_; }

  // A graph holds no code, so from then on it stays loaded.
  void keep_for_graph() const { is_in_graph_.store(true, std::memory_order_relaxed); }

 private:
  void ask_driver(const binary& code);

  context& home_;
  const kernel_description& description_;
  const layout* known_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  std::vector<std::pair<size_t, size_t>> places_;
  mutable std::atomic<bool> is_in_graph_{false};
};

}  // namespace cuvarargs::lib
