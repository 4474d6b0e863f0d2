"""A short cut through one kind of program: load, subtract an origin, update, widen.

That is a straight-line fit taking a sample. If the sample is made of counts, the subtraction can
be done on integers, and several calls saved. The sums come out the same, bit for bit; for
anything else the short cut changes nothing that lasts, and the whole program runs.
"""

from array import array

import micropython
from micropython import const

from calfit.kernel.viper import matrix, ports

if False:
    from typing import Any

_SHAPE = ["load", "load", "skip", "subtract", "update", "widen", "halt"]

# A plan is an array of byte offsets and counts.
_SEEDED = const(0)  # the cell that is nonzero once there is an origin
_INPUTS = const(1)
_OUTPUTS = const(2)
_SAMPLE = const(3)
_SUMS = const(4)
_FACTORS = const(5)
_LOW = const(6)
_HIGH = const(7)
_ORIGINS = const(8)
_OUTSIDE = const(9)  # `gather` sets this if the ranges may have to be widened

_GO_ON_WORD = const(1)  # with the whole program
_FINISHED_WORD = const(0)
_PLACE = const(12)  # a word of a job

# Words of the tools, which start as those for `ports.load` do.
_ARRAY_TYPE = const(8)
_FLOAT_TYPE = const(14)
_WORKER = const(26)
_TRANSFER = const(28)
_ACCUMULATE = const(30)
_WIDEN = const(32)
_PLAN = const(34)

_FLOAT32 = const(102)  # the typecode "f"
_SIGNED = const(16)
_OBJECTS = const(64)
_PAIR = const(64 | 256)  # as a kind: two lone counts
_HALVES = const(1023 + 24)  # the exponent at which a 26-bit mantissa counts halves
_LEADING_ZEROS = const(0b01_01_10_11)  # of a 26-bit value, two bits for each value of its top three


