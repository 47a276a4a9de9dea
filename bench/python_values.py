"""Each kind of value and of list from Python, against what a user of CuPy would write."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

import cupy
import cuvarargs as cv
import jax
import numpy as np
import torch
from python_harness import Action, Row, captured, race

KERNELS = Path(__file__).parent / "kernels"


@dataclasses.dataclass
class Pair:
    a: float
    b: float


def raw(parameters: str, result: str) -> cupy.RawKernel:
    return cupy.RawKernel(
        "struct pair { double a, b; }; struct table { float values[256]; };"
        f'extern "C" __global__ void k(float* out, {parameters}) {{ *out = {result}; }}',
        "k",
    )


def values() -> Iterator[Row]:
    by_name = cv.compile((KERNELS / "first_elements.cuh").read_text(), "by_name")
    source = (KERNELS / "last_values.cuh").read_text()
    of_record, of_array, of_floats = (
        cv.compile(source, name) for name in ("of_record", "of_array", "of_floats")
    )
    out = torch.zeros(1, device="cuda")
    same_out = cupy.from_dlpack(out)

    def by_hand(kernel: cupy.RawKernel, arguments: Callable[[], tuple[object, ...]]) -> Action:
        return lambda: kernel((1,), (1,), (same_out, *arguments()))

    def row(what: str, ours: Action, theirs: Action, calls: int = 2000) -> Row:
        for action in (ours, theirs):
            out.zero_()
            torch.cuda.synchronize()
            action()
            torch.cuda.synchronize()
            assert out.item() == 3, what
        return race(what, 1.10, ours, "RawKernel", theirs, calls)

    def set_and_launch(given: cv.List | cv.LiveList) -> None:
        given.set("a", 1.0)
        by_name[1, 1](out, given)

    one, two = np.float32(1), np.float32(2)
    floats = raw("float a, float b", "a + b")
    two_floats = by_hand(floats, lambda: (one, two))
    checked = cv.Kernel(floats, signature="float*, float, float")
    yield row("launch of a RawKernel", lambda: checked[1, 1](out, 1.0, 2.0), two_floats)
    yield row(
        "launch of 2 named NumPy scalars", lambda: by_name[1, 1](out, a=one, b=two), two_floats
    )
    ready = cv.List(a=one, b=two)
    yield row(
        "set one and launch a List",
        lambda: set_and_launch(ready),
        by_hand(floats, lambda: (np.float32(1.0), two)),
    )

    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    cupy_side = cupy.cuda.Stream(non_blocking=True)
    yield row(
        "launch on a chosen stream",
        lambda: checked[1, 1, 0, side](out, 1.0, 2.0),
        lambda: floats((1,), (1,), (same_out, one, two), stream=cupy_side),
    )
    with torch.cuda.stream(side), cupy_side:
        on_side = row("launch on a side stream", lambda: checked[1, 1](out, 1.0, 2.0), two_floats)
    yield on_side

    pair, layout = Pair(1.0, 2.0), np.dtype([("a", "f8"), ("b", "f8")])
    yield row(
        "launch of a dataclass",
        lambda: of_record[1, 1](out, pair),
        by_hand(raw("pair p", "p.a + p.b"), lambda: (np.array((pair.a, pair.b), layout),)),
    )

    short, long = np.full(256, 3, "f"), np.full(100_000, 3, "f")
    as_struct = short.view([("values", "f", 256)])
    in_struct = raw("table t", "t.values[255]")
    yield row(
        "launch of 256 floats from NumPy",
        lambda: of_array[1, 1](out, short),
        by_hand(in_struct, lambda: (as_struct,)),
    )
    numbers = short.tolist()
    yield row(
        "launch of a list of 256 floats",
        lambda: of_floats[1, 1](out, numbers),
        by_hand(in_struct, lambda: (np.array(numbers, "f").view(as_struct.dtype),)),
    )
    of_jax, first_of = jax.numpy.asarray(short), raw("const float* values", "*values")
    yield row(
        "launch of a JAX array",
        lambda: of_array[1, 1](out, of_jax),
        by_hand(first_of, lambda: (cupy.from_dlpack(of_jax),)),
        300,
    )
    last, table = raw("const float* values", "values[99999]"), cupy.asarray(long)
    yield row(
        "launch of 100K floats from NumPy",
        lambda: of_array[1, 1](out, long),
        by_hand(last, lambda: (table.set(long) or table,)),
        200,
    )
    kept = cv.upload(cv.List(long))
    yield row(
        "launch a resident of 100K floats",
        lambda: of_array[1, 1](out, kept),
        by_hand(last, lambda: (table,)),
    )
    live, head, first = cv.LiveList(ready), table[:1], np.ones(1, "f")
    plus_two = by_hand(raw("const float* a", "*a + 2"), lambda: (head,))
    yield row(
        "set one and launch a LiveList",
        lambda: set_and_launch(live),
        lambda: (head.set(first), plus_two()),
    )

    def on_torchs_stream() -> None:
        with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
            plus_two()

    replay, replay_by_hand = captured(lambda: by_name[1, 1](out, live)), captured(on_torchs_stream)

    def set_and_replay() -> None:
        live.set("a", 1.0)
        replay()

    yield row(
        "set one of a LiveList and replay",
        set_and_replay,
        lambda: (head.set(first), replay_by_hand()),
    )
