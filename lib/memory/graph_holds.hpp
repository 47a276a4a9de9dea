// Ties blocks to graphs, by CUDA's user objects. Clones, executables and running launches keep a
// graph's user objects alive, so its work needs no fence.
#pragma once

#include "memory/block.hpp"

namespace cuvarargs::lib {

// The graph that `stream` is capturing into.
CUgraph capturing_graph(CUstream stream);

// An empty hold that lives as long as `graph` and all that is made from it. Ask for it before
// adding a node, and fill it after: then the graph holds the block only if it has the node.
hold& add_hold(CUgraph graph);

}  // namespace cuvarargs::lib
