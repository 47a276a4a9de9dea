#include "memory/graph_holds.hpp"

#include <memory>

#include "cuda/check.hpp"

namespace cuvarargs::lib {

struct graph_holds::anchored {
  graph_holds& owner;
  u64 number = ~0ULL;
  hold list;

  explicit anchored(graph_holds& holds) : owner(holds) {}
  anchored(const anchored&) = delete;
  anchored& operator=(const anchored&) = delete;
  ~anchored() { owner.forget(number); }
};

hold& graph_holds::empty_anchor(CUgraph graph, CUfunction function) {
  auto made = std::make_unique<anchored>(*this);
  {
    const std::lock_guard lock{mutex_};
    made->number = next_anchor_++;
    anchors_.emplace(made->number, function);
  }
  const char* doing = "tying the list to the graph";
  CUuserObject object = nullptr;
  const auto destroy = [](void* dead) { delete static_cast<anchored*>(dead); };
  check(
      cuda().cuUserObjectCreate(&object, made.get(), destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
      doing);
  hold& list = made.release()->list;
  const CUresult result =
      cuda().cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (result != CUDA_SUCCESS) cuda().cuUserObjectRelease(object, 1);
  check(result, doing);
  return list;
}

void graph_holds::require_anchored(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS current{};
  check(cuda().cuGraphKernelNodeGetParams(node, &current), "reading `node`");
  const std::lock_guard lock{mutex_};
  const auto same_kernel = [&](const auto& each) { return each.second == current.func; };
  if (std::none_of(anchors_.rbegin(), anchors_.rend(), same_kernel)) {
    fail(CUVARARGS_INVALID_ARGUMENT,
         "`node` cannot hold a list outside the kernel's parameters: make it with add_kernel_node, "
         "or by capturing a cuvarargs launch");
  }
}

void graph_holds::release(CUgraphExec graph) {
  const std::lock_guard lock{mutex_};
  auto entry = updates_.lower_bound({graph, nullptr});
  while (entry != updates_.end() && entry->first.first == graph) entry = retire(entry);
}

void graph_holds::store(updates::node_type entry) {
  const std::lock_guard lock{mutex_};
  if (const auto earlier = updates_.find(entry.key()); earlier != updates_.end()) retire(earlier);
  entry.mapped().next_anchor = next_anchor_;
  if (entry.mapped().list) updates_.insert(std::move(entry));
  has_updates_ = !updates_.empty();
}

void graph_holds::forget(u64 anchor) {
  const std::lock_guard lock{mutex_};
  anchors_.erase(anchor);
  const u64 oldest = anchors_.empty() ? next_anchor_ : anchors_.begin()->first;
  if (oldest < anchor) return;
  for (auto entry = updates_.begin(); entry != updates_.end();) {
    entry = entry->second.next_anchor <= oldest ? retire(entry) : std::next(entry);
  }
}

// Earlier launches of the executable may still be reading the block.
graph_holds::updates::iterator graph_holds::retire(updates::iterator entry) {
  entry->second.list->borrowed = true;
  return updates_.erase(entry);
}

}  // namespace cuvarargs::lib
