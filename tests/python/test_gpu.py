"""Launches, with PyTorch's, CuPy's and JAX's arrays."""

import dataclasses
import os
import runpy
from pathlib import Path

import cuvarargs as cv
import numpy as np
import pytest
import torch
from kernels import SOURCE, axpy, blend, copy, ones, squares


def test_numbers_take_the_declared_types():
    out = ones(4)
    blend[1, 4](out, 3, 0.5, ones(2, 2), 2, ones(4), 10, None)
    assert out.tolist() == [12.5, 12.5, 12.5, 1]


def test_other_values():
    out = ones(5, dtype=torch.float64)
    point = np.array(
        (1, 2), np.dtype([("x", "f4"), ("y", "f4")], align=True, metadata={"name": "point"})
    )[()]
    kinds = cv.compile(SOURCE, "kinds")[1, 1]
    kinds(out, point, "abc", 4j, [0, 5], [ones(1), ones(3) * 6])
    assert out.tolist() == [2, 3, 4, 5, 6]
    kinds(out, point, "abc", 4j, [0, 5], [[], [7, 0.5]])
    assert out[4] == 7


def test_a_dataclass_is_a_record():
    model = dataclasses.make_dataclass("model", ["start", "steps"])(2.5, np.int32(3))
    source = """#include <cuvarargs/reader.cuh>
    struct model { double start; int steps; };
    CUVARARGS_FIELDS(model, start, steps);
    using one = cuvarargs::once<cuvarargs::record<model>>;
    __global__ void k(double* out, const __grid_constant__ cuvarargs::varargs<one> given) {
      const auto& m = cuvarargs::varargs_reader{given}.next<cuvarargs::record<model>>();
      *out = m.start * m.steps;
    }"""
    out = ones(1, dtype=torch.float64)
    cv.compile(source, "k")[1, 1](out, model)
    assert out.item() == 7.5


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (lambda: (1, 1.0, torch.ones(4)), "argument 3: .*CPU"),
        (lambda: (1, 1.0, ones(4).to_sparse()), "argument 3: "),
        (lambda: (1, 1.0, ones(4).double()), "argument 3: expected const float., found double"),
        (lambda: (1, 1.0, ones(8)[::2]), "argument 3: .*not contiguous"),
        (lambda: (1, 1.0, torch._neg_view(ones(4))), "argument 3: .*negated"),
        (lambda: (1, 1.0, ones(4, dtype=torch.complex64).conj()), "argument 3: .*conjugated"),
        (lambda: (1, 1.0, ones(4, requires_grad=True)), "argument 3: .*gradients"),
        (lambda: (1, 1.0, ones(4, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)), "argument 3: "),
        (lambda: (2**40,), "argument 1: .*does not fit"),
        (lambda: (1.5,), "argument 1: expected int"),
        (lambda: (), "argument 1 is missing"),
        (lambda: (1, 1.0), "group"),
    ],
)
def test_a_refusal_names_the_argument_and_the_context_lives_on(arguments, why):
    out = ones(4)
    with pytest.raises(cv.Error, match=why):
        blend[1, 4](out, *arguments())
    assert out.tolist() == [1] * 4


def test_another_devices_array_is_refused(cupy):
    array = cupy.ones(4, "f")
    memory = cupy.cuda.UnownedMemory(array.data.ptr, 16, array, device_id=1)
    elsewhere = cupy.ndarray(4, "f", cupy.cuda.MemoryPointer(memory, 0))
    with pytest.raises(cv.Error, match="argument 3: an array is on device 1"):
        blend[1, 4](ones(4), 4, 1.0, elsewhere)


def test_frameworks_mix_and_jax_is_read_only(cupy):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jnp = pytest.importorskip("jax.numpy")
    out = cupy.zeros(4, "f")
    blend[1, 4](out, 4, 1, ones(4), 2, jnp.arange(4.0), 4, cupy.ones(4, "f"))
    assert out.tolist() == [5, 7, 9, 11]
    with pytest.raises(cv.Error, match="argument 0: this array is read-only"):
        blend[1, 4](jnp.zeros(4), 4)
    narrow = np.ones(2, jnp.bfloat16)
    assert repr(cv.List(narrow[0], narrow)).count("bfloat16") == 2


