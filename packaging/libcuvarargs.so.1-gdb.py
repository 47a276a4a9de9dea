"""Prints a cuvarargs::list in gdb and cuda-gdb. It only reads memory, so it serves core files."""

import json
import math
import struct
from collections.abc import Callable, Iterator
from typing import Any

import gdb

SHOWN = 8
VALUE, VIEW, ROWS, TEXT, NESTED = range(5)
# By DLPack's code and bits: the name, and the letter for `struct`.
NUMBERS = {
    **{(0, 8 << n): (f"int{8 << n}_t", letter) for n, letter in enumerate("bhiq")},
    **{(1, 8 << n): (f"uint{8 << n}_t", letter) for n, letter in enumerate("BHIQ")},
    (0, 32): ("int", "i"),
    (1, 32): ("unsigned", "I"),
    (2, 16): ("__half", "e"),
    (2, 32): ("float", "f"),
    (2, 64): ("double", "d"),
    (5, 64): ("complex<float>", "ff"),
    (5, 128): ("complex<double>", "dd"),
    (6, 8): ("bool", "?"),
}


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def start_of(buffer: Any) -> int:
    return int(buffer["begin_"])


def size_of(buffer: Any) -> int:
    return int(buffer["end_"]) - start_of(buffer)


def first_few(count: int, item: Callable[[int], str]) -> str:
    more = [f"... {count} in all"] if count > SHOWN else []
    return f"[{', '.join([item(index) for index in range(min(count, SHOWN))] + more)}]"


class Element:
    """The upper bits of a type, as docs/format.md gives them."""

    def __init__(self, bits: int) -> None:
        self.pointers = bits >> 10 & 63
        self.own_size = bits >> 16 & 0xFFFF
        self.size = 8 if self.pointers else self.own_size
        self.is_struct = bool(bits >> 63)
        self.lanes = bits >> 48
        self.number = None if self.is_struct else NUMBERS.get((bits >> 32 & 255, bits >> 40 & 255))

    def name(self) -> str:
        name = (
            f"{'struct of ' if self.is_struct else ''}{self.own_size} bytes"
            if self.own_size
            else "void"
        )
        if self.number:
            name = self.number[0] + (f" x {self.lanes}" if self.lanes > 1 else "")
        for pair in (self.pointers >> shift & 3 for shift in (4, 2, 0)):
            if pair == 3:
                name = f"{name} const" if name.endswith("*") else f"const {name}"
            name += "*" if pair else ""
        return name

    def value(self, address: int) -> str:
        data = read(address, self.size)
        if self.pointers:
            return hex(int.from_bytes(data, "little"))
        if not self.number:
            return data[: 4 * SHOWN].hex()
        parts = struct.unpack("<" + self.number[1] * self.lanes, data)
        return str(parts if len(parts) > 1 else parts[0]).lower()


class ListPrinter:
    """Reads what the pushes left: the types, the lanes of values, and the payload."""

    def __init__(self, value: Any) -> None:
        self.parts = value["serializer_"]
        self.payload = start_of(self.parts["front"])
        self.count = size_of(self.parts["types"]) // 8

    def to_string(self) -> str:
        return f"cuvarargs::list of {self.count}"

    def children(self) -> Iterator[tuple[str, str]]:
        names = self.names()
        lanes = [start_of(self.parts["lanes"][lane]) for lane in range(5)]
        for index in range(self.count):
            (bits,) = struct.unpack("<Q", read(start_of(self.parts["types"]) + 8 * index, 8))
            size = Element(bits).size if bits & 7 == VALUE else 16
            lane = next(lane for lane in range(5) if size % (16 >> lane) == 0)
            kind, value = self.describe(bits, lanes[lane])
            lanes[lane] += size
            yield f"[{index}] {names.get(index, '')}{kind}", value

    def names(self) -> dict[int, str]:
        table = self.parts["names"]
        records = struct.iter_unpack(
            "<4I", read(start_of(table["names_"]), size_of(table["names_"]))
        )
        characters = start_of(table["characters_"])
        return {index: self.quoted(characters + at, size) + " " for index, at, size, _ in records}

    @staticmethod
    def quoted(address: int, size: int) -> str:
        return json.dumps(read(address, min(size, 255)).decode(errors="replace"))

    def describe(self, bits: int, address: int) -> tuple[str, str]:
        element, form = Element(bits), bits & 7
        if form == VALUE:
            return element.name(), element.value(address)
        if form == VIEW:
            kind, value = "view", self.view(element, address, bits >> 4 & 15)
        else:
            data, length = struct.unpack("<QQ", read(address, 16))
            first, length = self.payload + data, length % 2**54
            if form == TEXT:
                return "text", self.quoted(first, length)
            if form == NESTED and element.is_struct:
                return "record", f"{length} bytes"
            if form == NESTED:
                return "nested list", f"{int.from_bytes(read(first + 4, 4), 'little')} arguments"
            kind, value = (
                "rows",
                first_few(length, lambda row: self.view(element, first + 16 * row, 1)),
            )
        return f"{kind} of {'const ' if bits & 8 else ''}{element.name()}", value

    def view(self, element: Element, address: int, rank: int) -> str:
        data, flags = struct.unpack("<QQ", read(address, 16))
        count = flags % 2**54
        shape = str(count)
        if flags >> 62 & 1:
            sizes = struct.unpack(f"<{2 * rank}q", read(self.payload + count, 16 * rank))
            shape, count = (
                f"extents {sizes[:rank]}, byte strides {sizes[rank:]}",
                math.prod(sizes[:rank]),
            )
        if not flags >> 63:
            return f"{shape} at {data:#x}"
        items = first_few(count, lambda at: element.value(self.payload + data + at * element.size))
        return items if rank == 1 else f"{shape} {items}"


def printer_for(value: Any) -> "ListPrinter | None":
    return ListPrinter(value) if value.type.strip_typedefs().tag == "cuvarargs::list" else None


gdb.pretty_printers.append(printer_for)
