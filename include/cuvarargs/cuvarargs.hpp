// The host interface, for any C++17 compiler. It includes the reader, which runs on the CPU too.
#pragma once

#include <cuvarargs/batch.hpp>
#include <cuvarargs/call.hpp>
#include <cuvarargs/graph.hpp>
#include <cuvarargs/launch.hpp>
#include <cuvarargs/list.hpp>
#include <cuvarargs/live_list.hpp>
#include <cuvarargs/memory.hpp>
#include <cuvarargs/reader.cuh>
#include <cuvarargs/resident.hpp>
