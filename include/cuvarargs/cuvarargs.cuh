// All of cuvarargs, for a .cu file.
#pragma once

#include <cuvarargs/batch/apply.cuh>
#include <cuvarargs/cuvarargs.hpp>
