// Child kernels read a list through a list_ref, and one that their parent made. Built with -rdc.
#define DOCTEST_CONFIG_DISABLE
#include <cstdio>

#include "gpu/fixture.cuh"

__global__ void child(long long* total, cuvarargs::list_ref ref) {
  varargs_reader{ref, tables}.for_each<int>([&](int value) { *total += value; });
}

template <typename List>
__global__ void child_of_made(long long* total, List made) {
  varargs_reader{made}.visit_each([&](auto value) { *total += static_cast<long long>(value); });
}

__global__ void parent([[maybe_unused]] long long* totals,
                       const __grid_constant__ varargs<cuvarargs::list_ref> refs) {
  for (const cuvarargs::list_ref ref : varargs_reader{refs}.rest<cuvarargs::list_ref>()) {
#ifdef __NVCC__  // clang, which lints this file, has no launches from the device
    child<<<1, 1>>>(totals++, ref);
#endif
  }
#ifdef __NVCC__
  child_of_made<<<1, 1>>>(totals, cuvarargs::make_list(100, 200.0, short{-1}));
#endif
}

int main() try {
  const device_array<long long> totals{3};
  const cuvarargs::resident kept = upload(spilling(1, 2));
  const cuvarargs::resident constant = upload(list{}.push(10, 20), tables);
  cuvarargs::launch(parent, {1, 1}, totals.data(), kept.ref(nullptr), constant.ref(nullptr));
  std::printf("%lld %lld %lld\n", totals[0], totals[1], totals[2]);
} catch (const std::exception& failure) {
  std::puts(failure.what());
}
