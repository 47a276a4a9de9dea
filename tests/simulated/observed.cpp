// A program for a profiler and a debugger to look at.
#include <cuvarargs/cuvarargs.hpp>

#include "simulated/device.hpp"

namespace {

struct point {
  float x, y;
};

void ignore(cuvarargs::basic_varargs<256> /*arguments*/) {}

}  // namespace

int main() {
  cuvarargs::list values;
  values.push(-1, cuvarargs::named("beta", 0.5), true, float2{1, 2}, "text",
              std::vector<short>(900, 7), cuda::std::span{reinterpret_cast<float*>(0x7000), 3},
              reinterpret_cast<const int*>(0x10), point{},
              cuvarargs::nested(cuvarargs::list{}.push(1)),
              std::vector<std::vector<int>>{{1, 2}, {}},
              cuvarargs::pitched(reinterpret_cast<float*>(0x7000), 5, 4, 512));
  simulated::define_kernel(ignore, "ignore");
  cuvarargs::launch(ignore, {1, 1}, 1);
  cuvarargs::launch(ignore, {1, 1}, values);
  cuvarargs::upload(values);
  cuvarargs::synchronize();
}
