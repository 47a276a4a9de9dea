"""Launches a CuPy RawKernel with a CSV table, and any number of CuPy and PyTorch arrays."""

import ctypes
import io
import subprocess
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from typing import Any

import cupy
import numpy
import torch

SOURCE = r"""
#include <cuvarargs/reader.cuh>
using table = cuda::std::mdspan<const double, cuda::std::dextents<int, 2>>;

extern "C" __global__ void blend(double* out, const __grid_constant__ cuvarargs::varargs<> args) {
  cuvarargs::varargs_reader reader{args};
  const table weights = reader.next<table>();
  int column = 0;
  for (const auto x : reader.rest<cuvarargs::strided<const float, 1>>()) {
    out[threadIdx.x] += weights(threadIdx.x, column++) * x(threadIdx.x);
  }
}
"""


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


class Kernel(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("function", c_void_p),
        ("kernel", c_void_p),
        ("signature", c_char_p),
    )


class Config(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_size_t),
        ("stream", c_void_p),
        ("attributes", c_void_p),
        ("attribute_count", c_size_t),
    )


class Arguments(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("parameters", Bytes),
        ("list", Bytes),
        ("resident", c_void_p),
        ("compiled", c_void_p),
    )


def installed(variable: str) -> str:
    command = ["pkg-config", f"--variable={variable}", "cuvarargs"]
    return subprocess.check_output(command, text=True).strip()


library = ctypes.CDLL(f"{installed('libdir')}/libcuvarargs.so.1")
library.cuvarargs_last_message.restype = c_char_p
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.cuvarargs_last_message().decode())


def serialize(handle: c_void_p, *arrays: Any) -> Bytes:
    """Arrays on the GPU travel as views, and those on the CPU are copied."""
    check(library.cuvarargs_list_create(byref(handle)))
    for array in arrays:
        capsule = array.__dlpack__()
        tensor = c_void_p(capsule_pointer(capsule, b"dltensor"))
        check(library.cuvarargs_push_dltensor(handle, None, tensor))
    result = Bytes()
    check(library.cuvarargs_list_bytes(handle, byref(result)))
    return result


def main() -> None:
    weights = numpy.loadtxt(io.StringIO("1,2,3\n0.5,0,1\n2,2,2\n0,0,4\n"), delimiter=",")
    numbers = numpy.arange(8, dtype=numpy.float32)
    arrays = cupy.asarray(numbers)[:4], cupy.asarray(numbers)[::2], torch.ones(4, device="cuda")
    out = cupy.zeros(4)

    blend = cupy.RawKernel(SOURCE, "blend", options=("-std=c++17", f"-I{installed('includedir')}"))
    kernel = Kernel(ctypes.sizeof(Kernel), blend.kernel.ptr, None, b"double*")
    config = Config(ctypes.sizeof(Config), (1, 1, 1), (4, 1, 1))
    handles = c_void_p(), c_void_p()
    arguments = Arguments(
        ctypes.sizeof(Arguments),
        serialize(handles[0], out),
        serialize(handles[1], weights, *arrays),
    )
    check(library.cuvarargs_launch(byref(kernel), byref(config), byref(arguments)))
    for handle in handles:
        library.cuvarargs_list_destroy(handle)
    check(library.cuvarargs_synchronize(None))

    columns = numpy.stack([numbers[:4], numbers[::2], numpy.ones(4)], axis=1)
    numpy.testing.assert_array_equal(out.get(), (weights * columns).sum(axis=1))


if __name__ == "__main__":
    main()
