"""Launches, with PyTorch's, CuPy's and JAX's arrays."""

import dataclasses
import os
import resource
import runpy
import sys
import threading
import weakref
from pathlib import Path

import cuvarargs as cv
import numpy as np
import pytest
import torch

SOURCE = r"""
#include <cuvarargs/reader.cuh>
#include <cuda/std/complex>
using namespace cuvarargs;
using cuda::std::span;
struct point { float x, y; };

__global__ void blend(float* out, int n,
                      const __grid_constant__ varargs<float, const float*> terms) {
  float sum = 0;
  varargs_reader{terms}.for_each<float, const float*>([&](float a, const float* x) {
    sum += x ? a * x[threadIdx.x] : a;
  });
  if (threadIdx.x < n) out[threadIdx.x] = sum;
}
__global__ void copy(float* out, const __grid_constant__ varargs<> given) {
  const varargs_reader reader{given};
  out[threadIdx.x] = reader.at<flat<const float>>(0)[threadIdx.x] *
                     reader.get_or<double>("scale", 1);
}
using four = once<text, cuda::std::complex<float>, span<const short>, jagged<const float>>;
__global__ void kinds(double* out, point p, const __grid_constant__ varargs<four> given) {
  varargs_reader reader{given};
  out[0] = p.y;
  out[1] = reader.next<text>().size();
  out[2] = reader.next<cuda::std::complex<float>>().imag();
  out[3] = reader.next<span<const short>>()[1];
  out[4] = reader.next<jagged<const float>>()[1][0];
}
"""
blend, copy = cv.compile(SOURCE, "blend"), cv.compile(SOURCE, "copy")
axpy = cv.elementwise("float& x, const float& y, float a", "x += a * y;")
squares = cv.reduction("const float& x", map="x * x", reduce="a + b", identity="0.0f")


def ones(*shape, **options):
    return torch.ones(*shape, device="cuda", **options)


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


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


@pytest.mark.parametrize("is_chosen", [False, True])
def test_an_input_that_another_stream_still_writes(cupy, is_chosen):
    out, x, chosen = cupy.zeros(4, "f"), ones(4), torch.cuda.Stream()
    blend[1, 4](out, 4, 1.0, x)
    with torch.cuda.stream(torch.cuda.Stream()):
        x.fill_(1)
        torch.cuda.synchronize()
        torch.cuda._sleep(200_000_000)
        x.fill_(7)
        blend[1, 4, 0, chosen if is_chosen else None](out, 4, 1.0, x)
    chosen.synchronize()
    assert out.tolist() == [7] * 4


def test_an_array_lives_until_a_chosen_stream_has_used_it():
    out, x, side = ones(4), ones(4), torch.cuda.Stream()
    blend[1, 4](out, 4, 1.0, x)
    alive = weakref.ref(x)
    with torch.cuda.stream(side):
        torch.cuda._sleep(200_000_000)
    blend[1, 4, 0, side](out, 4, 1.0, x)
    del x
    blend[1, 4](ones(4), 4, 1.0, ones(4))
    assert alive() is not None
    cv.synchronize(side)
    assert alive() is None


