// All of cuvarargs, for a .cu file.
#pragma once

#include <cuvarargs/batch/transform_reduce.cuh>
#include <cuvarargs/cuvarargs.hpp>
