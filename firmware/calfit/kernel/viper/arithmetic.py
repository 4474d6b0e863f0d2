"""Addition and multiplication of doubles.

A number is a sign, a biased exponent, and a 53-bit mantissa split into a `high` part of 27 bits
and a `low` part of 26. Before rounding, `low` has three more bits, the last of which is set if
anything at all lies below it. An operation with an odd place in the table negates b.
"""

import micropython
from micropython import const

_ACCUMULATES = const(4)  # the place of "add_product", which "subtract_product" follows

_GO_ON_WORD = const(1)
_NOT_FINITE_WORD = const(3 << 1 | 1)

_BIAS = const(1023)
_TINY = const(32)
_HUGE = const(2016)
_LEADING_ZEROS = const(0b01_01_10_11)  # of four bits: two bits for each value of the top three


@micropython.viper
def multiply(add, count, target, a, b, instruction):
    """In 13-bit limbs, a column at a time. A short factor, such as a count, has only two."""
    out = ptr32(target if 1 else 0)
    next_a = int(a if 1 else 0)
    next_b = int(b if 1 else 0)
    left = int(count if 1 else 0) >> 1
    steps = ptr16(instruction if 1 else 0)
    lo = 0
    hi = 1
    leading = hi << 13
    bits13 = leading - 1
    bits26 = (hi << 26) - 1
    while True:
        p = ptr32(next_a)
        q = ptr32(next_b)
        if q[0] & bits26:
            p = q
            q = ptr32(next_a)
        high = p[1]
        word = q[1]
        exponent = (word >> 20 & 0x7FF) + (high >> 20 & 0x7FF) - _BIAS if word and high else 0
        sign = (steps[0] << 31 ^ word ^ high) >> 31 << 31
        low = p[0]
        a0 = low & bits13
        a1 = low >> 13 & bits13
        a2 = (low >> 26 & 63 | high << 6) & bits13
        a3 = high >> 7 & bits13 | leading
        low = q[0]
        b2 = (low >> 26 & 63 | word << 6) & bits13
        b3 = word >> 7 & bits13 | leading
        below = a0 * b2
        word = a0 * b3 + a1 * b2
        high = a1 * b3 + a2 * b2
        if low & bits26:
            b0 = low & bits13
            b1 = low >> 13 & bits13
            word = a2 * b1 + word + a3 * b0
            high = a3 * b1 + high
            low = a0 * b0
            a0 = (low >> 13) + a0 * b1 + a1 * b0
            below = (a0 >> 13) + below + a1 * b1 + a2 * b0
            if (a0 | low) & bits13:
                below |= 1
        word = (below >> 13) + word
        low = word >> 10 & 7
        if (word << 3 | below) & bits13:
            low |= 1
        word = (word >> 13) + high
        low = (word & bits13) << 3 | low
        word = (word >> 13) + a2 * b3 + a3 * b2
        low = (word & bits13) << 16 | low
        high = (word >> 13) + a3 * b3
        if high >> 27:
            low = (high & 1) << 28 | low >> 1 | low & 1
            high >>= 1
            exponent += 1
        low = (low >> 3 & 1) + low + 3 >> 3
        high = (low >> 26) + high
        exponent = (high >> 27) + exponent
        word = (high & bits26) >> 6 | sign | exponent << 20
        low = low & bits26 | high << 26
        if exponent - _TINY >> 31:
            word = low = 0
        elif not exponent - _HUGE >> 31:
            break
        if steps[0] >> 1 ^ _ACCUMULATES >> 1:
            out[lo] = low
            out[hi] = word
        else:
            target = out if 1 else a
            status = add(word if 1 else a, 1, target, target, low if 1 else a, instruction)
            if int(status if 1 else 0) >> 1:
                break
        left -= 1
        if not left:
            break
        out = ptr32(steps[3] + int(out))
        next_a = steps[5] + next_a
        next_b = steps[7] + next_b
    status = (_NOT_FINITE_WORD if left else _GO_ON_WORD) if 1 else a
    return status


@micropython.viper
def add(high_word, count, target, a, b, instruction):
    """`multiply` gives it one product as two words: the low one in place of b."""
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    q = ptr32(b if 1 else 0)
    steps = ptr16(instruction if 1 else 0)
    left = int(count if 1 else 0) >> 1
    lo = 0
    hi = 1
    leading = hi << 26
    bits26 = leading - 1
    bits29 = (hi << 29) - 1
    while True:
        word = p[1]
        low = p[0]
        if steps[0] >> 1 ^ _ACCUMULATES >> 1:
            low2 = q[0]
            word2 = steps[0] << 31 ^ q[1]
        else:
            low2 = int(q)
            word2 = int(high_word if 1 else 0)
        exponent = word >> 20 & 0x7FF
        shift = word2 >> 20 & 0x7FF
        if exponent - shift >> 31:
            exponent, shift = shift, exponent
            word, word2 = word2, word
            low, low2 = low2, low
        if shift:  # or else that one is zero
            shift = exponent - shift
            high = (low >> 26 & 63 | word << 6) & bits26 | leading
            high2 = (low2 >> 26 & 63 | word2 << 6) & bits26 | leading
            low2 = (low2 & bits26) << 3
            if 28 - shift >> 31:
                low2 = int(low2 != 0) | high2
                high2 = 0
                shift = 28 if shift > 57 else shift - 29
            part = low2 >> shift
            if part << shift ^ low2:
                part |= 1
            part = high2 << 29 - shift & bits29 | part
            if (word ^ word2) >> 31 & 1:
                low = ((low & bits26) << 3) - part
                high = (low >> 29) + high - (high2 >> shift)
                if high >> 31:
                    low = 0 - (low & bits29)
                    high = (low >> 29) - high
                    word = word2
            else:
                low = ((low & bits26) << 3) + part
                high = (low >> 29) + high + (high2 >> shift)
            low &= bits29

            if high >> 27:
                low = (high & 1) << 28 | low >> 1 | low & 1
                high >>= 1
                exponent += 1
            elif high | low:
                while not high >> 26:
                    shift = _LEADING_ZEROS >> (high >> 23 & 14) & 3 if high >> 23 else 4
                    high = low >> 29 - shift | high << shift
                    low = low << shift & bits29
                    exponent -= shift
            else:
                exponent = 0
            low = (low >> 3 & 1) + low + 3 >> 3
            high = (low >> 26) + high
            exponent = (high >> 27) + exponent
            if not exponent - _HUGE >> 31:
                break
            word = (word >> 20 & 0x800 | exponent) << 20 | (high & bits26) >> 6
            low = low & bits26 | high << 26
        if exponent - _TINY >> 31:
            word = low = 0
        out[lo] = low
        out[hi] = word
        left -= 1
        if not left:
            break
        out = ptr32(steps[3] + int(out))
        p = ptr32(steps[5] + int(p))
        q = ptr32(steps[7] + int(q))
    status = (_NOT_FINITE_WORD if left else _GO_ON_WORD) if 1 else a
    return status
