// The host interface, for any C++17 compiler. It includes the reader, which runs on the CPU too.
#pragma once

#include <cuvarargs/batch/batch.hpp>
#include <cuvarargs/launch/as_parameter.hpp>
#include <cuvarargs/launch/call.hpp>
#include <cuvarargs/launch/checks.hpp>
#include <cuvarargs/launch/graph.hpp>
#include <cuvarargs/launch/launch.hpp>
#include <cuvarargs/launch/live_list.hpp>
#include <cuvarargs/launch/memory.hpp>
#include <cuvarargs/launch/resident.hpp>
#include <cuvarargs/list/from_names.hpp>
#include <cuvarargs/list/list.hpp>
#include <cuvarargs/reader.cuh>
