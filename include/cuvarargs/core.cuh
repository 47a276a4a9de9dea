// For a file that launches with scalars and pointers alone: the core reader, launch and
// synchronize. It leaves out lists and libcu++, and so compiles in under half the time.
#pragma once

#include <cuvarargs/launch/launch.hpp>
#include <cuvarargs/reader_core.cuh>