def plan(cells: "array[float]", code: "array[int]", names: "Any") -> "array[int] | None":
    """Where the short cut finds things, or None if the program is of another kind."""
    skipped = code[18] // 2 if len(code) > 24 else 0  # words that only the first sample runs
    if len(code) - skipped != 8 * len(_SHAPE):
        return None
    steps = [code[at : at + 8] for at in range(0, len(code), 8) if not 24 <= at < 24 + skipped]
    if [names[step[0]] for step in steps] != _SHAPE:
        return None
    x, y, skip, subtract, update, widen, halt = steps
    count, sample, row = x[1] + y[1], x[2], update[4]
    found = (x[4], y[2], y[4], update[1], widen[1], widen[4], halt[2], cells[row // 8])
    if found != (0, sample + 8 * x[1], 8, count + 1, count, sample, 0, 1):
        return None
    if list(subtract[1:]) != [count, row + 8, 8, sample, 8, subtract[6], 8]:
        return None
    places = update[2], update[6], widen[2], widen[6], subtract[6]
    return array("H", (skip[4], x[1], y[1], sample) + places + (0,))


@micropython.viper
def execute(tools, job, memory, x, y, instruction):
    """The handler of an instruction that goes before the program's own."""
    tool = ptr32(tools if 1 else 0)
    status = _GO_ON_WORD if 1 else job
    size = 4  # of a pointer
    if size << 16 << 16:
        size = 8
    word = int(y if 1 else 0)
    if not word & 3:  # references that are plainly floats would waste the attempt
        p = ptr32(word)
        if not p[0] ^ tool[_FLOAT_TYPE]:
            return status
        if not p[0] ^ tool[_ARRAY_TYPE] and not ptr8(word + size)[0] ^ _FLOAT32:
            return status
    cells = int(memory if 1 else 0)
    p = ptr32(size * 3 + (tool[_PLAN + 1] << 16 << 16 | tool[_PLAN]))
    at = ptr16(p[1] << 16 << 16 | p[0])
    if not ptr32(at[_SEEDED] + cells)[1]:
        return status

    index = _OUTSIDE
    at[index] = 0
    count = at[_INPUTS] + at[_OUTPUTS]
    sample = at[_SAMPLE] + cells if 1 else job
    if int(x if 1 else 0) & word & ptr32(job if 1 else 0)[_PLACE] & 1 and not count ^ 2:
        worker = tool[_WORKER + 1] << 16 << 16 | tool[_WORKER] if 1 else job
        result = worker(tools, y, sample, x, _PAIR if 1 else job)
    else:
        worker = tool[_TRANSFER + 1] << 16 << 16 | tool[_TRANSFER] if 1 else job
        code = ptr16(int(instruction if 1 else 0) + 32)
        result = worker(tools, job, sample, x, y, int(code) - 16 if 1 else job)
        if not int(result if 1 else 0) >> 1:
            result = worker(tools, job, code[2] + cells if 1 else job, x, y, code if 1 else job)
    if int(result if 1 else 0) >> 1:
        return status

    if at[_OUTSIDE]:
        worker = tool[_WIDEN + 1] << 16 << 16 | tool[_WIDEN] if 1 else job
        low = at[_LOW] + cells if 1 else job
        worker(0, count << 1 | 1 if 1 else job, low, sample, at[_HIGH] + cells if 1 else job, 0)
    p = ptr32(at[_FACTORS] + cells)
    index = 0
    p[index] = 0x1000 << 16  # the row starts with 1
    p[index + 1] = 1023
    worker = tool[_ACCUMULATE + 1] << 16 << 16 | tool[_ACCUMULATE] if 1 else job
    sums = at[_SUMS] + cells if 1 else job
    worker(0, 0, sums, p if 1 else job, (count + 1 << 3) + int(p) if 1 else job, 0, 0)
    status = _FINISHED_WORD if 1 else job
    return status


@micropython.viper
def gather(tools, count, target, items, kinds) -> int:
    """Like `ports.load` for counts, but it also makes the factors for `matrix.accumulate`.
    A pair of lone counts is given as they are: in place of the items, and of their count.
    """
    out = ptr32(target if 1 else 0)
    address = int(items if 1 else 0)
    kind = int(kinds if 1 else 0)
    left = 2 if kind == _PAIR else int(count if 1 else 0)
    lo = 0
    hi = 1
    p = ptr32(tools if 1 else 0)
    p = ptr32((p[_PLAN + 1] << 16 << 16 | p[_PLAN]) + (24 if hi << 16 << 16 else 12))
    at = ptr16(p[1] << 16 << 16 | p[0])
    cell = int(out) - at[_SAMPLE]  # the memory's address, plus 8 for each column before this
    bits25 = (hi << 25) - 1
    outside = 0
    while True:
        # Work in halves, since the middle of a declared range may be one.
        p = ptr32(address)
        if kind & _OBJECTS:
            if kind & 12:
                value = (p[1] << 16 << 16 | p[0]) - 1
            else:
                value = address - 1
                address = int(count if 1 else 0)
            if value & 1:
                return 1
        elif kind & 40:  # floats, or 64 bits
            return 1
        else:
            value = ptr8(p)[0] if kind & 1 else ptr16(p)[0] if kind & 2 else p[0]
            if kind & _SIGNED:
                word = hi << ((kind & 7) << 3) - 1
                value = (value ^ word) - word
            elif value >> 30:
                return 1
            if (value ^ value >> 31) >> 30:
                return 1
            value <<= 1
        p = ptr32(at[_ORIGINS] + cell)
        word = p[1]
        origin = 0
        if word:
            shift = _HALVES - (word >> 20 & 0x7FF)
            word = (word << 5 & bits25 - 31 | p[0] >> 27 & 31) + bits25 + 1
            origin = word >> shift
            if (25 - shift | shift) >> 31 | p[0] & bits25 * 4 + 3 | origin << shift ^ word:
                return 1
            if p[1] >> 31:
                origin = 0 - origin

        origin = value - origin
        again = 1
        while True:  # normalise the value, and then its distance from the origin
            sign = value >> 31 & 1
            if sign:
                value = 0 - value
            exponent = _HALVES
            if not value >> 18:
                if not value >> 10:
                    value <<= 16
                    exponent -= 16
                if not value >> 18:
                    value <<= 8
                    exponent -= 8
                if not value:
                    exponent = 8
            if not value >> 22:
                value <<= 4
                exponent -= 4
            shift = _LEADING_ZEROS >> (value >> 22 & 14) & 3
            if value >> 26:
                return 1
            value <<= shift
            exponent -= shift
            if not again:
                break
            word = (sign << 11 | exponent - 1) << 20
            word += value >> 5
            out[lo] = value << 27
            out[hi] = word
            # By the high words, is it surely between the bound on its side of zero and the other?
            near = ptr32(at[_HIGH - sign] + cell)[1]
            far = ptr32(at[_LOW + sign] + cell)[1]
            outside |= (far ^ word ^ -1) & word - 1 - far | near - 1 - word | near ^ word
            value = origin
            again = 0
        p = ptr32(at[_FACTORS] + 8 + cell)
        p[lo] = value >> 13 << 16 | value & bits25 >> 12
        p[hi] = sign << 17 | exponent
        left -= 1
        if not left:
            lo = _OUTSIDE
            at[lo] = outside >> 31 & 1 | at[_OUTSIDE]
            return 0
        out = ptr32(int(out) + 8)
        cell += 8
        address += kind & 15


WORKERS = gather, ports.transfer, matrix.accumulate, matrix.widen
