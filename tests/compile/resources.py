"""The reference kernels cost what their hand-written twins do: resources.py NVCC FLAG..."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = """
#include <cuvarargs/batch/apply.cuh>
#include "../bench/kernels/blend.cuh"
__global__ void not_grid_constant(float* out, const cuvarargs::varargs<> given) {
  *out = cuvarargs::varargs_reader{given}.at<float>(threadIdx.x);
}
struct twice { __device__ void operator()(float& x) const { x *= 2; } };
void apply_twice(const cuvarargs::batch<float*>& tensors) { apply_on_copies(twice{}, tensors); }
struct wide { float values[256]; };
struct pick {
  __device__ void operator()(size_t, size_t, cuda::std::span<float> x, const wide& from) const {
    x[threadIdx.x] = from.values[threadIdx.x];
  }
};
void apply_pick(const cuvarargs::batch<float*, wide>& tensors) { apply_chunks(pick{}, tensors); }
void* instances[] = {(void*)blend_by_hand<512>, (void*)blend_with_rest<32240>,
                     (void*)blend_with_for_each<32240>, (void*)blend_from_slab<96>,
                     (void*)blend_after_bias<read_by::rest, biased_terms<3584>>};
"""


def compiled(source, *flags):
    """The report of resources, and the PTX of each kernel."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernels.cu").write_text(source)
        options = [*flags, "-arch=sm_90", "-cubin", "--keep", "--resource-usage"]
        command = [*sys.argv[1:], *options, "kernels.cu"]
        result = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        return result.stderr, Path(folder, "kernels.ptx").read_text().split(".entry ")


report, entries = compiled(SOURCE)


def usage(kernel):
    pattern = rf"entry function '\w*{kernel}.*?(\d+) bytes stack frame.*?Used (\d+) registers"
    return map(int, re.search(pattern, report, re.DOTALL).groups())


def loads_by_register(kernel, space):
    body = next(entry for entry in entries if kernel in entry.split("(")[0])
    return len(re.findall(rf"ld\.{space}\.\w+\s+%\w+, \[%", body))


for kernel in ("blend_with_rest", "blend_with_for_each", "blend_from_slab", "blend_after_bias"):
    (stack, registers), (_, by_hand) = usage(kernel), usage("blend_by_hand")
    print(f"{kernel}: {stack} bytes of stack, {registers} registers against {by_hand}")
    assert stack == 0 and registers <= by_hand + 4
assert next(usage("not_grid_constant")) >= 3584
assert loads_by_register("blend_from_slab", "const") > 0
assert loads_by_register("blend_with_for_each", "param") > 0
assert loads_by_register("blend_with_for_each", "const") == 0
assert loads_by_register("blend_after_bias", "param") > 0
assert loads_by_register("5twice", "param") > 0
assert max(usage("4pick")) <= 32

# Under -G nothing is optimized away, so a sweep that cannot run would still take its stack.
DEBUGGED = """
#include <cuvarargs/batch/apply.cuh>
struct wide { float values[256]; };
struct touch { __device__ void operator()(wide& x) const { ++x.values[0]; } };
void apply_touch(const cuvarargs::batch<wide*>& tensors) { apply_on_copies(touch{}, tensors); }
"""
debugged, _ = compiled(DEBUGGED, "-G")
assert max(map(int, re.findall(r"(\d+) bytes stack frame", debugged))) <= 12 * 1024
