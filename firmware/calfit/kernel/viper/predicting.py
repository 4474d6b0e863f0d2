"""The operations that are always loaded: all that most models need to predict."""

import micropython
from micropython import const

_GO_ON_WORD = const(1)
_NOT_FINITE_WORD = const(3 << 1 | 1)

_STEP = const(19)  # its place in the table, where that of min is odd and that of max even

_BIAS = const(1023)
_TINY = const(32)
_HUGE = const(2016)
_NOTHING = const(-8192)  # the exponent of zero
_LEADING_ZEROS = const(0b01_01_10_11)  # of four bits: two bits for each value of the top three


@micropython.viper
def polynomial(high: int, low: int, base, origin, unused, instruction):
    """As `plain._polynomial`, with t as four limbs. The total is `(high << 28) + low`: those two
    take the places of arguments that are not needed, so as to get the two registers.

    Each pass adds one cell: minus the origin and x; the coefficients, the constant and the base.
    """
    code = ptr16(instruction if 1 else 0)
    cells = int(base if 1 else 0) - code[2]
    p = ptr32(origin if 1 else 0)
    second = code[5] + cells  # the cell that follows p, when no multiplication does
    lo = left = low = finishing = 0
    exponent = _NOTHING
    negate = low + 1 << 31
    leading = low + 1 << 26
    bits26 = leading - 1
    bits28 = (leading << 2) - 1
    bits14 = 0x3FFF
    while True:
        word = p[1]
        if word:
            high2 = (p[0] >> 26 & 63 | word << 6) & bits26 | leading
            low2 = p[0] << 2 & bits28
            if (word ^ negate) >> 31:
                high2 = 0 - high2
                low2 = 0 - low2
            if exponent >> 31:
                high = high2
                low = low2
                exponent = word >> 20 & 0x7FF
            else:
                shift = (word >> 20 & 0x7FF) - exponent
                if shift >> 31:
                    shift = 0 - shift
                else:
                    exponent += shift
                    high, high2 = high2, high
                    low, low2 = low2, low
                if 28 - shift >> 31:
                    low += (low2 >> 28) + high2 >> (31 if shift > 59 else shift - 28)
                else:
                    low = (high2 << 28 - shift & bits28) + low + (low2 >> shift)
                    high = (high2 >> shift) + high
        if not left and second:
            p = ptr32(second)
            second = negate = 0
            continue
        high = (low >> 28) + high
        low &= bits28

        if not left:
            sign = 1  # normalise to a magnitude of 59 bits
            if high >> 31:
                sign = -1
                low = 0 - low
                high = (low >> 28) - high
                low &= bits28
            if high | low:
                while not high >> 23:
                    high = high << 8 | low >> 20
                    low = low << 8 & bits28
                    exponent -= 8
                if high >> 27:
                    shift = _LEADING_ZEROS >> (high >> 27 & 14) & 3
                else:
                    shift = (_LEADING_ZEROS >> (high >> 23 & 14) & 3) + 4
                high = low >> 28 - shift | high << shift
                low = low << shift & bits28
                exponent -= shift
            else:
                exponent = _NOTHING
            if finishing:
                break
            t3 = (high >> 17) * sign
            t2 = (high >> 3 & bits14) * sign
            t1 = ((high << 11 | low >> 17) & bits14) * sign
            t0 = (low >> 3 & bits14) * sign
            scale = exponent - (_BIAS - 5)
            exponent = _NOTHING
            high = low = 0
            finishing = left = code[1]
            p = ptr32((left - 1 << 3) + code[7] + cells)
            second = code[2] + cells
            continue

        high2 = high & bits14  # multiply by t
        high >>= 14
        low2 = (low & bits14) * t3
        low >>= 14
        word = high * t2 + high2 * t3
        if t1 | t0:  # which a count less a whole origin lacks
            low = (low * t2 + low2 + high2 * t1 + high * t0 >> 14) + low * t3 + high * t1
        else:
            low = (low * t2 + low2 >> 14) + low * t3
        low = ((word & bits14) << 14) + low + high2 * t2
        high = high * t3 + (word >> 14)
        exponent += scale
        left -= 1
        p = ptr32(int(p) - 8 if left else code[6] + cells)

    low = low + 32 >> 6
    word = ((low >> 22) + (high & 0x3FF) >> 10) + (high >> 10)
    exponent = (word >> 20) + exponent + 3
    status = _NOT_FINITE_WORD if 1 else base
    if exponent - _HUGE >> 31:
        p = ptr32(code[3] + cells)
        if exponent - _TINY >> 31:
            p[lo] = p[lo + 1] = 0
        else:
            p[lo] = (high << 22) + low
            p[lo + 1] = (sign & 0x800 | exponent) << 20 | word & bits26 >> 6
        status = _GO_ON_WORD if 1 else base
    return status


@micropython.viper
def copy(unused, count, target, a, b, instruction):
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    steps = ptr16(instruction if 1 else 0)
    left = steps[1]
    lo = 0
    hi = 1
    while True:
        out[lo] = p[0]
        out[hi] = p[1]
        left -= 1
        if not left:
            status = _GO_ON_WORD if 1 else a
            return status
        out = ptr32(steps[3] + int(out))
        p = ptr32(steps[5] + int(p))


@micropython.viper
def compare(unused, count, target, a, b, instruction):
    """For min, max and step. Raw words order as the numbers do, unless one is negative."""
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    q = ptr32(b if 1 else 0)
    steps = ptr16(instruction if 1 else 0)
    left = steps[1]
    lo = 0
    hi = 1
    while True:
        high = p[1]
        below = q[1] ^ high  # will have bit 31 set if a < b
        if below:
            below = high - q[1] & (below ^ -1) ^ high
        elif p[0] ^ q[0]:
            below = int(uint(p[0]) < uint(q[0])) << 31 ^ high
        if not steps[0] ^ _STEP:
            out[lo] = 0
            out[hi] = (below >> 31 & 1) - 1 & _BIAS << 20
        else:
            chosen = q if (below >> 31 ^ steps[0]) & 1 else p
            out[lo] = chosen[0]
            out[hi] = chosen[1]
        left -= 1
        if not left:
            status = _GO_ON_WORD if 1 else a
            return status
        out = ptr32(steps[3] + int(out))
        p = ptr32(steps[5] + int(p))
        q = ptr32(steps[7] + int(q))
