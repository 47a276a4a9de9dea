// Graph nodes made by hand. Stream capture needs nothing from here: capture `launch`.
#pragma once

#include <cuvarargs/launch/driver_kernel.hpp>

namespace cuvarargs {

// Adds a node that does what `launch` would. The graph, its clones and its executables hold the
// list. The config's stream is not used.
template <typename Kernel = driver_kernel, typename... Arguments>
CUVARARGS_LOCAL cudaGraphNode_t add_kernel_node(cudaGraph_t graph,
                                                const std::vector<cudaGraphNode_t>& dependencies,
                                                const Kernel& kernel, const config& where,
                                                Arguments&&... arguments) {
  const cuvarargs_config resolved = detail::c_config(where);
  cudaGraphNode_t node = nullptr;
  detail::check(detail::bind_to(
      kernel, where,
      [&](const cuvarargs_kernel* target, const cuvarargs_arguments* bound) {
        return cuvarargs_add_kernel_node(graph, dependencies.data(), dependencies.size(), target,
                                         &resolved, bound, &node);
      },
      std::forward<Arguments>(arguments)...));
  return node;
}

// Gives a node of an instantiated graph new arguments, for its later launches; it keeps its
// attributes. Refuses a list that does not fit the kernel's parameters, since an executable can
// hold no memory: give the node a live_list instead.
template <typename Kernel = driver_kernel, typename... Arguments>
CUVARARGS_LOCAL void update_kernel_node(cudaGraphExec_t graph, cudaGraphNode_t node,
                                        const Kernel& kernel, const config& where,
                                        Arguments&&... arguments) {
  const cuvarargs_config resolved = detail::c_config(where);
  detail::check(detail::bind_to(
      kernel, where,
      [&](const cuvarargs_kernel* target, const cuvarargs_arguments* bound) {
        return cuvarargs_update_kernel_node(graph, node, target, &resolved, bound);
      },
      std::forward<Arguments>(arguments)...));
}

}  // namespace cuvarargs
