"""The PyTorch extension against PyTorch's own operators: against_torch.py RESULTS.json"""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

sys.path.append(str(Path(__file__).parents[1] / "docs" / "examples" / "pytorch"))
from extension import load

ROUNDS = 7
Action = Callable[[], object]


def resnet50() -> list[int]:
    convolutions, channels = [(147, 64)], 64
    for blocks, width in ((3, 64), (4, 128), (6, 256), (3, 512)):
        convolutions.append((channels, 4 * width))
        for _ in range(blocks):
            convolutions += [(channels, width), (9 * width, width), (width, 4 * width)]
            channels = 4 * width
    return [n for inputs, out in convolutions for n in (inputs * out, out, out)] + [2048000, 1000]


def shapes() -> dict[str, list[int]]:
    d, spread = 768, random.Random(1)
    layer = [d, d, 3 * d * d, 3 * d, d * d, d, d, d, 4 * d * d, 4 * d, 4 * d * d, d]
    return {
        **{f"{count} x 1K": [1024] * count for count in (10, 100, 1000, 10000, 100000)},
        "1000 of 1 to 1M": [int(2 ** spread.uniform(0, 20)) for _ in range(1000)],
        "ResNet-50": resnet50(),
        "GPT-2 small": [50257 * d, 1024 * d, d, d, *layer * 12],
        "8 x 64M": [64 << 20] * 8,
    }


def sample(action: Action) -> tuple[float, float, int]:
    """GPU time (kernels, and our copy of the table), wall time, and kernel launches."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    action()
    torch.cuda.synchronize()
    wall = (time.perf_counter() - start) * 1e6
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        action()
        torch.cuda.synchronize()
    on_gpu = [
        event
        for event in profile.profiler.kineto_results.events()
        if event.device_type() == torch.autograd.DeviceType.CUDA
    ]
    launches = sum(not event.name().startswith("Memcpy") for event in on_gpu)
    return sum(event.duration_ns() for event in on_gpu) / 1000, wall, launches


def race(what: str, target: float, ours: Action, theirs: Action) -> dict[str, Any]:
    rounds = [(sample(ours), sample(theirs)) for _ in range(ROUNDS)]
    contenders = []
    for name, samples in zip(("cuvarargs", "PyTorch"), zip(*rounds, strict=True), strict=True):
        gpu, wall, launches = zip(*samples, strict=True)
        low, median, high = statistics.quantiles(gpu)
        summary = {"median": round(median, 2), "spread": round(high - low, 2)}
        others = {"wall": round(statistics.median(wall), 1), "launches": max(launches)}
        contenders.append({"name": name, **summary, **others})
    ratio = round(contenders[0]["median"] / contenders[1]["median"], 3)
    figures = [f"{c['median']:9.1f} {c['wall']:9.0f} {c['launches']:5}" for c in contenders]
    print(f"{what:<24}", *figures, f"{ratio:6.3f} {target:5}", "met" if ratio <= target else "MISS")
    return {"what": what, "unit": "us", "ratio": ratio, "target": target, "contenders": contenders}


def race_all(many: Any, shape: str, lengths: list[int]) -> list[dict[str, Any]]:
    x, y, means, variances = ([torch.rand(n, device="cuda") for n in lengths] for _ in range(4))
    steps = [torch.ones((), device="cuda")] * len(x)
    settings = {"beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "eps": 1e-8}
    flags = {"lr": 0.01, "amsgrad": False, "maximize": False}
    operators: dict[str, tuple[Action, Action]] = {
        "add": (lambda: many.add_(x, y, 0.5), lambda: torch._foreach_add_(x, y, alpha=0.5)),
        "cat": (lambda: many.cat(x), lambda: torch.cat(x)),
        "adam": (
            lambda: many.adam_(x, y, means, variances, 1, 0.01),
            lambda: torch._fused_adam_(x, y, means, variances, [], steps, **settings, **flags),
        ),
    }

    def result_of(action: Action) -> Any:
        """What it returns, or else leaves in the last weight, from the same start each time."""
        for state in (x, means, variances):
            state[-1].copy_(y[-1])
        returned = action()
        return x[-1].clone() if returned is None or isinstance(returned, list) else returned

    for ours, theirs in operators.values():
        torch.testing.assert_close(result_of(ours), result_of(theirs))
    target = 0.5 if shape in ("1000 x 1K", "10000 x 1K") else 1.03
    return [race(f"{name}, {shape}", target, *pair) for name, pair in operators.items()]


def main() -> None:
    many = load()
    print(f"{'':<24} {'ours: GPU, wall, launches':>25} {'PyTorch: the same':>25}  ratio at most")
    rows = [row for shape, lengths in shapes().items() for row in race_all(many, shape, lengths)]
    about = json.dumps({"card": torch.cuda.get_device_name(), "torch": torch.__version__})
    lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)
    Path(sys.argv[1]).write_text(f'{about[:-1]}, "rows": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
