// All of cuvarargs, for a .cu file.
#pragma once

#include <cuvarargs/apply.cuh>
#include <cuvarargs/cuvarargs.hpp>
