#include "launch/kept_list.hpp"

#include "memory/graph_holds.hpp"

namespace cuvarargs::lib {

cuvarargs_envelope kept_list::ref(CUstream handle) const {
  require_home(context::current());
  const relaxed_capture relaxed;
  const std::optional<stream> on = home_.enter(handle);
  const device_copy& copy = copy_for(on);
  if (on) {
    copy.lend(*on);
  } else {
    add_hold(capturing_graph(handle)) = copy.for_graph();
  }
  return {home_.mailbox_address(), copy.address(), header()};
}

// A captured copy reads its source at each replay, so the graph gets one of its own.
void kept_list::write(const device_copy& held, CUdeviceptr target, cuvarargs_bytes bytes,
                      CUstream handle, std::optional<stream> on) const {
  if (bytes.size == 0) return;
  if (on) return held.use_on(*on, [&] { send(home_.blocks(), bytes, target, *on); });
  const device_copy source{home_, bytes};
  CUgraph graph = capturing_graph(handle);
  add_hold(graph) = held.for_graph();
  add_hold(graph) = source.for_graph();
  lib::check(cuda().cuMemcpyDtoDAsync(target, source.address(), bytes.size, handle),
             "capturing the copy");
}

}  // namespace cuvarargs::lib
