"""Races two actions, and gives a row of results."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

ROUNDS = 9
Action = Callable[[], object]
Measure = Callable[[], float]
Row = dict[str, Any]


def wall_time(action: Action, calls: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        action()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6 / calls


def gpu_time(action: Action) -> float:
    """Of its kernels and copies."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        action()
        torch.cuda.synchronize()
    events = profile.profiler.kineto_results.events()
    return float(sum(e.duration_ns() for e in events if e.device_type().name == "CUDA")) / 1000


def summary(name: str, samples: list[float]) -> Row:
    low, median, high = statistics.quantiles(samples)
    return {"name": name, "median": round(median, 2), "spread": round(high - low, 2)}


def row_of(what: str, target: float, ours: Row, theirs: Row) -> Row:
    ratio = round(ours["median"] / theirs["median"], 3)
    verdict = "" if target == 0 else "met" if ratio <= target else "MISS"
    print(
        f"{what:<44} {ours['median']:9.1f} {theirs['median']:9.1f} {ratio:6.3f}",
        f"{target or '':5} {verdict:4} {theirs['name']}",
    )
    return {
        "what": what,
        "unit": "us",
        "ratio": ratio,
        "target": target,
        "contenders": [ours, theirs],
    }


def in_turns(what: str, target: float, ours: Measure, name: str, theirs: Measure) -> Row:
    ours(), theirs()
    rounds = [(ours(), theirs()) for _ in range(ROUNDS)]
    own, other = map(list, zip(*rounds, strict=True))
    return row_of(what, target, summary("cuvarargs", own), summary(name, other))


def race(what: str, target: float, ours: Action, name: str, theirs: Action, calls: int) -> Row:
    own, other = (partial(wall_time, action, calls) for action in (ours, theirs))
    return in_turns(what, target, own, name, other)


def captured(action: Action) -> Action:
    """Gives the replay of a graph of it."""
    action()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        action()
    replay: Action = graph.replay
    return replay
