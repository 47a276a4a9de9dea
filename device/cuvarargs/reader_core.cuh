// varargs_reader without libcu++, for run-time compilers in a hurry. reader.cuh adds spans,
// mdspans, jagged rows and tuples.
#pragma once

#include <cuvarargs/reader/record.cuh>
#include <cuvarargs/reader/varargs_reader.cuh>
