"""The Python package against its peers: from_python.py RESULTS.json LAUNCH_FROM_C"""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import cuvarargs as cv
import torch
import triton
import triton.language as tl
from python_harness import (
    Action,
    Row,
    captured,
    gpu_time,
    in_turns,
    race,
    row_of,
    summary,
    wall_time,
)
from python_values import values

sys.path.append(str(Path(__file__).parents[1] / "docs" / "examples" / "python"))
from adamw import ClippedAdamW, squares

axpy = cv.elementwise("float& x, const float& y, float a", "x += a * y;")
clip = cv.elementwise(
    "float& g, float squared_norm", "g *= fminf(1, 1 / (sqrtf(squared_norm) + 1e-6f));"
)


def resnet50() -> list[int]:
    convolutions, channels = [(147, 64)], 64
    for blocks, width in ((3, 64), (4, 128), (6, 256), (3, 512)):
        convolutions.append((channels, 4 * width))
        for _ in range(blocks):
            convolutions += [(channels, width), (9 * width, width), (width, 4 * width)]
            channels = 4 * width
    return [n for inputs, out in convolutions for n in (inputs * out, out, out)] + [2048000, 1000]


def shapes() -> dict[str, list[int]]:
    d = 768
    layer = [d, d, 3 * d * d, 3 * d, d * d, d, d, d, 4 * d * d, 4 * d, 4 * d * d, d]
    return {
        **{f"{count} x 1K": [1024] * count for count in (3, 1000, 10000)},
        "ResNet-50": resnet50(),
        "GPT-2 small": [50257 * d, 1024 * d, d, d, *layer * 12],
        "8 x 64M": [64 << 20] * 8,
    }


@triton.jit
def sum_in_triton(out, arrays):  # type: ignore[no-untyped-def]  # Triton would evaluate them
    total = 0.0
    for index in tl.static_range(len(arrays)):
        total += tl.load(arrays[index])
    tl.store(out, total)


def against_c(what: str, target: float, ours: Action, command: list[str]) -> Row:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as c:

        def in_c() -> float:
            assert c.stdin and c.stdout
            print(file=c.stdin, flush=True)
            return float(c.stdout.readline())

        row = in_turns(what, target, partial(wall_time, ours, 3000), "C", in_c)
    assert c.returncode == 0
    return row


def launches(from_c: str) -> Iterator[Row]:
    path = Path(__file__).parent / "kernels" / "first_elements.cuh"
    blend, total = (cv.compile(path.read_text(), name) for name in ("blend", "total"))
    raw_blend = cupy.RawKernel(
        'extern "C" __global__ void k(float* out, float a, const float* x, float b, const float* y)'
        "{ *out = a * *x + b * *y; }",
        "k",
    )
    declared = "".join(f", const float* x{index}" for index in range(31))
    terms = " + ".join(f"*x{index}" for index in range(31))
    raw_total = cupy.RawKernel(
        f'extern "C" __global__ void k(float* out{declared}) {{ *out = {terms}; }}', "k"
    )
    tensors = [torch.ones(4, device="cuda") for _ in range(32)]
    arrays = tuple(cupy.ones(4, "f") for _ in range(32))
    few = (arrays[0], cupy.float32(0.5), arrays[1], cupy.float32(2), arrays[2])
    for framework, own in (("tensors", tensors), ("CuPy arrays", arrays)):
        out, x, y = own[:3]
        counts = framework == "tensors"

        def three(out: Any = out, x: Any = x, y: Any = y) -> None:
            blend[1, 1](out, 0.5, x, 2.0, y)

        def many(own: Any = own) -> None:
            total[1, 1](*own)

        row = race(
            f"launch of 3 {framework}",
            0.65 * counts,
            three,
            "RawKernel",
            lambda: raw_blend((1,), (1,), few),
            3000,
        )
        assert float(out[0]) == 2.5
        yield row
        yield against_c(
            f"launch of 3 {framework}, or from C", 1.3 * counts, three, [from_c, str(path)]
        )
        yield race(
            f"launch of 32 {framework}",
            1.0 * counts,
            many,
            "RawKernel",
            lambda: raw_total((1,), (1,), arrays),
            3000,
        )
        assert float(out[0]) == 31
    inputs = tuple(tensors[1:])
    yield race(
        "launch of 32 tensors, or Triton",
        0.25,
        lambda: total[1, 1](*tensors),
        "Triton",
        lambda: sum_in_triton[(1,)](tensors[0], inputs),
        1000,
    )


