"""Builds the extension against the installed library. Run it to check it against PyTorch."""

import subprocess
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension


def pkg_config(option: str) -> list[str]:
    return subprocess.check_output(["pkg-config", option, "cuvarargs"], text=True).split()


def load() -> Any:
    here = Path(__file__).parent
    cpp_extension.load(
        "many",
        [str(here / "operators.cpp"), str(here / "kernels.cu")],
        extra_cflags=["-O2", *pkg_config("--cflags"), f"-I{cpp_extension.CUDA_HOME}/include/cccl"],
        extra_cuda_cflags=["-O2", *pkg_config("--cflags")],
        extra_ldflags=[*pkg_config("--libs"), f"-Wl,-rpath,{pkg_config('--variable=libdir')[0]}"],
        is_python_module=False,
    )
    return torch.ops.many


def main() -> None:
    many = load()

    def tensors() -> list[torch.Tensor]:
        return [torch.randn(index * 37 % 9001, device="cuda") for index in range(2000)]

    def copies(originals: list[torch.Tensor]) -> list[torch.Tensor]:
        return [tensor.clone() for tensor in originals]

    x, y = tensors(), tensors()
    expected = copies(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        many.add_(x, y, 0.5)
        joined = many.cat(x)
    for _ in range(2):
        graph.replay()
        torch._foreach_add_(expected, y, alpha=0.5)
    torch.testing.assert_close(joined, torch.cat(expected))

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        expected = copies(x)
        for weight, gradient in zip(expected, y, strict=True):
            weight.grad = gradient
        optimizer = torch.optim.Adam(expected, lr=0.01, fused=True)
        means, variances = ([torch.zeros_like(weight) for weight in x] for _ in range(2))
        for step in range(1, 4):
            optimizer.step()
            many.adam_(x, y, means, variances, step, 0.01)
        torch.testing.assert_close(torch.cat(x), torch.cat(expected))


if __name__ == "__main__":
    main()
