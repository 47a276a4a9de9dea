// Built as machine code for one architecture only, which is not the GPU's.
#include <cuvarargs/cuvarargs.hpp>

static __global__ void nothing(const __grid_constant__ cuvarargs::varargs<> /*arguments*/) {}

void launch_for_another_gpu() { cuvarargs::launch(nothing, {1, 1}); }