def lists(
    shape: str, lengths: list[int], on_gpu: list[tuple[str, float, Action, Action]]
) -> Iterator[Row]:
    xs, ys = ([torch.rand(n, device="cuda") for n in lengths] for _ in range(2))
    norms, total = torch.empty(len(xs), device="cuda"), torch.empty((), device="cuda")
    for x, y in zip(xs, ys, strict=True):
        x.grad = y
    bound = axpy.bind(xs, ys)
    calls = {3: 100, 1000: 10}.get(len(xs), 3)
    ours, fused = ClippedAdamW(xs), torch.optim.AdamW(xs, fused=True)

    def clip_all() -> None:
        gradients = [x.grad for x in xs]
        squares(gradients, out=total)
        clip(gradients, total)

    def norm_each() -> Any:
        squares.each(ys, out=norms)
        return norms.sqrt_()

    def add() -> None:
        torch._foreach_add_(xs, ys, alpha=0.5)

    expected = xs[-1] + ys[-1]
    axpy(xs, ys, 0.5)
    bound(0.5)
    torch.testing.assert_close(xs[-1], expected)
    torch.testing.assert_close(norm_each(), torch.stack(torch._foreach_norm(ys)))
    races: list[tuple[str, float, Action, str, Action]] = [
        ("add", 0.85, lambda: axpy(xs, ys, 0.5), "_foreach_add_", add),
        ("add, bound", 0.25, lambda: bound(0.5), "_foreach_add_", add),
        ("norms", 0.25, norm_each, "_foreach_norm", lambda: torch._foreach_norm(ys)),
        (
            "clipping",
            0.15,
            clip_all,
            "clip_grad_norm_",
            lambda: torch.nn.utils.clip_grad_norm_(xs, 1.0),
        ),
        ("AdamW, ours clipped too", 0.25, ours.step, "AdamW(fused=True)", fused.step),
    ]
    for what, small_target, own, name, theirs in races:
        target = {"1000 x 1K": small_target, "ResNet-50": 1.0, "GPT-2 small": 1.0}.get(shape, 0)
        yield race(f"{what}, {shape}", target, own, name, theirs, calls)
    for what, own, name, theirs in (
        ("add", lambda: axpy(xs, ys, 0.5), "_foreach_add_", add),
        ("norms", norm_each, "_foreach_norm", lambda: torch._foreach_norm(ys)),
    ):
        yield race(f"{what}, replayed, {shape}", 1.0, captured(own), name, captured(theirs), calls)
    if shape == "1000 x 1K":
        arrays = [[cupy.from_dlpack(each) for each in own] for own in (xs, ys)]
        yield race(
            f"add, CuPy arrays, {shape}", 0, lambda: axpy(*arrays, 0.5), "_foreach_add_", add, 3
        )
    if len(xs) == 3:
        return

    target = 0.25 if shape.endswith("1K") else 1.0
    on_gpu.append((f"norms, {shape}", target, norm_each, lambda: torch._foreach_norm(ys)))
    rows = [min(n & -n, 1 << n.bit_length() // 2) for n in lengths]
    wide = [x.view(n, -1) for x, n in zip(xs, rows, strict=True)]
    layouts = {
        "transposed": (wide, [y.view(-1, n).T for y, n in zip(ys, rows, strict=True)]),
        "sliced": (
            [x[:, 1:] for x in wide],
            [y.view_as(x)[:, :-1] for x, y in zip(wide, ys, strict=True)],
        ),
    }
    for layout, (left, right) in layouts.items():
        expected = left[0] + right[0]
        axpy(left, right, 1)
        assert torch.equal(left[0], expected)
        on_gpu.append(
            (
                f"{layout}, {shape}",
                target,
                partial(axpy, left, right, 0.5),
                partial(torch._foreach_add_, left, right, alpha=0.5),
            )
        )
        yield race(f"add, {layout}, {shape}", 0, on_gpu[-1][2], "_foreach_add_", on_gpu[-1][3], 2)


def import_time() -> float:
    script = "from time import time; at = time(); import cuvarargs; print(1000 * (time() - at))"
    return statistics.median(
        float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5)
    )


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    print(f"{'wall time, us':<44} {'ours':>9} {'theirs':>9}  ratio at most")
    rows = [*launches(sys.argv[2]), *values()]
    on_gpu: list[tuple[str, float, Action, Action]] = []
    for shape, lengths in shapes().items():
        rows += lists(shape, lengths, on_gpu)
    # These come last, as the profiler slows every later launch.
    for what, target, ours, theirs in on_gpu:
        own, other = ([gpu_time(action) for _ in range(3)] for action in (ours, theirs))
        rows.append(
            row_of(
                f"GPU time: {what}", target, summary("cuvarargs", own), summary("PyTorch", other)
            )
        )
    milliseconds = round(import_time(), 1)
    print(f"import cuvarargs: {milliseconds} ms, at most 30")
    about = json.dumps(
        {
            "card": torch.cuda.get_device_name(),
            "torch": torch.__version__,
            "import_ms": milliseconds,
        }
    )
    lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)
    Path(sys.argv[1]).write_text(f'{about[:-1]}, "rows": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
