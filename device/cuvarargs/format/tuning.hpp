// The thresholds that trade one cost against another, each with its reason. None changes a result.
#pragma once

#include <cuvarargs/format/base.hpp>

namespace cuvarargs::tuning {

using detail::size_t;
using detail::u32;

// ---- Building ----

// A smaller buffer grows fourfold, as growing it copies it. Doubling would copy a new list of 32 KB
// twice over.
inline constexpr size_t quickly_grown_bytes = 32 << 10;

// ---- Parameters ----

// With 512 bytes of ordinary parameters, this keeps a kernel's within 4 KB. Past that, each graph
// node and each update of one costs by the declared size.
inline constexpr size_t default_varargs_bytes = 3584;
// launch refuses a kernel whose stack could hold its list parameter, if that has at least this
// size. Below it, the kernel's own arrays could well be the cause, and a copy costs little.
inline constexpr size_t least_suspect_stack = default_varargs_bytes;
// Up to this many bytes of plain values, a launch fills in a copy of a blank list on its stack.
// Past it, copying the blank costs more than the serializer does.
inline constexpr size_t largest_value_list = 4096;
// Each thread keeps this many formats of cuvarargs_push_format parsed.
inline constexpr size_t remembered_formats = 64;

// ---- Reading ----

// Blocks of later waves are out of step, so together they need all of a list at once. A longer list
// in a larger grid than these would crowd the constant cache.
inline constexpr u32 constant_cache_bytes = 2048;
inline constexpr u32 blocks_in_two_waves = 2048;
// Reading a slab through two caches adds latency, which only a grid that fills the GPU can hide.
inline constexpr u32 blocks_that_fill_a_gpu = 512;
// Left to itself ptxas unrolls a loop of generic loads 16 times, which can take a kernel past 32
// registers and so cost it a quarter of its threads.
inline constexpr u32 generic_loop_unrolling = 8;
// A warp fetches this much of a live list along with its header, a sector for each thread, so that
// a short list costs one cache miss rather than three in a row.
inline constexpr u32 live_bytes_fetched_ahead = 1024;

// ---- Programs ----

// Each layout takes a few tenths of a second to compile, and about 100 KB to keep.
inline constexpr size_t specialised_layouts = 8;
// Compiling takes time by the number of arguments, and a resident keeps these bytes on the host.
inline constexpr u32 most_specialised_arguments = 512;
inline constexpr u32 most_specialised_bytes = 64 << 10;
inline constexpr size_t disk_cache_bytes = 256 << 20;

// ---- Memory ----

inline constexpr size_t smallest_block = 256;
// Blocks up to this size are powers of two, and are cached. A longer list is staged in pieces of
// this size, and CUDA's pool serves it fast enough for its length.
inline constexpr size_t largest_cached_block = 2 << 20;
// The most device memory that lies idle in cached blocks, and in CUDA's pool.
inline constexpr size_t cached_block_bytes = 64 << 20;
inline constexpr size_t spare_pool_bytes = 256 << 20;
// The driver takes this much from pageable memory at once, and sooner than through a pinned block.
inline constexpr size_t largest_unstaged_copy = 256;
// Asking after finished work keeps the same few blocks in use, and so in the CPU's cache. But it
// costs a short list a thirtieth of its launch, so those ask at every eighth.
inline constexpr size_t largest_lazy_list = 128 << 10;
inline constexpr unsigned lazy_turns = 8;
// More than one, so that streams that have gone are cleared faster than calls can add them.
inline constexpr size_t streams_visited = 2;
// Up to this many, the fences of finished streams cost less than asking after them.
inline constexpr size_t least_uses_to_prune = 8;
// After this many spills on one stream in a row, no other stream's work will hide their copies.
inline constexpr unsigned spills_before_overlapping = 8;

// ---- Batches ----

// Each thread remembers the overlaps of this many: enough for the batches of one training step.
inline constexpr size_t remembered_batches = 8;
// Past this many words of a bitmap for each array, sorting the arrays finds overlap sooner.
inline constexpr size_t map_words_for_each_array = 32;
// A kernel copies an item of up to this size. A larger one would fill its registers.
inline constexpr size_t largest_copied_item = 64;
// One block adds up all of a result's chunks, with a thread for so many, as a larger block starts
// and ends later. It may be as large as a block can be; but with a result for each item, large
// blocks would take several waves.
inline constexpr u32 chunks_for_each_finishing_thread = 8;
inline constexpr u32 finishing_threads = 1024;
inline constexpr u32 finishing_threads_for_each = 256;
// Where arrays are contiguous along different dimensions, a chunk is a tile of at most this width
// and height, so that it uses each line of memory that it fetches.
inline constexpr size_t tile_width = 16;
inline constexpr size_t tile_height = 16;
// Strides may interleave so that it is hard to tell whether two elements meet. After this many
// steps they count as meeting.
inline constexpr u32 steps_to_find_overlap = 100000;
// apply's threads wait for each element in turn, so a grid too small to fill the GPU gets more.
inline constexpr u32 in_place_threads = 256;
inline constexpr u32 in_place_threads_in_small_grid = 512;
inline constexpr u32 blocks_in_small_grid = 264;
// It prefetches this many turns of its block at a time. More would crowd the L2 cache.
inline constexpr u32 prefetched_turns = 4;
// Fewer bytes than this may lie in the L2 cache already, and then prefetching only costs.
inline constexpr size_t least_prefetched_bytes = 32 << 20;

}  // namespace cuvarargs::tuning
