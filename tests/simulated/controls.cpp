// What tests do to the simulated device.
#include <utility>

#include "simulated/state.hpp"

using namespace simulated;
using lock = std::lock_guard<std::recursive_mutex>;

CUfunction simulated::define_kernel(const void* symbol, kernel_code code) {
  const lock held{the_machine.mutex};
  return &(the_machine.kernels[symbol] = {std::move(code)});
}

settings simulated::configure(const settings& wanted) {
  const lock held{the_machine.mutex};
  return std::exchange(the_machine.configured, wanted);
}

statistics simulated::observe() {
  const lock held{the_machine.mutex};
  statistics seen = the_machine.seen;
  for (const auto& [address, held] : the_machine.pooled) {
    seen.pooled_bytes += held.second.size();
    seen.allocations += held.first->context == current ? 1 : 0;
  }
  if (current == nullptr) return seen;
  seen.allocations += current->memory[0].size() + current->memory[1].size();
  seen.events = current->events.size();
  return seen;
}

void simulated::finish() {
  const lock held{the_machine.mutex};
  for (CUstream_st& stream : current->streams) wait_for(&stream, stream.end());
}

void simulated::wait_for(CUstream stream, std::size_t position) {
  the_machine.seen.blocking_calls += stream->done < position ? 1 : 0;
  while (!stream->run_until(position)) the_machine.stalled.clear();
}

void simulated::stall(CUstream stream) {
  const lock held{the_machine.mutex};
  the_machine.stalled.insert(stream);
  stream->queued.emplace_back([stream] { return the_machine.stalled.count(stream) == 0; });
}

bool simulated::release(CUstream stream) {
  const lock held{the_machine.mutex};
  return the_machine.stalled.erase(stream) == 1;
}

void simulated::reset() {
  const lock held{the_machine.mutex};
  finish();
  *current = {};
}

void simulated::trap() { current->trapped = true; }

CUstream simulated::create_stream() {
  const lock held{the_machine.mutex};
  CUstream stream = &current->streams.emplace_back();
  stream->context = current;
  stream->id = ++the_machine.last_stream_id;
  return stream;
}

CUstream simulated::create_green_stream() {
  CUstream stream = create_stream();
  stream->green = true;
  return stream;
}

void simulated::destroy_stream(CUstream stream) {
  const lock held{the_machine.mutex};
  stream->destroyed = true;
}

CUstream simulated::resolve(CUstream stream) {
  if (stream != nullptr && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD) {
    the_machine.seen.rule_violations += stream->destroyed ? 1 : 0;
    return stream;
  }
  CUstream& own =
      current->default_streams[stream == CU_STREAM_PER_THREAD ? std::this_thread::get_id()
                                                              : std::thread::id{}];
  if (own == nullptr) own = create_stream();
  return own;
}

void* simulated::allocate(std::size_t bytes) {
  const lock held{the_machine.mutex};
  std::vector<unsigned char> memory(bytes);
  return current->memory[0].emplace(memory.data(), std::move(memory)).first->first;
}

CUgraph simulated::create_graph() { return new CUgraph_st; }

void simulated::begin_capture(CUstream stream) {
  const lock held{the_machine.mutex};
  stream->capture = create_graph();
  ++the_machine.captures;
}

CUgraph simulated::end_capture(CUstream stream) {
  const lock held{the_machine.mutex};
  --the_machine.captures;
  return std::exchange(stream->capture, nullptr);
}

CUgraph simulated::clone(CUgraph graph) { return new CUgraph_st{*graph}; }

void simulated::update(CUgraph target, CUgraph source) { *target = *source; }

void simulated::replay(CUgraph graph, CUstream stream) {
  const lock held{the_machine.mutex};
  resolve(stream)->enqueue([launched = *graph] {
    for (const CUgraphNode_st& node : launched.nodes) node.run();
  });
}

void simulated::destroy(CUgraph graph) { delete graph; }

CUgraphNode simulated::first_node(CUgraph graph) { return &graph->nodes.front(); }
