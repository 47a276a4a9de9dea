/* The C ABI. C99; it needs no CUDA header. */
#include <cuvarargs/c/abi.h>
