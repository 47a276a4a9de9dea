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

}  // namespace cuvarargs::lib
