"""Elementwise operations and reductions: their source, for the library's own kernels."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import TypeVar

from . import _core

Own = TypeVar("Own", bound="Functor")
APPLY_ON_COPIES, REDUCE, REDUCE_EACH = 1, 2, 3
INTEGERS = "".join(
    f"using cuda::std::{sign}int{bits}_t;" for sign in ("", "u") for bits in (8, 16, 32, 64)
)


def refusal(why: str) -> _core.Error:
    error = _core.Error(why)
    error.status = 1
    return error


def as_tuple(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(map(os.fspath, texts))


class Parameter:
    """`T& x` is a list of arrays, `T* x` one in which some may be None, and `T x` a value."""

    def __init__(self, text: str, may_write: bool) -> None:
        import re

        parts = re.fullmatch(r"\s*(\w[\w\s:<>]*?)(?:\s*([&*])\s*|\s+)([A-Za-z_]\w*)\s*", text)
        if parts is None:
            raise refusal(f"`parameters` has {text!r}: write a type and a name, as `float& x`")
        words = parts[1].split()
        self.type = " ".join(word for word in words if word != "const")
        self.const = "const " if "const" in words else ""
        self.sign, self.name = parts[2] or "", parts[3]
        self.is_index = self.type == "element_index"
        if self.sign and not self.const and not may_write:
            raise refusal(f'parameter "{self.name}": a reduction only reads, so make it const')

    def column(self, is_mixed: bool) -> str:
        array = f"{self.const}{self.type}*"
        if is_mixed and self.type == "float":
            array = "mixed<{0}float, {0}__half, {0}__nv_bfloat16>".format(self.const)  # noqa: UP032
        return f"optional_column<{array}>" if self.sign == "*" else array


class Source:
    """Writes the functor for each way of giving the arguments, as `given_as` has them."""

    def __init__(
        self, parameters: str, may_write: bool, body: str, members: str, preamble: str
    ) -> None:
        self.parameters = [Parameter(each, may_write) for each in parameters.split(",")]
        self.body, self.members, self.preamble = body, members, preamble
        if not any(each.sign == "&" for each in self.parameters):
            raise refusal("`parameters` needs a list of arrays, such as `float& x`")

    def __call__(self, kinds: str, is_mixed: bool) -> tuple[str, str]:
        columns, taken, state, loads = [], [], [], []
        remaining = iter(kinds)
        for each in self.parameters:
            kind = "i" if each.is_index else next(remaining)
            value, pointer = f"{each.type} {each.name}", f"const {each.type}* {each.name}_at_"
            if kind in "dD":
                loads.append(f"const {value} = *{each.name}_at_;")
            if kind in "nd":
                state.append(f"{value if kind == 'n' else pointer};")
                continue
            column, declaration = {
                "a": (each.column(is_mixed), f"{each.const}{each.type}{each.sign} {each.name}"),
                "N": (each.type, f"const {value}"),
                "D": (f"per_item<const {each.type}*>", pointer),
                "i": ("element_index", f"const size_t {each.name}"),
            }[kind]
            columns.append(column)
            taken.append(declaration)
        return ", ".join(columns), (
            f"{INTEGERS}\n{self.preamble}\nstruct cuvarargs_functor_ {{ {' '.join(state)}\n"
            f"__device__ auto operator()({', '.join(taken)}) const {{ {' '.join(loads)}\n"
            f'#line 1 "body"\n{self.body}\n;}}\n{self.members}}};\n'
        )


class Functor:
    def __init__(
        self,
        source: Source,
        options: Sequence[str],
        folders: Sequence[str],
        headers: Mapping[str, str] | None,
    ) -> None:
        described = tuple(
            (each.name, each.type, each.sign != "", not each.const, each.sign == "*")
            for each in source.parameters
            if not each.is_index
        )
        self._functor = _core.Functor(
            described, source, (as_tuple(options), as_tuple(folders), dict(headers or {}))
        )
        self._bound: _core.BoundArrays | None = None

    def bind(self: Own, *arrays: object) -> Own:
        """The same for these lists, whose table stays on the device. It takes only the values."""
        bound = copy.copy(self)
        bound._bound = _core.BoundArrays(
            tuple(tuple(each) if isinstance(each, list) else each for each in arrays)
        )
        return bound


class Elementwise(Functor):
    """Runs `body` on each element of lists of arrays, in one launch.

    In `parameters`, `T& x` is a list of arrays, `T* x` one in which any may be None, `T a` a value,
    and `element_index i` the element's row-major index. `preamble` comes before the kernel.
    """

    def __init__(
        self,
        parameters: str,
        body: str,
        *,
        preamble: str = "",
        options: Sequence[str] = (),
        folders: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(Source(parameters, True, body, "", preamble), options, folders, headers)

    def __call__(self, *arguments: object, stream: object = None) -> None:
        """A value is a number or a device array of one element; or one of those for each item."""
        self._functor.run(arguments, self._bound, APPLY_ON_COPIES, None, stream)

    def compile(self, architecture: int) -> None:
        """Compiles for a GPU that need not be here: 90 for sm_90."""
        self._functor.compile(architecture, "")


class Reduction(Functor):
    """Combines `map` of each element by `reduce`, an expression of `a` and `b`, from `identity`.

    It works in the type of `out`, and gives the same bits on every run. `parameters` are as
    Elementwise has them, but const.
    """

    def __init__(
        self,
        parameters: str,
        *,
        map: str,
        reduce: str,
        identity: str,
        preamble: str = "",
        options: Sequence[str] = (),
        folders: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        # The braces refuse an `out` of integers for an identity that is none.
        members = (
            "template <typename T_> __device__ T_ combine(T_ a, T_ b) const { return void(T_{\n"
            f'#line 1 "identity"\n{identity}\n}}), (\n#line 1 "reduce"\n{reduce}\n); }}\n'
            f'__device__ auto initial() const {{ return\n#line 1 "identity"\n{identity}\n; }}'
        )
        super().__init__(
            Source(parameters, False, f"return {map}", members, preamble), options, folders, headers
        )

    def __call__(self, *arguments: object, out: object, stream: object = None) -> None:
        """Writes one result for all the items to `out`, a device array of one element."""
        self._functor.run(arguments, self._bound, REDUCE, out, stream)

    def each(self, *arguments: object, out: object, stream: object = None) -> None:
        """Writes one result for each item to `out`."""
        self._functor.run(arguments, self._bound, REDUCE_EACH, out, stream)

    def compile(self, architecture: int, result_type: str = "float") -> None:
        """Compiles for a GPU that need not be here: 90 for sm_90."""
        self._functor.compile(architecture, result_type)
