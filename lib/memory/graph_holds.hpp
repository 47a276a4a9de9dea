#pragma once

#include <map>
#include <mutex>

#include "memory/block.hpp"

namespace cuvarargs::lib {

// What one context's graphs hold.
//
// Each node that we make gives its graph an anchor: a CUDA user object, which clones, executables
// and running launches keep alive. An anchor holds its node's block, if the list is not inline.
//
// CUDA has no way to attach anything to an executable. So a block from an update is held here until
// the next update of that node, or until all the anchors of its time are gone; whatever
// cudaGraphExecUpdate has done to the executable, it holds one of those.
class graph_holds {
 public:
  // Calls `add`, which makes the node, once nothing else can fail. The graph holds `list` only if
  // that succeeds.
  template <typename Add>
  void anchor(CUgraph graph, CUfunction function, hold list, const Add& add) {
    hold& held = empty_anchor(graph, function);
    add();
    held = std::move(list);
  }

  // Throws unless the node is one that has an anchor.
  void require_anchored(CUgraphNode node);

  // `list` may be empty. Calls `update` once nothing else can fail.
  template <typename Update>
  void replace(CUgraphExec graph, CUgraphNode node, hold list, const Update& update) {
    if (!list && !has_updates_) return update();
    updates entry;
    entry[{graph, node}].list = std::move(list);
    update();
    store(entry.extract(entry.begin()));
  }

  void release(CUgraphExec graph);

 private:
  struct anchored;
  struct updated {
    hold list;
    u64 next_anchor = 0;
  };
  using updates = std::map<std::pair<CUgraphExec, CUgraphNode>, updated>;

  hold& empty_anchor(CUgraph graph, CUfunction function);
  void store(updates::node_type entry);
  void forget(u64 anchor);
  updates::iterator retire(updates::iterator entry);

  // Never held across a CUDA call, since CUDA's own thread takes it.
  std::mutex mutex_;
  std::map<u64, CUfunction> anchors_;
  u64 next_anchor_ = 0;
  updates updates_;
  std::atomic<bool> has_updates_{false};
};

}  // namespace cuvarargs::lib
