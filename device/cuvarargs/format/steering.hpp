// Steers the device's code to its fastest form. None of it changes a result, and on the host it
// does nothing.
#pragma once

#include <cuvarargs/format/base.hpp>

namespace cuvarargs::detail {

CUVARARGS_INLINE u32 grid_width() {
#ifdef __CUDA_ARCH__
  return gridDim.x;
#else
  return 1;
#endif
}

// Keeps the load that gave `word` from being merged with another branch's into a generic one.
template <typename Word>
CUVARARGS_INLINE void keep_address_space([[maybe_unused]] Word& word) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 8) {
    asm("" : "+l"(word));
  } else {
    asm("" : "+r"(word));
  }
#endif
}

// Keeps the load of `bytes`, which are whole words, in the same way.
template <typename T>
CUVARARGS_INLINE T load_apart(const u8* bytes) {
  using word = choose<sizeof(T) == 4, u32, u64>;
  struct {
    word each[sizeof(T) / sizeof(word)];
  } words;
  for (size_t index = 0; index < sizeof(T) / sizeof(word); ++index) {
    words.each[index] = reinterpret_cast<const word*>(bytes)[index];
    keep_address_space(words.each[index]);
  }
  return __builtin_bit_cast(T, words);
}

// In `if (placed_later(condition))`, the else branch follows with no jump. ptxas orders branches by
// how the condition is written, whatever __builtin_expect says, so this hides how it is written.
CUVARARGS_INLINE bool placed_later(bool condition) {
  u32 flag = condition ? 1 : 0;
#ifdef __CUDA_ARCH__
  asm("" : "+r"(flag));
#endif
  return flag == 1;
}

}  // namespace cuvarargs::detail
