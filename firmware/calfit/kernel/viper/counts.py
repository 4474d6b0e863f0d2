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
_OUTSIDE = const(4)  # a status: done, but the ranges may have to be widened


def plan(cells: "array[float]", code: "array[int]", names: "Any") -> "array[int] | None":
    """Where the short cut finds things, or None if the program is of another kind."""
    steps = [code[at : at + 8] for at in range(0, len(code), 8)]
    if len(steps) < 7:
        return None
    del steps[3 : 3 + steps[2][2] // 16]  # what only the first sample runs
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
def execute(job, x, y, row, rows):
    """Stands in for the general `execute`. The job is (cells, plan, tools)."""
    width = 1
    if width << 16 << 16:
        width = 2
    size = width << 2
    p = ptr32(int(job if 1 else 0) + (size << 1))
    q = ptr32((p[1] << 16 << 16 | p[0]) + size * 3)
    cells = q[1] << 16 << 16 | q[0]
    p = ptr32(int(p) + size)
    q = ptr32((p[1] << 16 << 16 | p[0]) + size * 3)
    at = ptr16(q[1] << 16 << 16 | q[0])
    p = ptr32(int(p) + size)
    tool = p[1] << 16 << 16 | p[0]
    tools = tool if 1 else ...

    done = 1
    if ptr32(cells + at[_SEEDED])[1]:
        target = cells + at[_SAMPLE]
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
        return tools[_EXECUTE - 2](tools[_JOB - 2], x, y, row, rows)

    count = at[_INPUTS] + at[_OUTPUTS]
    target = cells + at[_FACTORS]
    p = ptr32(target)
    p[left] = 0x1000 << 16  # the row starts with 1
    p[left + 1] = 1023
    p = ptr32(tool + size * _ACCUMULATE)
    (p[1] << 16 << 16 | p[0] if 1 else ...)(
        0,
        0,
        cells + at[_SUMS] if 1 else ...,
        target if 1 else ...,
        target + (count + 1 << 3) if 1 else ...,
    )
    if done:
        tools[_WIDEN - 2](
            cells + at[_LOW] if 1 else ...,
            cells + at[_SAMPLE] if 1 else ...,
            cells + at[_HIGH] if 1 else ...,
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
    size = 8 if hi << 16 << 16 else 4
    p = ptr32(int(tools if 1 else 0) + size * _PLAN)
    p = ptr32((p[1] << 16 << 16 | p[0]) + size * 3)
    at = ptr16(p[1] << 16 << 16 | p[0])
    status = 0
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
        cell = int(out) - at[_SAMPLE]
        p = ptr32(cell + at[_ORIGINS])
        word = p[1]
        origin = 0
        if word:
            shift = 1047 - (word >> 20 & 0x7FF)
            origin = (word << 12 >> 7 & 0x1FFFFE0 | p[0] >> 27 & 31) | hi << 25
            if uint(shift) > uint(25) or p[0] & 0x7FFFFFF or origin >> shift << shift ^ origin:
                return 1
            origin = 0 - (origin >> shift) if word >> 31 else origin >> shift

        origin = value - origin
        if ((value ^ value >> 31) | (origin ^ origin >> 31)) + 1 >> 26:
            return 1
        again = 1
        while True:  # normalise the value, and then its distance from the origin
            sign = value >> 31 & 1
            if sign:
                value = 0 - value
            exponent = 1047
            if not value >> 14:
                value <<= 12
                exponent -= 12
            if not value >> 20:
                value <<= 6
                exponent -= 6
            if value:
                while not value >> 25:
                    value <<= 1
                    exponent -= 1
            else:
                exponent = 1
            if not again:
                break
            word = (sign << 31 | exponent - 1 << 20) + (value >> 5)
            out[lo] = value << 27
            out[hi] = word
            # Raw words order as the numbers do, but the other way round if either is negative.
            low = ptr32(cell + at[_LOW])[1]
            high = ptr32(cell + at[_HIGH])[1]
            if (uint(word) >= uint(low) if (word | low) >> 31 else uint(word) <= uint(low)) or (
                uint(word) <= uint(high) if (word | high) >> 31 else uint(word) >= uint(high)
            ):
                status = _OUTSIDE
            value = origin
            again = 0
        p = ptr32(cell + at[_FACTORS] + 8)
        p[lo] = value >> 13 << 16 | value & 0x1FFF
        p[hi] = sign << 17 | exponent
        left -= 1
        if not left:
            return status
        out = ptr32(int(out) + 8)
        address += kind & 15