def test_a_reversed_view(cupy):
    out = ones(10)
    copy[1, 10](out, cupy.arange(10, dtype="f")[::-1], scale=2.0)
    assert out.tolist() == list(range(18, -1, -2))


def test_a_raw_kernel_is_checked_by_its_signature(cupy):
    raw = cupy.RawKernel('extern "C" __global__ void k(float* out, float a) { *out = a; }', "k")
    out = cupy.zeros(1, "f")
    with pytest.raises(cv.Error, match="signature"):
        cv.Kernel(raw)[1, 1](out, 2.5)
    kernel = cv.Kernel(raw, signature="float*, float")
    kernel[1, 1](out, 2.5)
    assert out.item() == 2.5
    with pytest.raises(cv.Error, match="argument 2 is one too many"):
        kernel[1, 1](out, 2.5, 1)


def test_inference_tensors_may_be_written():
    with torch.inference_mode():
        x = ones(4)
        axpy(x, x, 1)
    axpy(x, x, 1)
    assert x.tolist() == [4] * 4


@pytest.mark.parametrize(
    "write",
    [
        lambda x: axpy(x, ones(4), 1),
        lambda x: axpy.bind(x, ones(4))(1),
        lambda x: blend[1, 4](x, 4),
    ],
)
def test_autograd_notices_a_write_and_no_read(write):
    weight, x = ones(4, requires_grad=True), ones(4)
    loss = (weight * x).sum()
    axpy(ones(4), x, 1)
    blend[1, 4](ones(4), 4, 1.0, x)
    loss.backward(retain_graph=True)
    write(x)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()


def test_any_types_layouts_and_values():
    def tensors():
        torch.manual_seed(1)
        made = [
            torch.randint(9, (2, 40, 6, 70), device="cuda").to(kind)
            for kind in (torch.float32, torch.float16, torch.bfloat16)
        ]
        return [
            *made,
            made[0].contiguous(memory_format=torch.channels_last),
            made[1].clone()[:, 1::2],
            ones(0),
            ones(()),
        ]

    xs, ys = tensors(), [each.flip(0).contiguous() if each.dim() else each for each in tensors()]
    each = torch.arange(len(xs), device="cuda", dtype=torch.float32)
    expected = tensors()
    for given, factors in [
        (0.5, [0.5] * 7),
        (each.tolist(), each),
        (each, each),
        (list(each), each),
        (each[2], [2] * 7),
    ]:
        axpy(xs, ys, given)
        expected = [
            (x.float() + a * y.float()).to(x.dtype)
            for x, y, a in zip(expected, ys, factors, strict=True)
        ]
        assert all(map(torch.equal, xs, expected))
    squares.each(xs, out=each)
    torch.testing.assert_close(each, torch.stack([x.float().square().sum() for x in xs]))


def test_results_may_overwrite_what_is_reduced():
    rows = ones(3000, 3000)
    squares.each(list(rows), out=rows[-1])
    assert rows[-1].eq(3000).all()


def test_an_absent_bias_and_the_index():
    xs = [ones(2, 2).T, ones(2)]
    cv.elementwise("float& x, const float* bias, element_index i", "x = i + (bias ? *bias : 10)")(
        xs, [None, ones(2)]
    )
    assert [x.tolist() for x in xs] == [[[10, 11], [12, 13]], [1, 2]]


def test_a_bound_call_follows_a_tensor_that_moves():
    x = ones(4)
    step = axpy.bind([x], [ones(4)])
    step(1)
    old, x.data = x.data, ones(4) * 10
    step(2)
    step([3])
    assert (old.tolist(), x.tolist()) == ([2] * 4, [15] * 4)


@pytest.mark.parametrize(
    "example",
    sorted(Path(__file__).parents[2].glob("docs/examples/python/*.py")),
    ids=lambda path: path.name,
)
def test_an_example_checks_itself(example, cupy):
    runpy.run_path(str(example), run_name="__main__")
