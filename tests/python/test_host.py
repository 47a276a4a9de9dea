"""All that needs no GPU."""

import copy
import dataclasses
import os
import pickle
import random
import shutil
import subprocess
import sys
import threading
import types
from pathlib import Path

import cuvarargs as cv
import numpy as np
import pytest
import torch


@dataclasses.dataclass
class Model:
    start: float
    rates: list


class OnDevice:
    """An array at a made-up address, which nothing reads."""

    def __init__(self, shape=(6,), typestr="<f4", address=0x1000, read_only=False):
        self.facts = {"shape": shape, "typestr": typestr, "data": (address, read_only)}

    @property
    def __cuda_array_interface__(self):
        return self.facts


def test_importing_loads_no_framework_and_no_cuda():
    script = (
        "import cuvarargs, sys; cuvarargs.List(1, 'a', [2.5]);"
        "assert not {'torch', 'numpy', 'cupy', 'jax'} & set(sys.modules);"
        "maps = open('/proc/self/maps').read();"
        "assert 'libcuda' not in maps and 'nvrtc' not in maps"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (3, "int64_t"),
        (2.5, "double"),
        (True, "bool"),
        (1j, "complex<double>"),
        (np.float32(1), "float"),
        (np.uint8(1), "uint8_t"),
        ("text", '"text"'),
        (None, "void*"),
        ([1, 2.5], "span<const double>"),
        ([[1], [], [2, 3]], "jagged"),
        (np.zeros((2, 3), np.int32).T, "extents (3, 2)"),
        (Model(1.0, [2.0]), "start"),
        (
            np.zeros((), np.dtype([("x", "f4")], align=True, metadata={"name": "point"}))[()],
            "point",
        ),
    ],
)
def test_a_value_is_one_argument_and_survives_a_pickle(value, shown):
    made = cv.List(value)
    assert len(made) == 1
    assert shown in repr(made)
    assert bytes(pickle.loads(pickle.dumps(made))) == bytes(made)


def test_tuples_and_dicts_give_their_members():
    assert bytes(cv.List((1, (2.5,)), {"a": 1})) == bytes(cv.List(1, 2.5, a=1))


def test_a_number_takes_the_type_that_it_replaces_if_it_fits():
    made = cv.List(np.int32(1), rate=np.float16(1))
    before = copy.copy(made)
    made.set(0, -(2**31))
    made.set("rate", 0.5)
    for key, value, why in [
        (0, 2**31, "not fit"),
        (0, 1.0, "expected int"),
        ("rate", 1e5, "not fit"),
        ("no", 1, "no"),
    ]:
        with pytest.raises(cv.Error, match=why):
            made.set(key, value)
    assert bytes(made) == bytes(cv.List(np.int32(-(2**31)), rate=np.float16(0.5)))
    assert bytes(before) == bytes(cv.List(np.int32(1), rate=np.float16(1)))


def odd_values():
    endless = []
    endless.append(endless)
    named = {}
    named["self"] = named
    return [
        *(
            2**64,
            object(),
            b"bytes",
            {1: 2},
            "\ud800",
            endless,
            named,
            Model,
            {1},
            np.array(["a"]),
            np.array([None]),
        ),
        *(
            np.zeros(2, ">f4"),
            np.zeros(2, [("x", ">f4")]),
            np.ma.zeros(2),
            torch.ones(2),
            torch.ones(2).to_sparse(),
            torch.ones(2, device="meta"),
        ),
        *(
            OnDevice(shape=(-1,)),
            OnDevice(shape=(1,) * 99),
            OnDevice(shape="no"),
            OnDevice(address=1),
            OnDevice(address=0),
        ),
    ]


@pytest.mark.parametrize("index", range(len(odd_values())))
def test_a_refused_value_is_named_and_changes_nothing(index):
    made = cv.List(1)
    with pytest.raises(cv.Error, match="^argument 1: "):
        made.push(2, odd_values()[index])
    assert bytes(made) == bytes(cv.List(1))


def test_damaged_bytes_are_refused_or_whole():
    whole = bytes(cv.List(1, "text", [[1], [2]], model=Model(1.0, [2.0])))
    seeded, refused = random.Random(1), 0
    for _ in range(500):
        damaged = bytearray(whole)
        damaged[seeded.randrange(len(whole))] ^= 1 << seeded.randrange(8)
        try:
            assert bytes(cv.List.from_bytes(bytes(damaged))) == damaged
        except cv.Error:
            refused += 1
    assert refused > 100


def test_a_list_keeps_its_arrays_until_they_are_replaced_and_will_not_pickle_them():
    array = OnDevice()
    count = sys.getrefcount(array)
    made = cv.List(1, x=array)
    assert sys.getrefcount(array) == count + 1
    with pytest.raises(cv.Error, match="device arrays"):
        pickle.dumps(made)
    made.set("x", OnDevice())
    assert sys.getrefcount(array) == count


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (([torch.ones(6)], [OnDevice()], 1), '"x", item 0: this Tensor is in the CPU'),
        (([OnDevice()], [OnDevice(typestr="<f8")], 1), '"y", item 0: expected float, found double'),
        (([OnDevice(read_only=True)], [OnDevice()], 1), '"x", item 0: this array is read-only'),
        (([OnDevice()], [OnDevice((2, 3))], 1), r'"y", item 0: its shape is \(2, 3\).* is \(6\)'),
        (([OnDevice()], [], 1), '"y": it has 0 items'),
        (([OnDevice()], [None], 1), '"y", item 0: expected an array, found NoneType'),
        (([], [], 2**40), '"a": 1099511627776 does not fit a 32-bit integer'),
        (([], []), '"a" is missing'),
        (([], [], 1, 2), "argument 3 is one too many"),
    ],
)
def test_elementwise_names_what_it_refuses(arguments, why):
    with pytest.raises(cv.Error, match=why):
        cv.elementwise("float& x, const float& y, int a", "x += a * y")(*arguments)


