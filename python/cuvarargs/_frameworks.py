"""What the module asks about other packages' objects. It imports none that is not loaded yet."""

import dataclasses
import functools
import gc
import sys
import weakref
from typing import Any

from ._functors import refusal

NONE, EXCHANGE, CUPY, DLPACK, DEVICE_INTERFACE, NUMPY = range(6)

C_TYPES = {
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "bool": "bool",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "cuda::std::complex<float>",
    "complex128": "cuda::std::complex<double>",
}


def derives_from(kind: type, module: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def classify(kind: type) -> tuple[int, bool, bool, object]:
    """Its protocol, whether it is read-only, whether it is PyTorch's, and CuPy's stream getter."""
    is_torch = derives_from(kind, "torch", "Tensor")
    if hasattr(kind, "__dlpack_c_exchange_api__"):
        return EXCHANGE, kind.__module__.startswith("jax"), is_torch, None
    if is_torch:
        raise refusal("tensors need PyTorch 2.10 or later")
    if derives_from(kind, "cupy", "ndarray"):
        return CUPY, False, False, sys.modules["cupy"].cuda.get_current_stream
    if derives_from(kind, "numpy.ma", "MaskedArray"):
        raise refusal("a list cannot hold a masked array")
    if derives_from(kind, "numpy", "ndarray") or derives_from(kind, "numpy", "generic"):
        return NONE if issubclass(kind, str) else NUMPY, True, False, None
    if hasattr(kind, "__dlpack__"):
        return DLPACK, kind.__module__.startswith("jax"), False, None
    return (
        DEVICE_INTERFACE if hasattr(kind, "__cuda_array_interface__") else NONE,
        False,
        False,
        None,
    )


def torch_library() -> str:
    """A file through which its C++ functions are found."""
    import ctypes

    torch = sys.modules["torch"]
    tensor = torch.empty(0, device="cpu")
    word_at = ctypes.c_void_p.from_address
    if (
        word_at(id(tensor) + object.__basicsize__).value != tensor._cdata
        or word_at(tensor._cdata + 16).value != tensor.untyped_storage()._cdata
    ):
        raise refusal(f"cuvarargs does not know the tensors of PyTorch {torch.__version__}")
    return str(torch._C.__file__)


def describe_dtype(dtype: Any) -> tuple[str | None, int, int, bool]:
    """Its name in C++ if it has one, its size and alignment, and whether it is a struct."""
    if not dtype.isnative:
        raise refusal(f"NumPy's dtype {dtype} is not in the GPU's byte order")
    if dtype.names is not None and not dtype.hasobject and 0 < dtype.itemsize < 1 << 16:
        return (dtype.metadata or {}).get("name"), dtype.itemsize, dtype.alignment, True
    if dtype.name not in C_TYPES:
        raise refusal(f"a list cannot hold NumPy's dtype {dtype}")
    return C_TYPES[dtype.name], dtype.itemsize, 1, False


def streams_served(pool: Any) -> dict[int, object]:
    """A CuPy pool's own table of them, if that has the default one. `pool` is a weakref."""
    held = gc.get_referents(pool()) if isinstance(pool, weakref.ref) else []
    return next((each for each in held if isinstance(each, dict) and 0 in each), {})


def read_interface(array: Any) -> tuple[object, ...]:
    """Its dtype, address, shape, strides, whether it is read-only, and its stream."""
    import numpy

    facts = array.__cuda_array_interface__
    if facts.get("mask") is not None:
        raise refusal("a list cannot hold a masked array")
    address, is_read_only = facts["data"]
    dtype, stream = numpy.dtype(facts["typestr"]), facts.get("stream") or 0
    return dtype, address, facts["shape"], facts.get("strides"), bool(is_read_only), stream


def export(array: Any) -> object:
    """A DLPack capsule, which is ready on the legacy default stream."""
    stream = None if array.__dlpack_device__()[0] == 1 else 1
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:
        return array.__dlpack__(stream=stream)


def gather_scalars(items: tuple[Any, ...], is_declared: bool) -> object:
    """Numbers among which are NumPy's, as an array, or as Python's own; else None."""
    numpy = sys.modules.get("numpy")
    if not numpy or not all(
        isinstance(each, (int, float, complex, numpy.number)) for each in items
    ):
        return None
    gathered = numpy.array(items)
    return gathered.tolist() if is_declared and gathered.dtype.char not in "OgG" else gathered


@functools.lru_cache
def field_names(kind: type) -> list[str] | None:
    is_record = dataclasses.is_dataclass(kind)
    return [field.name for field in dataclasses.fields(kind)] if is_record else None


def fields_of(value: object) -> dict[str, object] | None:
    kind: type = type(value)
    names = field_names(kind)
    return None if names is None else {name: getattr(value, name) for name in names}


def stream_handle(stream: Any) -> int:
    """A bare number is refused, since CUDA would crash on a wrong one."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if derives_from(type(stream), "torch.cuda", "Stream"):
        return int(stream.cuda_stream)
    if derives_from(type(stream), "cupy.cuda.stream", "_BaseStream"):
        return int(stream.ptr)
    raise refusal(f"`stream` is a framework's stream, and this is {type(stream).__name__}")


def ambient_stream(device: int) -> int:
    """For a call with no array: PyTorch's current stream, or else CuPy's."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    # torch.cuda.current_stream() takes as long as a launch.
    stream = torch and torch.cuda.is_initialized() and torch._C._cuda_getCurrentRawStream(device)
    return int(stream or (cupy.cuda.get_current_stream().ptr if cupy else 0))


def require_raw_kernel(kernel: object) -> None:
    if not derives_from(type(kernel), "cupy", "RawKernel"):
        raise refusal(f"`raw_kernel` is a cupy.RawKernel, and this is {type(kernel).__name__}")
