"""A short cut through one kind of program: load, subtract an origin, update, widen.

That is a straight-line fit taking a sample. If the sample is made of counts, the subtraction can
be done on integers, and several calls saved. The sums come out the same, bit for bit; for
anything else the short cut changes nothing that lasts, and the whole program runs.
"""

from array import array

import micropython
from micropython import const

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

# Words of the tuple of tools, which starts as the one for `ports.transfer` does.
_GATHER = const(12)
_PLAN = const(13)
_TRANSFER = const(14)
_ACCUMULATE = const(15)
_WIDEN = const(16)
_EXECUTE = const(17)
_JOB = const(18)

_SIGNED = const(16)
_OBJECTS = const(64)
_HALVES = const(1023 + 24)  # the exponent at which a 26-bit mantissa counts halves
_LEADING_ZEROS = const(0b01_01_10_11)  # of a 26-bit value, two bits for each value of its top three
_OUTSIDE = const(4)  # a status: done, but the ranges may have to be widened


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
    return array(
        "H", (skip[4], x[1], y[1], sample, update[2], update[6], widen[2], widen[6], subtract[6])
    )


@micropython.viper
def execute(job, x, y, shared, row, rows):
    """Stands in for the general `execute`. The job is (cells, plan, tools)."""
    p = ptr32(job if 1 else 0)
    size = 4
    if size << 16 << 16:
        size = 8
        q = ptr32(p[5] << 16 << 16 | p[4])
        cells = q[7] << 16 << 16 | q[6]
        q = ptr32(p[7] << 16 << 16 | p[6])
        at = ptr16(q[7] << 16 << 16 | q[6])
        tool = p[9] << 16 << 16 | p[8]
    else:
        cells = ptr32(p[2])[3]
        at = ptr16(ptr32(p[3])[3])
        tool = p[4]
    tools = tool if 1 else ...

    done = 1
    if ptr32(at[_SEEDED] + cells)[1]:
        target = at[_SAMPLE] + cells
        count = at[_INPUTS]
        length = int(rows if 1 else 0) >> 1
        port = x
        done = 0
        left = at[_OUTPUTS]
        while True:
            if int(port if 1 else 0) & 1 and not count * length - 1:  # a lone count
                if not left - 1 and int(y if 1 else 0) & 1:  # and another, in the same call
                    count = 2
                    left = 0
                p = ptr32(size * _GATHER + tool)
                status = (p[1] << 16 << 16 | p[0] if 1 else ...)(
                    target if 1 else ...,
                    y,
                    _OBJECTS if 1 else ...,
                    count if 1 else ...,
                    port,
                    tools,
                )
            else:
                p = ptr32(size * _TRANSFER + tool)
                status = (p[1] << 16 << 16 | p[0] if 1 else ...)(
                    target if 1 else ...,
                    port,
                    (int(row if 1 else 0) >> 1) * count if 1 else ...,
                    count if 1 else ...,
                    count * length if 1 else ...,
                    tools,
                )
            done |= int(status if 1 else 0) >> 1
            if not left or done & 3:
                break
            target += count << 3
            count = left
            left = 0
            port = y
    if done & 3:
        return tools[_EXECUTE - 2](tools[_JOB - 2], x, y, shared, row, rows)

    count = at[_INPUTS] + at[_OUTPUTS]
    target = at[_FACTORS] + cells
    p = ptr32(target)
    p[left] = 0x1000 << 16  # the row starts with 1
    p[left + 1] = 1023
    p = ptr32(size * _ACCUMULATE + tool)
    (p[1] << 16 << 16 | p[0] if 1 else ...)(
        0,
        0,
        at[_SUMS] + cells if 1 else ...,
        target if 1 else ...,
        target + (count + 1 << 3) if 1 else ...,
    )
    if done:
        tools[_WIDEN - 2](
            at[_LOW] + cells if 1 else ...,
            at[_SAMPLE] + cells if 1 else ...,
            at[_HIGH] + cells if 1 else ...,
            count if 1 else ...,
            None,
            None,
        )
    status = 1 if 1 else ...
    return status


@micropython.viper
def gather(target, items, kinds, count, lone, tools) -> int:
    """Like `ports.load` for counts, but it also makes the factors for `matrix.accumulate`.
    Objects without a size are given as they are: `lone`, and then `items`.
    """
    out = ptr32(target if 1 else 0)
    address = int(items if 1 else 0)
    kind = int(kinds if 1 else 0)
    left = int(count if 1 else 0)
    lo = 0
    hi = 1
    p = ptr32(tools if 1 else 0)
    if hi << 16 << 16:
        p = ptr32(p[2 * _PLAN + 1] << 16 << 16 | p[2 * _PLAN])
        at = ptr16(p[7] << 16 << 16 | p[6])
    else:
        at = ptr16(ptr32(p[_PLAN])[3])
    cell = int(out) - at[_SAMPLE]  # the memory's address, plus 8 for each column before this
    bits25 = (hi << 25) - 1
    outside = 0
    while True:
        # Work in halves, since the middle of a declared range may be one.
        p = ptr32(address)
        if kind & _OBJECTS:
            if kind & 12 and address:
                value = (p[1] << 16 << 16 | p[0]) - 1
            else:
                value = int(lone if 1 else 0) - 1
                lone = items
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
            return outside >> 29 & _OUTSIDE
        out = ptr32(int(out) + 8)
        cell += 8
        address += kind & 15
