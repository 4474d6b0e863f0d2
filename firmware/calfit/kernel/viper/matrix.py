"""The rank-1 update, the pivot search and range tracking."""

import micropython
from micropython import const

_NOT_FINITE = const(3)
_TINY_FACTOR = const(1023 - 400)
_HUGE_FACTOR = const(1023 + 400)


@micropython.viper
def update(target, a, b, count, instruction, tools) -> int:
    """The scratch cells get the factors as `accumulate` takes them, and then the vector itself.
    The tools are (accumulate, combine, add).
    """
    p = ptr32(a if 1 else 0)
    factor = ptr16(b if 1 else 0)
    size = int(count if 1 else 0) << 3
    end = int(factor) + size
    lo = 0
    hi = 1
    long = 0
    while int(factor) ^ end:
        low = p[0]
        word = p[1]
        exponent = word >> 20 & 0x7FF
        top = word >> 8 & 0xFFF | 0x1000
        if uint(exponent - _TINY_FACTOR) >= uint(_HUGE_FACTOR - _TINY_FACTOR):
            if exponent >= _HUGE_FACTOR:
                return _NOT_FINITE
            top = low = word = 0
        long |= low
        pair = ptr32(factor)
        pair[lo] = top << 16 | (word & 0xFF) << 5 | low >> 27 & 31
        pair[hi] = (word >> 31 & 1) << 17 | exponent
        pair = ptr32(int(factor) + size)
        pair[lo] = low
        pair[hi] = word
        p = ptr32(int(p) + 8)
        factor = ptr16(int(factor) + 8)
    if not long & 0x7FFFFFF:
        tools[0](0, 0, target, b, end if 1 else ...)
        return 0

    combine = tools[1]
    add = tools[2]
    total = int(target if 1 else 0)
    while size:
        row = end if 1 else ...
        combine(total if 1 else ..., row, row, size >> 3 if 1 else ..., instruction, add)
        total += size
        end += 8
        size -= 8
    return 0


@micropython.viper
def accumulate(low: int, high: int, sums, first, last):
    """The update for factors of up to 26 bits, as counts are, whose products are exact.

    A factor is four halfwords: the low and the high 13 bits, the exponent and twice the sign.
    While a sum keeps its exponent, adding a product is a shift, an add on the raw bits and a
    rounding. `low` and `high` are arguments only so that they get the two registers.
    """
    total = ptr32(sums if 1 else 0)
    row = int(first if 1 else 0)
    size = int(last if 1 else 0) - row
    lo = left = 0
    hi = 1
    bits11 = (hi << 11) - 1
    bits13 = (hi << 13) - 1
    bits26 = (hi << 26) - 1
    below_half = (hi << 25) - 1
    unit = hi << 20  # of the exponent, in the high word
    while True:
        if not left:
            if not size:
                return
            left = size
            size -= 8
            q = ptr16(row)
            row += 8
            a0 = q[0]
            a1 = q[1]
            exponent = q[2] - 1021  # two biases and 2 * 25 fraction bits, less one bias and 52
            sign = q[3] ^ 2
        high = total[1]
        top = high
        word = high
        shift = (high >> 20 & bits11) - exponent - q[2]  # from the product's last bit to the sum's
        low = (high >> 30 & 2 ^ sign ^ q[3]) - 1  # the raw bits are a magnitude: -1 to subtract
        high = low * q[1]
        low *= q[0]
        middle = low * a1 + high * a0
        high = high * a1 + (middle >> 13)
        low = low * a0 + ((middle & bits13) << 13)
        middle = total[0]
        if (26 - shift | shift) >> 31:
            high += low >> 26
            low &= bits26
            if not high:
                shift = 0
            if shift >> 31:  # the sum has the finer bits, so add it to the product instead
                top -= shift << 20
                shift = 0 - shift
                rest = ((unit - 1 & word) + unit << 6 | middle >> 26 & 63) if word else 0
                word = (top >> 20 << 20) - unit + (high >> 6)
                high = high << 26 | low
                low = middle & bits26
                middle = high
                high = rest
            while 26 - shift >> 31:
                rest = 0 if shift > 52 else 52 - shift
                low = high << rest & bits26 | low >> 26 - rest | int(low << rest & bits26 != 0)
                high >>= 26 - rest
                shift = 52 if shift > 78 else shift + rest - 26
        rest = 26 - shift
        fraction = low << rest & bits26
        low = (high << rest & bits26) + (low >> shift) + (middle & bits26)
        middle = (middle >> 26 & 63) + (high >> shift) + (low >> 26)
        high = (middle >> 6) + word
        low &= bits26

        if (high ^ top) >> 20:  # the exponent changes
            top = (top >> 20 << 20) - unit
            high = high - top << 6 | middle & 63
            if high >> 31:
                fraction = 0 - fraction
                low = (fraction >> 26) - low
                high = (low >> 26) - high
                fraction &= bits26
                low &= bits26
                top ^= hi << 31
            if high >> 27:
                fraction = (low & 1) << 25 | fraction >> 1 | fraction & 1
                low = (high & 1) << 25 | low >> 1
                high >>= 1
                top += unit
            elif high | low | fraction:
                while not high >> 26:
                    high = high << 1 | low >> 25
                    low = (fraction >> 25) + low + low & bits26
                    fraction = fraction << 1 & bits26
                    top -= unit
            else:
                top = 0
            middle = high
            high = (high >> 6) + top

        total[lo] = ((low & 1) + fraction + below_half >> 26) + low + (middle << 26)  # ties to even
        if not total[0] and low:
            high += 1
        total[hi] = high
        total = ptr32(int(total) + 8)
        q = ptr16(int(q) + 8)
        left -= 8


@micropython.viper
def pivot(target, a, b, count, instruction, unused) -> int:
    top = ptr32(target if 1 else 0)
    words = ptr16(instruction if 1 else 0)
    best = largest_high = largest_low = 0
    for row in range(words[6] >> 3):
        p = ptr32(int(a if 1 else 0) + row * words[5])
        high = p[1] ^ p[1] >> 31 << 31
        if high > largest_high or (high == largest_high and uint(p[0]) > uint(largest_low)):
            best = row
            largest_high = high
            largest_low = p[0]
    p = ptr32(int(top) + best * words[5])
    for index in range(int(count if 1 else 0) << 1):
        word = top[index]
        top[index] = p[index]
        p[index] = word
    return 0


@micropython.viper
def widen(target, a, b, count, instruction, unused) -> int:
    lowest = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    highest = ptr32(b if 1 else 0)
    lo = int(count if 1 else 0) << 1
    while lo:
        hi = lo - 1
        lo -= 2
        word = p[hi]
        # Raw words order as the numbers do, but the other way round if either is negative.
        bound = lowest[hi]
        part = hi if word ^ bound else lo
        if int(uint(p[part]) < uint(lowest[part])) ^ (word | bound) >> 31 & 1:
            lowest[lo] = p[lo]
            lowest[hi] = word
        bound = highest[hi]
        part = hi if word ^ bound else lo
        if int(uint(p[part]) > uint(highest[part])) ^ (word | bound) >> 31 & 1:
            highest[lo] = p[lo]
            highest[hi] = word
    return 0
