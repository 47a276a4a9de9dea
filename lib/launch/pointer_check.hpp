#pragma once

#include <cuvarargs/format/list_view.hpp>

#include "types/failure.hpp"

namespace cuvarargs::lib {

// Whether CUDA allocated or registered the memory, and the current context can use this address.
// Other host memory counts as out of reach even where the GPU could page it in, so that a program
// passes or fails alike on every machine.
bool is_reachable(u64 address);

// Throws for the first pointer, view or row that is out of reach. A pointer may be null, or one
// past the end; and memory may come from a captured cudaMallocAsync.
void check_pointers(const list_view& list);

// Throws for a DLPack tensor of another device than the current one. Then it checks the pointers,
// if CUVARARGS_CHECK_POINTERS is set to anything but 0.
void check_addresses(const list_view& list);

}  // namespace cuvarargs::lib
