// Graphs whose arguments change, and what a node costs.
#include "by_hand.cuh"
#include "chain.hpp"

using bench::compare;

namespace {

void update_nodes(const chain& kernels, const counting& source) {
  for (cudaGraphNode_t node : kernels.nodes) {
    cuvarargs::update_kernel_node(kernels.executable.get(), node, last_of_list<>, {1, 1},
                                  source.out.data(), source.list);
  }
}

__global__ void step_by_value(int* out, int step) { out[threadIdx.x] = step; }

__global__ void step_by_address(int* out, const int* step) { out[threadIdx.x] = *step; }

__global__ void step_by_name(int* out, const __grid_constant__ cuvarargs::varargs<> state) {
  out[threadIdx.x] = cuvarargs::varargs_reader{state}.get<int>("step");
}

void changed_value() {
  using cuvarargs::named;
  const owned_stream stream;
  const device_array<int> out{128};
  const device_array<int> fixed{1};
  int step = 0;
  cuvarargs::live_list state{cuvarargs::list{}.push(named("rate", 0.1F), named("step", 0)), stream};
  const chain live{stream, 100, [&] {
                     cuvarargs::launch(step_by_name, {1, 128, 0, stream}, out.data(), state);
                   }};
  const chain by_value{stream, 100, [&] { step_by_value<<<1, 128, 0, stream>>>(out.data(), 0); }};
  const chain by_address{stream, 100,
                         [&] { step_by_address<<<1, 128, 0, stream>>>(out.data(), fixed.data()); }};

  const bench::contender ours{"live_list",
                              [&] { state.set("step", ++step, stream), live.replay(); }};
  const bench::contender updated{"cudaGraphExecKernelNodeSetParams", [&] {
                                   by_value.update_by_hand(step_by_value, 128, out.data(), ++step),
                                       by_value.replay();
                                 }};
  const bench::contender copied{"a copy to a fixed address", [&] {
                                  cudaMemcpyAsync(fixed.data(), &++step, sizeof step,
                                                  cudaMemcpyHostToDevice, stream);
                                  by_address.replay();
                                }};
  const auto is_right = [&](const bench::action& run) { return run(), out[127] == step; };
  const std::string what = "a step of 100 kernels with one new value, ";
  compare(what + "host", 0.3, {bench::on_host(20), is_right}, {ours, updated});
  compare(what + "wall", 1.15, {bench::back_to_back(20), is_right}, {ours, updated});
  compare(what + "wall, or a copy", bench::no_target, {bench::back_to_back(20), is_right},
          {ours, copied});
}

void updated_nodes() {
  constexpr int count = 868;  // fills a varargs<>
  counting source{count};
  auto by_value = source.as_struct<count>();
  int* out = source.out.data();
  const auto launch_empty = [&] {
    cuvarargs::launch(last_of_list<>, {1, 1, 0, source.stream}, out, 0);
  };
  const chain ours{source.stream, 100, launch_empty};
  const chain by_hand{source.stream, 100,
                      [&] { last_of_struct<<<1, 1, 0, source.stream>>>(out, ints<count>{}); }};
  int turn = 0;  // the driver skips an update that changes nothing
  compare("update 100 nodes of 3.5 KB, and replay", 1.10, source.timed(10, 21),
          {{"update_kernel_node",
            [&] { source.list.set(0, ++turn), update_nodes(ours, source), ours.replay(); }},
           {"a struct, updated by hand", [&] {
              by_value.values[0] = ++turn;
              by_hand.update_by_hand(last_of_struct<count>, 1, out, by_value), by_hand.replay();
            }}});

  double cost = 0;
  const auto update_and_destroy = [&](std::size_t length) {
    return [&, length] {
      std::optional<chain> nodes{std::in_place, source.stream, length, launch_empty};
      cost = bench::microseconds([&] { update_nodes(*nodes, source); });
      nodes->replay();
      cuda_ok(cudaDeviceSynchronize());
      cost = (cost + bench::microseconds([&] { nodes.reset(); })) / static_cast<double>(length);
    };
  };
  bench::method how = source.timed(1, 5);
  how.measure = [&](const bench::action& run) { return run(), cost; };
  compare("update and destroy 16,000 nodes, each", 1.5, how,
          {{"16,000", update_and_destroy(16000)}, {"of 1,600", update_and_destroy(1600)}});
}

std::size_t free_bytes() {
  std::size_t bytes[2] = {};
  cuda_ok(cudaDeviceSynchronize());
  cuda_ok(cudaMemGetInfo(bytes, bytes + 1));
  return bytes[0];
}

// It comes first, as CUDA keeps the memory of graphs that have gone for later ones.
void inline_nodes() {
  const counting source{1};
  const bench::action launches[] = {
      [&] { source.launch_list(); },
      [&] { last_of_struct<<<1, 1, 0, source.stream>>>(source.out.data(), ints<1>{1}); }};
  std::vector<chain> chains;
  for (const bench::action& launch : launches) chains.emplace_back(source.stream, 1, launch);
  bench::method how = source.timed(1, 101);
  how.measure = bench::on_host(100);
  compare("replay of one inline launch, host", 1.10, how,
          {{"launch", [&] { chains[0].replay(); }}, {"<<<>>>", [&] { chains[1].replay(); }}});

  how = {[&](const bench::action& run) {
           const std::size_t before = free_bytes();
           chains.emplace_back(source.stream, 16000, run).replay();
           return static_cast<double>(before - free_bytes()) / 1024 / 16000;
         },
         how.is_right, 1, "KB"};
  compare("device memory for each inline node", bench::no_target, how,
          {{"launch", launches[0]}, {"<<<>>>", launches[1]}});
}

}  // namespace

void bench::graphs() {
  inline_nodes();
  changed_value();
  updated_nodes();
}
