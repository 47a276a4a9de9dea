"""Streams, graphs, threads, and how long arrays live."""

import resource
import sys
import threading
import weakref

import cuvarargs as cv
import pytest
import torch
from kernels import axpy, blend, copy, ones, squares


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


def test_a_tensor_over_another_frameworks_memory_is_kept(cupy):
    out, side = ones(4), torch.cuda.Stream()
    blend[1, 4](out, 4, 1.0, ones(4))
    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc):
        x = torch.from_dlpack(cupy.full(4, 5, "f"))
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            torch.cuda._sleep(200_000_000)
            blend[1, 4](out, 4, 1.0, x)
        del x
        later = [cupy.full(4, 9, "f") for _ in range(50)]
        cv.synchronize(side)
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
