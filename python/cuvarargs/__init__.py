"""Checked variadic CUDA launches, and one launch over a list of tensors."""

import os
from collections.abc import Mapping, Sequence

from . import _core
from ._core import Error, Kernel, List, LiveList, Resident, synchronize, upload
from ._functors import Elementwise, Reduction, as_tuple

__all__ = [
    "Elementwise",
    "Error",
    "Kernel",
    "List",
    "LiveList",
    "Reduction",
    "Resident",
    "compile",
    "elementwise",
    "get_include",
    "get_library",
    "reduction",
    "synchronize",
    "upload",
]

elementwise = Elementwise
reduction = Reduction


def compile(
    source: str,
    name: str,
    *,
    options: Sequence[str] = (),
    folders: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    max_layouts: int = 8,
) -> Kernel:
    """The kernel `name` of `source`, which is compiled at its first launch of each layout.

    `options` are NVRTC's. It includes from `folders`, and from `headers`, a source for each name.
    """
    return _core.program(
        source, name, as_tuple(options), as_tuple(folders), dict(headers or {}), max_layouts
    )


def get_include() -> str:
    """The folder of the C, C++ and device headers, for an extension."""
    return os.path.join(os.path.dirname(__file__), "include")


def get_library() -> str:
    """The path of the library that such an extension links."""
    return os.path.join(os.path.dirname(__file__), "libcuvarargs.so.1")