@pytest.mark.parametrize("is_used_on_default", [False, True])
@pytest.mark.parametrize(
    "copy_to",
    [
        lambda out, x: blend[1, 4](out, 4, 1.0, x),
        lambda out, x: axpy(out, x, 1),
        lambda out, x: axpy.bind(out, x)(1),
    ],
)
def test_memory_is_not_reused_under_another_streams_call(is_used_on_default, copy_to):
    streams = [torch.cuda.default_stream(), torch.cuda.Stream()]
    user, allocator = streams if is_used_on_default else reversed(streams)
    out = ones(4) * 0
    copy_to(ones(4), ones(4))
    with torch.cuda.stream(allocator):
        x = torch.full((4,), 5.0, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(user):
        torch.cuda._sleep(200_000_000)
        copy_to(out, x)
    del x
    with torch.cuda.stream(allocator):
        later = [torch.full((4,), 9.0, device="cuda") for _ in range(50)]
    torch.cuda.synchronize()
    assert (out.tolist(), len(later)) == ([5] * 4, 50)


def test_a_cupy_array_is_kept_if_it_may_be_another_streams(cupy):
    pool, side = cupy.cuda.MemoryPool(), cupy.cuda.Stream(non_blocking=True)
    with cupy.cuda.using_allocator(pool.malloc):
        out, x = cupy.zeros(4, "f"), cupy.ones(4, "f")
        count = sys.getrefcount(x)
        blend[1, 4](out, 4, 1.0, x)
        assert sys.getrefcount(x) == count
        with side:
            x = cupy.full(4, 5, "f")
        side.synchronize()
        torch.cuda._sleep(200_000_000)
        blend[1, 4](out, 4, 1.0, x)
        del x
        with side:
            later = [cupy.full(4, 9, "f") for _ in range(50)]
        cv.synchronize()
        assert (out.tolist(), len(later)) == ([5] * 4, 50)


def test_a_tensor_of_the_calls_own_stream_is_freed_at_once():
    with torch.cuda.stream(torch.cuda.Stream()):
        out, x = ones(4), ones(4)
        blend[1, 4](out, 4, 1.0, x)
        torch.cuda._sleep(200_000_000)
        blend[1, 4](out, 4, 1.0, x)
        address = x.data_ptr()
        del x
        assert ones(4).data_ptr() == address
    torch.cuda.synchronize()


def test_a_call_joins_the_capture_of_any_of_its_frameworks(cupy):
    out, x = cupy.zeros(4, "f"), ones(4)
    blend[1, 4](out, 4, 0.0, x)
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.graph(graph):
        blend[1, 4](out, 4, 3.0, x)
        with pytest.raises(cv.Error, match="`stream` is no part of the capture"):
            blend[1, 4, 0, side](out, 4, 3.0, x)
    assert out.tolist() == [0] * 4
    graph.replay()
    assert out.tolist() == [3] * 4


def test_a_live_list_changes_on_its_arrays_stream(cupy):
    x, out = cupy.ones(4, "f"), cupy.zeros(4, "f")
    live = cv.LiveList(cv.List(x, scale=1.0))
    copy[1, 4](out, live)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        live.set("scale", 2.0)
        copy[1, 4](out, live)
        assert out.tolist() == [2] * 4
    torch.cuda.synchronize()


def test_inference_tensors_may_be_written():
    with torch.inference_mode():
        x = ones(4)
        axpy(x, x, 1)
    axpy(x, x, 1)
    assert x.tolist() == [4] * 4


def test_new_threads():
    outs = [ones(4) for _ in range(8)]

    def work(out):
        for _ in range(200):
            axpy([out], [out], 0)
            blend[1, 4](out, 4, 1.0, out, 1.0, None)

    threads = [threading.Thread(target=work, args=(out,)) for out in outs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert torch.stack(outs).eq(201).all()


def test_a_graph_with_a_live_list_a_batch_and_a_reduction():
    x, out, total = ones(4), ones(4), ones(1)
    xs, ys = [ones(3) for _ in range(2000)], [out[:3]] * 2000
    live = cv.LiveList(cv.List(x, scale=0.0))

    def step():
        copy[1, 4](out, live)
        axpy(xs, ys, 1)
        squares(xs, out=total)

    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    for scale in (1, 2):
        live.set("scale", scale)
        graph.replay()
    assert total.item() == 6000 * 16


def test_kept_lists_keep_their_arrays_and_notice_a_move():
    out, x = ones(4), ones(4) * 3
    kept = cv.upload(cv.List(ones(4) * 2, scale=2.0))
    copy[1, 4](out, kept)
    assert out.tolist() == [4] * 4
    made = cv.List(x)
    x.data = ones(4)
    with pytest.raises(cv.Error, match="argument 1: .*moved"):
        copy[1, 4](out, made)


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


def test_a_million_launches_leak_nothing():
    out, x, side = ones(4), ones(4), torch.cuda.Stream()

    def run(turns):
        for _ in range(turns):
            blend[1, 4](out, 4, 1.0, x)
            blend[1, 4, 0, side](out, 4, 1.0, x)
            copy[1, 4](out, x, scale=2.0)
            axpy([out], [x], 0.5)
        cv.synchronize(side)
        return (
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
            sys.getrefcount(x),
            sys.getallocatedblocks(),
        )

    before, after = run(10_000), run(250_000)
    assert after[0] - before[0] < 8192
    assert after[1] == before[1]
    assert after[2] - before[2] < 1000


@pytest.mark.parametrize(
    "example",
    sorted(Path(__file__).parents[2].glob("docs/examples/python/*.py")),
    ids=lambda path: path.name,
)
def test_an_example_checks_itself(example, cupy):
    runpy.run_path(str(example), run_name="__main__")
