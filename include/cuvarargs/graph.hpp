// Graph nodes made by hand. Stream capture needs nothing from here: capture `launch`.
#pragma once

#include <cuvarargs/detail/bind.hpp>

namespace cuvarargs {

// Adds a node that does what `launch` would. The graph, its clones and its executables hold the
// list. The config's stream is not used.
template <typename... Parameters, typename... Arguments>
static cudaGraphNode_t add_kernel_node(cudaGraph_t graph,
                                       const std::vector<cudaGraphNode_t>& dependencies,
                                       void (*kernel)(Parameters...), const config& where,
                                       Arguments&&... arguments) {
  const cuvarargs_config resolved = detail::resolve(where);
  cudaGraphNode_t node = nullptr;
  detail::bind(
      kernel,
      [&](const cuvarargs_arguments* bound) {
        return cuvarargs_add_kernel_node(graph, dependencies.data(), dependencies.size(), nullptr,
                                         &resolved, bound, &node);
      },
      std::forward<Arguments>(arguments)...);
  return node;
}

// Gives a node of an instantiated graph new arguments, of any length, for its later launches.
// The node must come from add_kernel_node or a captured launch, and keeps its attributes.
template <typename... Parameters, typename... Arguments>
static void update_kernel_node(cudaGraphExec_t graph, cudaGraphNode_t node,
                               void (*kernel)(Parameters...), const config& where,
                               Arguments&&... arguments) {
  const cuvarargs_config resolved = detail::resolve(where);
  detail::bind(
      kernel,
      [&](const cuvarargs_arguments* bound) {
        return cuvarargs_update_kernel_node(graph, node, nullptr, &resolved, bound);
      },
      std::forward<Arguments>(arguments)...);
}

// CUDA does not say when an executable graph is destroyed, so the lists that updates gave it stay
// until every graph of that time is gone. This frees them now; do not launch `graph` again.
[[maybe_unused]] static inline void release_updates(cudaGraphExec_t graph) {
  detail::check_in_context([&] { return cuvarargs_release_updates(graph); });
}

}  // namespace cuvarargs
