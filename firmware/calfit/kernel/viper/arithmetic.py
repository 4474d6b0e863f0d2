"""Addition, multiplication and comparison of doubles.

A number is a sign, a biased exponent, and a 53-bit mantissa split into a `high` part of 27 bits
and a `low` part of 26. Before rounding, `low` has three more bits, the last of which is set if
anything at all lies below it.
"""

import micropython
from micropython import const

# Operations, by their place in the table. The odd ones negate b, and the first ones accumulate.
_ADD = const(8)
_MULTIPLY = const(10)

COPY = const(0)
MIN = const(1)
MAX = const(2)
STEP = const(3)

_NOT_FINITE = const(3)
_BIAS = const(1023)
_TINY = const(32)
_HUGE = const(2016)


@micropython.viper
def combine(target, a, b, count, instruction, add) -> int:
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    q = ptr32(b if 1 else 0)
    left = int(count if 1 else 0)
    steps = ptr16(instruction if 1 else 0)
    operation = steps[0]
    lo = 0
    hi = 1
    bits13 = (hi << 13) - 1
    leading = hi << 13
    while True:
        low = q[0]
        word = q[1] ^ operation << 31
        addend = p
        if operation & 14 != _ADD:  # multiply in 13-bit limbs, a column at a time
            addend = out
            high = p[1]
            sign = (word ^ high) >> 31 << 31
            exponent = (word >> 20 & 0x7FF) + (high >> 20 & 0x7FF) - _BIAS if q[1] and high else 0
            b0 = low & bits13
            b1 = low >> 13 & bits13
            b2 = (word << 6 | low >> 26 & 63) & bits13
            b3 = word >> 7 & bits13 | leading
            low = p[0]
            a0 = low & bits13
            a1 = low >> 13 & bits13
            a2 = (high << 6 | low >> 26 & 63) & bits13
            a3 = high >> 7 & bits13 | leading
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
            if high >> 27:
                low = (high & 1) << 28 | low >> 1 | low & 1
                high >>= 1
                exponent += 1
            low = (low + 3 + (low >> 3 & 1)) >> 3
            high += low >> 26
            if high >> 27:
                high >>= 1
                exponent += 1
            if exponent >= _HUGE:
                return _NOT_FINITE
            word = sign | (exponent - 1 << 20) + (high >> 6)
            low = high << 26 | low ^ low >> 26 << 26
            if exponent < _TINY:
                word = low = 0
        if operation == _MULTIPLY:
            out[lo] = low
            out[hi] = word
        else:
            status = add(
                out if 1 else ..., addend if 1 else ..., low if 1 else ..., word if 1 else ...
            )
            if int(status if 1 else 0) >> 1:
                return _NOT_FINITE
        left -= 1
        if not left:
            return 0
        out = ptr32(int(out) + steps[3])
        p = ptr32(int(p) + steps[5])
        q = ptr32(int(q) + steps[7])


@micropython.viper
def add(target, a, low_word, high_word) -> int:
    """Store the sum of the double at a and the one given by its two words."""
    lo = 0
    hi = 1
    bits26 = (hi << 26) - 1
    bits29 = (hi << 29) - 1
    word = ptr32(a if 1 else 0)[1]
    low = ptr32(a if 1 else 0)[0]
    word2 = int(high_word if 1 else 0)
    low2 = int(low_word if 1 else 0)
    if (word2 >> 20 & 0x7FF) > (word >> 20 & 0x7FF):
        word, word2 = word2, word
        low, low2 = low2, low
    exponent = word >> 20 & 0x7FF
    shift = word2 >> 20 & 0x7FF
    if shift:  # or else that one is zero
        shift = exponent - shift
        high = (word << 6 | low >> 26 & 63) & bits26 | bits26 + 1
        high2 = (word2 << 6 | low2 >> 26 & 63) & bits26 | bits26 + 1
        low = (low & bits26) << 3
        low2 = (low2 & bits26) << 3
        if shift > 28:
            low2 = high2 | int(low2 != 0)
            high2 = 0
            shift = 28 if shift > 57 else shift - 29
        part = low2 >> shift
        if part << shift ^ low2:
            part |= 1
        part |= high2 << (29 - shift) & bits29
        if (word ^ word2) >> 31 & 1:
            low -= part
            high += (low >> 29) - (high2 >> shift)
            if high < 0:
                low = 0 - (low & bits29)
                high = (low >> 29) - high
                word = word2
        else:
            low += part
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
        exponent += high >> 27
        if exponent >= _HUGE:
            return _NOT_FINITE
        word = word >> 31 << 31 | exponent << 20 | (high & bits26) >> 6
        low = high << 26 | low & bits26
    if exponent < _TINY:
        word = low = 0
    out = ptr32(target if 1 else 0)
    out[lo] = low
    out[hi] = word
    return 0


@micropython.viper
def choose(target, a, b, count, instruction, variant) -> int:
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    q = ptr32(b if 1 else 0)
    steps = ptr16(instruction if 1 else 0)
    mode = int(variant if 1 else 0) >> 1
    lo = 0
    hi = 1
    for _ in range(int(count if 1 else 0)):
        low = p[0]
        high = p[1]
        if mode:
            part = int(high != q[1])  # the word that decides
            if (high | q[1]) >> 31:
                at_least = int(uint(p[part]) <= uint(q[part]))
            else:
                at_least = int(uint(p[part]) >= uint(q[part]))
            if mode == STEP:
                low = 0
                high = at_least * _BIAS << 20
            elif at_least == int(mode == MIN):
                low = q[0]
                high = q[1]
        out[lo] = low
        out[hi] = high
        out = ptr32(int(out) + steps[3])
        p = ptr32(int(p) + steps[5])
        q = ptr32(int(q) + steps[7])
    return 0
