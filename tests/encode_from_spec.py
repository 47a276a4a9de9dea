"""An encoder written from docs/format.md alone. It must give the golden bytes."""

import struct
import sys
from pathlib import Path

IN_LIST, SHAPED = 1 << 63, 1 << 62
VIEW, JAGGED, TEXT, LIST, READ_ONLY, ROW_MAJOR, COLUMN_MAJOR = 1, 2, 3, 4, 8, 256, 512
POINTER, TO_CONST = 1 << 10, 1 << 11
WORD = (1 << 64) - 1


def mix(state, word):
    product = (state ^ word) * 0x9E3779B97F4A7C15 & WORD
    return product ^ product >> 32


def scalar(code, bits, lanes=1):
    return bits // 8 * lanes << 16 | code << 32 | bits << 40 | lanes << 48


def struct_type(name, size, alignment):
    state = 0xCBF29CE484222325
    for byte in name:
        state = (state ^ byte) * 0x100000001B3 & WORD
    return 1 << 63 | (mix(mix(state, size), alignment) << 32 & WORD) | size << 16


def padded(data, multiple):
    return data + bytes(-len(data) % multiple)


def lane(value):
    return min(len(value) & -len(value), 16)


class Encoder:
    def __init__(self):
        self.front, self.arguments, self.names = bytes(64), [], []

    def payload(self, data, alignment):
        self.front = padded(self.front, alignment) + data
        return len(self.front) - len(data)

    def value(self, kind, data):
        self.arguments.append((kind, data))

    def reference(self, kind, data, length):
        self.value(kind, struct.pack("<QQ", data, length))

    def name(self, name):
        self.names.append((name, len(self.arguments) - 1))

    def repetition(self):
        kinds = [kind for kind, _ in self.arguments]
        return min(
            (entries, period)
            for period in range(1, 33)
            for entries in range(period, len(kinds) + 1)
            if kinds[entries:] == kinds[entries - period : len(kinds) - period]
        )

    def rough_period(self, kinds):
        def misses(period):
            indices = range(max(period, len(kinds) - 256), len(kinds))
            return sum(kinds[index] != kinds[index - period] for index in indices)

        best = 1
        for period in range(2, min(32, len(kinds) // 4) + 1):
            if 8 * misses(period) + 16 < 7 * misses(best):
                best = period
        return best

    def tables(self):
        """The type that an entry would give each argument, entry_count, period, and the runs."""
        kinds, exact = [kind for kind, _ in self.arguments], self.repetition()
        if exact[0] <= 8:
            return kinds, *exact, []
        step, count = self.rough_period(kinds), len(kinds)

        def runs_of(types):
            last = {(kind, index % step): index for index, kind in enumerate(types)}
            runs = [(kind, index, step) for (kind, _), index in last.items()]
            return sorted(runs, key=lambda run: -run[1])

        def usual(index):
            last = range(index, count, step)[-1]
            second, third = last - step, last - 2 * step
            return second if kinds[second] == kinds[third] else last

        breaks = [index for index in reversed(range(count)) if kinds[index] != kinds[usual(index)]]
        sizes = [len(value) for _, value in self.arguments]
        heads = [index + 1 for index in breaks] + [0]
        choices = [
            (head + odd, odd)
            for odd, head in enumerate(heads[:9])
            if head + step <= count and all(sizes[i] == sizes[usual(i)] for i in breaks[:odd])
        ]
        odd = min(choices, default=(0, 0))[1]
        even = kinds[: heads[odd]] + [kinds[usual(index)] for index in range(heads[odd], count)]
        runs = [(kinds[index], index, 0) for index in breaks[:odd]] + runs_of(even)
        if odd and len(runs) <= 128 and heads[odd] + step + len(runs) < exact[0]:
            return even, heads[odd] + step, step, runs
        runs = runs_of(kinds)
        return kinds, *exact, runs if len(runs) <= min(128, exact[0] // 2) else []

    def name_table(self, start, offsets):
        slots = 1 << (2 * len(self.names) - 1).bit_length() if self.names else 0
        table, characters = [None] * slots, b""
        for name, index in self.names:
            state, words = len(name), [w for (w,) in struct.iter_unpack("<Q", padded(name, 8))]
            for word in [*words, 0]:
                state = mix(state, word)
            while table[state % slots]:
                state += 1
            fields = words[0], len(name), offsets.get(index, 0), self.arguments[index][0], index
            place = start + 32 * slots + len(characters)
            table[state % slots] = struct.pack("<QIIQII", *fields, place)
            characters += padded(name, 8)
        return slots, padded(b"".join(slot or bytes(32) for slot in table) + characters, 16)

    def group_summary(self, kinds, period, odd):
        def const_bit(kind):
            return kind & (READ_ONLY if kind & 7 else TO_CONST)

        def hashed(kind):
            return kind & ~const_bit(kind) & ~(COLUMN_MAJOR if kind & ROW_MAJOR else 0)

        state, constant = 2, 0
        for member, kind in enumerate(kinds[-period:]):
            state = mix(state, hashed(kind))
            constant |= bool(const_bit(kind)) << member
        for kind, index in odd:
            state = state if hashed(kind) == hashed(kinds[index]) else 0
            constant |= bool(const_bit(kind)) << (index - len(kinds)) % period
        return state, constant

    def finish(self):
        kinds, entry_count, period, runs = self.tables()
        odd = [(kind, index) for kind, index, step in runs if step == 0]
        front = padded(self.front, 16)
        names_offset = len(front) + 16 * (entry_count + len(runs))
        start = names_offset + len(self.name_table(names_offset, {})[1])
        values, offsets, lane_ends = b"", {}, []
        for width in (16, 8, 4, 2, 1):
            if width == 4:
                values += bytes(sum(len(v) for _, v in self.arguments if lane(v) == 4) % 8)
            for index, (_, value) in enumerate(self.arguments):
                if lane(value) == width:
                    offsets[index] = start + len(values)
                    values += value
            lane_ends.append(start + len(values))
        repeated = [value for _, value in self.arguments[entry_count - period : entry_count]]
        entries = b""
        for index, (_, value) in enumerate(self.arguments[:entry_count]):
            stride = sum(len(other) for other in repeated if lane(other) == lane(value))
            entries += struct.pack(
                "<QII", kinds[index], offsets[index], stride if index >= entry_count - period else 0
            )
        entries += b"".join(struct.pack("<QII", *run) for run in runs)
        slots, names = self.name_table(names_offset, offsets)
        counts = len(self.arguments), lane_ends[-1], len(front), entry_count, period, len(odd)
        summary = *self.group_summary(kinds, period, odd), *lane_ends
        header = struct.pack("<2sH4IBxBx2IQ6I", b"CV", 2, *counts, names_offset, slots, *summary)
        return header + front[64:] + entries + names + values


def golden():
    int32, float32, dense = scalar(0, 32), scalar(2, 32), ROW_MAJOR | COLUMN_MAJOR
    inner, out = Encoder(), Encoder()
    for number in (10, 11):
        inner.value(int32, struct.pack("<i", number))
    out.value(scalar(6, 8), b"\1")
    out.value(scalar(2, 64), struct.pack("<d", 0.5))
    out.name(b"beta")
    out.value(scalar(2, 16), struct.pack("<e", 1.5))
    out.value(scalar(1, 8, 3), b"\1\2\3")
    out.value(struct_type(b"golden::point", 8, 4), struct.pack("<2f", 1, 2))
    out.value(float32 | POINTER | TO_CONST, struct.pack("<Q", 0x7000))
    out.reference(TEXT, out.payload(b"text\0", 1), 4 | IN_LIST)
    out.name(b"a_longer_name")
    array = out.payload(struct.pack("<3i", 7, 8, 9), 16)
    out.reference(int32 | VIEW | READ_ONLY | 1 << 4 | dense, array, 3 | IN_LIST)
    shape = out.payload(struct.pack("<4q", 2, 3, 6, 2), 8)
    matrix = out.payload(struct.pack("<6h", 1, 2, 3, 4, 5, 6), 16)
    kind = scalar(0, 16) | VIEW | READ_ONLY | 2 << 4 | ROW_MAJOR
    out.reference(kind, matrix, shape | SHAPED | IN_LIST)
    out.reference(float32 | VIEW | 1 << 4 | dense, 0x7000, 4294967297)
    shape = out.payload(struct.pack("<4q", 4, 5, 512, 4), 8)
    out.reference(float32 | VIEW | 2 << 4, 0x7000, shape | SHAPED)
    first = len(padded(out.front, 16)) + 48
    rows = first, 2 | IN_LIST, first + 8, IN_LIST, first + 8, 1 | IN_LIST
    table = out.payload(struct.pack("<6Q3i", *rows, 1, 2, 3), 16)
    out.reference(int32 | JAGGED | READ_ONLY | ROW_MAJOR, table, 3 | IN_LIST)
    out.reference(float32 | JAGGED, out.payload(struct.pack("<2Q", 0x7000, 2), 16), 1 | IN_LIST)
    out.reference(LIST, out.payload(inner.finish(), 16), len(inner.finish()) | IN_LIST)
    for term in range(3):
        out.value(float32, struct.pack("<f", term))
        out.value(float32 | POINTER, struct.pack("<Q", 0x7000 + 4 * term))
    return out.finish()


def irregular():
    half, device = (scalar(2, 32), struct.pack("<f", 0.5)), struct.pack("<Q", 0x7000)
    pointer = scalar(2, 32) | POINTER
    one_const, one_int, mixed, out = Encoder(), Encoder(), Encoder(), Encoder()
    one_const.value(scalar(2, 64), struct.pack("<d", 1))
    for index in range(40):
        number = scalar(0, 32), struct.pack("<i", index)
        one_const.value(pointer | (TO_CONST if index == 30 else 0), device)
        one_int.value(pointer, device)
        one_int.value(*number if index in (20, 39) else half)
        mixed.value(*number if index * index // 7 % 3 == 0 else half)
        mixed.value(pointer, device)
    for inner in (one_const.finish(), one_int.finish(), mixed.finish()):
        out.reference(LIST, out.payload(inner, 16), len(inner) | IN_LIST)
    return out.finish()


if __name__ == "__main__":
    assert golden() == Path(sys.argv[1], "v2_every_kind.bin").read_bytes()
    assert irregular() == Path(sys.argv[1], "v2_irregular.bin").read_bytes()
