"""Addition and multiplication of doubles.

A number is a sign, a biased exponent, and a 53-bit mantissa split into a `high` part of 27 bits
and a `low` part of 26. Before rounding, `low` has three more bits, the last of which is set if
anything at all lies below it.
"""

import micropython
from micropython import const

MULTIPLY = const(1)  # a * b
ACCUMULATE = const(3)  # target + a * b
NEGATE = const(4)  # with b negated

_NOT_FINITE = const(3)
_TINY = const(32)
_HUGE = const(2016)


@micropython.viper
def combine(target, a, b, count, instruction, variant) -> int:
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    q = ptr32(b if 1 else 0)
    left = int(count if 1 else 0)
    steps = ptr16(instruction if 1 else 0)
    mode = int(variant if 1 else 0) >> 1
    lo = 0
    hi = 1
    bits13 = (hi << 13) - 1
    bits26 = (hi << 26) - 1
    bits29 = (hi << 29) - 1
    while True:
        word = q[1]
        sign = (word >> 31 ^ mode >> 2) & 1
        exponent = word >> 20 & 0x7FF
        low = q[0]
        high = (word << 6 | low >> 26 & 63) & bits26
        low &= bits26
        if word:
            high += bits26 + 1
        other = p
        pending = mode & ACCUMULATE
        while True:
            word = other[1]
            sign2 = word >> 31 & 1
            exponent2 = word >> 20 & 0x7FF
            low2 = other[0]
            high2 = (word << 6 | low2 >> 26 & 63) & bits26
            low2 &= bits26
            if word:
                high2 += bits26 + 1

            if pending & MULTIPLY:  # in 13-bit limbs, a column at a time
                sign ^= sign2
                exponent += exponent2 - 1023
                a0 = low & bits13
                a1 = low >> 13
                a2 = high & bits13
                a3 = high >> 13
                b0 = low2 & bits13
                b1 = low2 >> 13
                b2 = high2 & bits13
                b3 = high2 >> 13
                below = a0 * b0
                word = (below >> 13) + a0 * b1 + a1 * b0
                below |= word
                word = (word >> 13) + a0 * b2 + a1 * b1 + a2 * b0
                below |= word
                word = (word >> 13) + a0 * b3 + a1 * b2 + a2 * b1 + a3 * b0
                low = word >> 10 & 7
                if (below | word << 3) & bits13:
                    low |= 1
                word = (word >> 13) + a1 * b3 + a2 * b2 + a3 * b1
                low |= (word & bits13) << 3
                word = (word >> 13) + a2 * b3 + a3 * b2
                low |= (word & bits13) << 16
                high = (word >> 13) + a3 * b3
            else:
                shift = exponent - exponent2
                if shift < 0:
                    shift = 0 - shift
                    exponent = exponent2
                    sign, sign2 = sign2, sign
                    high, high2 = high2, high
                    low, low2 = low2, low
                low2 <<= 3
                if shift > 28:
                    low2 = high2 | int(low2 != 0)
                    high2 = 0
                    shift = 28 if shift > 57 else shift - 29
                word = low2 >> shift
                if word << shift ^ low2:
                    word |= 1
                word |= high2 << (29 - shift) & bits29
                if sign ^ sign2:
                    low = (low << 3) - word
                    high += (low >> 29) - (high2 >> shift)
                    if high < 0:
                        low = 0 - (low & bits29)
                        high = (low >> 29) - high
                        sign = sign2
                else:
                    low = (low << 3) + word
                    high += (low >> 29) + (high2 >> shift)
                low &= bits29

            if high >> 27:
                low = (high & 1) << 28 | low >> 1 | low & 1
                high >>= 1
                exponent += 1
            elif high | low:
                while not high >> 26:
                    shift = 1 if high >> 23 else 4
                    high = high << shift | low >> (29 - shift)
                    low = low << shift & bits29
                    exponent -= shift
            else:
                exponent = 0
            low = (low + 3 + (low >> 3 & 1)) >> 3
            high += low >> 26
            low &= bits26
            if high >> 27:
                high >>= 1
                exponent += 1
            if exponent < _TINY:
                sign = exponent = high = low = 0
            if exponent >= _HUGE:
                return _NOT_FINITE
            if pending != ACCUMULATE:
                break
            pending = 0
            other = out

        out[lo] = high << 26 | low
        out[hi] = sign << 31 | exponent << 20 | (high & bits26) >> 6
        left -= 1
        if not left:
            return 0
        out = ptr32(int(out) + steps[3])
        p = ptr32(int(p) + steps[5])
        q = ptr32(int(q) + steps[7])
