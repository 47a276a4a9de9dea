"""AdamW with clipping by the global norm, as two launches over all of a model's tensors."""

import copy
from collections.abc import Iterable
from typing import Any

import cuvarargs as cv
import torch

squares = cv.reduction("const float& g", map="g * g", reduce="a + b", identity="0.0f")
update = cv.elementwise(
    "float& w, const float& g, float& m, float& v,"
    "float squared_norm, float max_norm, float decay, float rate, float correction",
    """const float clipped = g * fminf(1, max_norm / (sqrtf(squared_norm) + 1e-6f));
    m += 0.1f * (clipped - m);
    v += 0.001f * (clipped * clipped - v);
    w = w * decay - rate * m / (sqrtf(v) * correction + 1e-8f);""",
)


class ClippedAdamW(torch.optim.Optimizer):
    """Every parameter needs a gradient at every step. Each group is clipped by its own norm."""

    def __init__(
        self,
        parameters: Iterable[torch.Tensor],
        lr: float = 1e-3,
        weight_decay: float = 0.01,
        max_norm: float = 1.0,
    ) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "max_norm": max_norm})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights = group["params"]
            if "step" not in group:
                group["means"] = [torch.zeros_like(w, dtype=torch.float32) for w in weights]
                group["variances"] = [torch.zeros_like(w, dtype=torch.float32) for w in weights]
                group["squared_norm"] = torch.zeros((), device=weights[0].device)
            step = group["step"] = group.get("step", 0) + 1
            gradients = [w.grad for w in weights]
            squares(gradients, out=group["squared_norm"])
            update(
                weights,
                gradients,
                group["means"],
                group["variances"],
                group["squared_norm"],
                group["max_norm"],
                1 - group["lr"] * group["weight_decay"],
                group["lr"] / (1 - 0.9**step),
                (1 - 0.999**step) ** -0.5,
            )


def losses(model: torch.nn.Module, optimizer: torch.optim.Optimizer, clips: bool) -> list[float]:
    torch.manual_seed(1)
    found = []
    for _ in range(30):
        inputs = torch.randn(64, 16, device="cuda")
        loss = (model(inputs) - inputs.sum(1, keepdim=True)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        if clips:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        found.append(loss.item())
    return found


if __name__ == "__main__":
    ours = torch.nn.Sequential(
        torch.nn.Linear(16, 300), torch.nn.Tanh(), torch.nn.Linear(300, 1)
    ).cuda()
    theirs = copy.deepcopy(ours)
    found = losses(ours, ClippedAdamW(ours.parameters(), lr=0.01), clips=False)
    expected = losses(theirs, torch.optim.AdamW(theirs.parameters(), lr=0.01), clips=True)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)
    assert found[-1] < found[0] / 4
