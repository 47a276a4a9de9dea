#pragma once

#include <functional>

#include "compile/kernel_source.hpp"
#include "launch/growing_list.hpp"
#include "launch/kernel.hpp"
#include "launch/layout.hpp"

namespace cuvarargs::lib {

// A kernel that is compiled for the layouts that it is launched with, and once for any other.
// Threads may share one. A launch of a kernel that is ready takes no lock.
class program {
 public:
  program(kernel_source source, size_t most_layouts)
      : source_(std::move(source)), most_layouts_(most_layouts) {}

  // Each compiles and loads what it must, in the current context.

  const program_kernel& generic() const;
  // The one for the list's layout, or else the generic one. Before it takes on a new layout it
  // calls check(generic), which throws if the launch is to be refused.
  const program_kernel& kernel_for(const list_view& list,
                                   const std::function<void(const program_kernel&)>& check) const;

  // Each compiles without CUDA.

  const kernel_description& describe(int architecture) const;
  void compile(int architecture, const list_view& list) const;

  size_t specialisations() const { return made_; }

 private:
  struct compiled {
    binary code;
    kernel_description description;
  };

  struct variant {
    std::optional<layout> known;
    // Held while it is compiled or loaded.
    std::mutex making{};
    std::map<int, compiled> by_architecture{};
    growing_list<program_kernel> by_context{};
    // Under the program's lock: those who are making it, and one more once it is made.
    size_t claims = 0;
  };

  // Calls make(variant) with its lock held, and gives its result; or null if no more layouts are
  // taken.
  template <typename Make>
  auto with_variant(const list_view& list, const Make& make) const
      -> decltype(make(std::declval<variant&>()));
  variant* find(const list_view& list) const;

  // These need the variant's lock.
  const compiled& compile(variant& wanted, int architecture) const;
  const program_kernel& load(variant& wanted, context& here) const;

  kernel_source source_;
  size_t most_layouts_;
  mutable variant generic_;
  mutable growing_list<variant> variants_;
  mutable std::mutex mutex_;
  mutable std::atomic<size_t> claimed_{0};  // variants
  mutable std::atomic<size_t> made_{0};
};

}  // namespace cuvarargs::lib

struct cuvarargs_program final : cuvarargs::lib::program {
  using program::program;
};
