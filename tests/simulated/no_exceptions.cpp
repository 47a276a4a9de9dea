// Built with -fno-exceptions. With no argument it checks try_launch; with one, a refusal aborts.
#include <cuvarargs/cuvarargs.hpp>

#include "simulated/device.hpp"

namespace {

int total = 0;

void sum(const cuvarargs::basic_varargs<256, int> terms) {
  cuvarargs::varargs_reader{terms}.for_each<int>([](int term) { total += term; });
}

}  // namespace

int main(int count, char** /*arguments*/) {
  simulated::define_kernel(sum, "sum");
  if (count > 1) cuvarargs::launch(sum, {1, 1}, 1.5);
  const std::vector<char> on_the_heap(5000);
  const cuvarargs_status found[] = {
      cuvarargs::try_launch(sum, {1, 1}, 1, 2.5),
      cuvarargs::try_launch(sum, {1, 1}, on_the_heap, cuvarargs::named("a", 1),
                            cuvarargs::named("a", 2)),
      cuvarargs::try_launch(sum, {1, 1}, cuvarargs::list{}.push(10, 11))};
  cuvarargs::synchronize();
  std::printf("%d %d %d %d\n", found[0], found[1], found[2], total);
}