@pytest.mark.parametrize("parameters", ["", "float a", "float& x) {} //", "flot& x", "float& x,"])
def test_parameters_are_types_and_names(parameters):
    with pytest.raises(cv.Error, match="parameter"):
        cv.elementwise(parameters, "")


def test_kernels_compile_while_other_threads_run():
    squares = cv.reduction(
        "const float& x, const int64_t* y, element_index i, float p",
        map="x * p + i",
        reduce="a + b",
        identity="0.0f",
    )
    compiling = threading.Thread(
        target=cv.compile(
            "#include <cuvarargs/reader_core.cuh>\n__global__ void k() {}"
            + f"// {random.random()}",
            "k",
        ).compile,
        args=(90,),
    )
    compiling.start()
    turns = 0
    while compiling.is_alive():
        compiling.join(0.005)
        turns += 1
    assert turns > 5
    squares.compile(90)
    with pytest.raises(cv.Error, match="nonsense") as raised:
        cv.compile("nonsense", "k").compile(90)
    assert raised.value.status == 51


def test_sequences_with_numpy_scalars_or_no_rows():
    assert bytes(cv.List([1.0, np.float64(2)])) == bytes(cv.List([1.0, 2.0]))
    made = cv.List(rows=[[1.0], []])
    made.set("rows", [[], [3]])
    assert bytes(made) == bytes(cv.List(rows=[[], [3.0]]))


def test_a_replaced_field_lets_its_array_go():
    old, other = OnDevice(address=0x7000), OnDevice(address=0x8000)
    count = sys.getrefcount(old)
    made = cv.List(Model(old, other))
    made.set("start", types.SimpleNamespace(__cuda_array_interface__=OnDevice().facts))
    assert (sys.getrefcount(old), sys.getrefcount(other)) == (count, count + 1)


def test_another_build_of_the_library_does_not_share_compiled_kernels(tmp_path):
    library = next(
        word for word in Path("/proc/self/maps").read_text().split() if "libcuvarargs" in word
    )
    script = "import cuvarargs; cuvarargs.compile('__global__ void k() {}', 'k').compile(80)"

    def entries_after(preloaded):
        changes = {"XDG_CACHE_HOME": str(tmp_path), "LD_PRELOAD": str(preloaded)}
        subprocess.run([sys.executable, "-c", script], env=os.environ | changes, check=True)
        return len(list(tmp_path.glob("cuvarargs/programs/*")))

    other = shutil.copy(library, tmp_path)
    assert [entries_after(each) for each in (library, library, other)] == [1, 1, 2]


def test_a_shared_value_may_not_race_with_the_arrays_or_the_results():
    inside, results = OnDevice((), address=0x1004), OnDevice((1,), address=0x9000)
    with pytest.raises(cv.Error, match='argument "s": item 0, column 0: that memory lies within'):
        cv.elementwise("float& x, float s", "x /= s")(OnDevice(), inside)
    scaled = cv.reduction("const float& x, float s", map="s * x", reduce="a + b", identity="0")
    with pytest.raises(cv.Error, match='argument "s": it lies within `out`'):
        scaled.each(OnDevice(), results, out=results)


def test_a_daemon_thread_may_be_within_a_call_at_exit():
    script = """import cuvarargs, threading, time
kernel = cuvarargs.compile("__global__ void k() {}", "k")
kernel.compile(90)
threading.Thread(target=lambda: [kernel.compile(90) for _ in range(10**9)], daemon=True).start()
time.sleep(0.1)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_reduction_refuses_a_narrow_float_result():
    total = cv.reduction("const float& x", map="x", reduce="a + b", identity="0")
    with pytest.raises(cv.Error, match="`out`: .*too narrow"):
        total(OnDevice(), out=OnDevice((), "<f2", address=0x9000))


def test_numpy_values_keep_their_bytes_however_many_dtypes_come():
    for _ in range(3):
        for index in range(20):
            dtype = np.dtype([("x", "i4")], align=True, metadata={"name": f"kind{index}"})
            assert f"kind{index} " in repr(cv.List(np.zeros((), dtype)[()])) + " "
    assert bytes(cv.List(np.arange(6.0)[::-2], np.float64(2))) == bytes(cv.List([5.0, 3, 1], 2.0))


def test_an_array_that_exports_a_copy_is_refused():
    class Copying:
        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, stream, max_version, copy):
            return np.ones(2).__dlpack__(max_version=max_version, copy=True)

    with pytest.raises(cv.Error, match="argument 0: its __dlpack__ gives a copy"):
        cv.List(Copying())


def test_a_compile_error_leads_with_the_users_mistake():
    with pytest.raises(cv.Error, match=r'^\w+ does not compile:\nidentity\(1\): error: .*"nought"'):
        cv.reduction("const float& x", map="x", reduce="a + b", identity="nought").compile(90)
