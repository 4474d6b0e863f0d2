"""The rank-1 update, the pivot search and range tracking."""

import micropython
from micropython import const

_GO_ON_WORD = const(1)
_NOT_FINITE_WORD = const(3 << 1 | 1)

# Words of the tools.
_ADDER = const(4)
_MULTIPLIER = const(6)

_LONG = const(16)  # marks a factor of more than 26 bits
_BIAS = const(1023)
_TINY_FACTOR = const(1023 - 400)
_HUGE_FACTOR = const(1023 + 400)


@micropython.viper
def update(tools, count, target, a, b, instruction):
    """The scratch cells get the factors as `accumulate` takes them, and then the vector itself."""
    p = ptr32(a if 1 else 0)
    factor = ptr32(b if 1 else 0)
    size = int(count if 1 else 0) >> 1 << 3
    end = int(factor) + size
    lo = 0
    hi = 1
    while True:
        low = p[0]
        word = p[1]
        exponent = word >> 20 & 0x7FF
        top = word >> 8 & 0xFFF | 0x1000
        if (exponent - _TINY_FACTOR | _HUGE_FACTOR - 1 - exponent) >> 31:
            if exponent >= _HUGE_FACTOR:
                status = _NOT_FINITE_WORD if 1 else a
                return status
            top = low = word = 0
        if low & 0x7FFFFFF:
            exponent |= _LONG << 16
        factor[lo] = (top << 11 | word & 0xFF) << 5 | low >> 27 & 31
        factor[hi] = word >> 14 & 2 << 16 | exponent
        whole = ptr32(int(factor) + size)
        whole[lo] = low
        whole[hi] = word
        factor = ptr32(int(factor) + 8)
        if not int(factor) ^ end:
            break
        p = ptr32(int(p) + 8)
    p = ptr32(tools if 1 else 0)
    return (p[_ADDER + 1] << 16 << 16 | p[_ADDER] if 1 else a)(
        0,
        0,
        target,
        b,
        end if 1 else a,
        instruction,
        p[_MULTIPLIER + 1] << 16 << 16 | p[_MULTIPLIER] if 1 else a,
    )


@micropython.viper
def accumulate(low: int, high: int, sums, first, last, code, multiply):
    """A factor is four halfwords: the low and the high 13 bits of its first 26, the exponent, and
    twice the sign plus `_LONG`. The product of two short ones, as counts are, is exact.

    While a sum keeps its exponent, adding a product is a shift, an add on the raw bits and a
    rounding. `low` and `high` are arguments only so that they get the two registers.
    """
    total = ptr32(sums if 1 else 0)
    row = int(first if 1 else 0) - 8
    end = int(last if 1 else 0)
    size = end - 8 - row
    q = ptr16(end)
    lo = 0
    hi = 1
    bits11 = (hi << 11) - 1
    bits13 = (hi << 13) - 1
    bits26 = (hi << 26) - 1
    below_half = (hi << 25) - 1
    unit = hi << 20  # of the exponent, in the high word
    while True:
        if not int(q) ^ end:
            row += 8
            if not row ^ end:
                break
            q = ptr16(row)
            a0 = q[0]
            a1 = q[1]
            exponent = q[2] - 1021  # two biases and 2 * 25 fraction bits, less one bias and 52
            sign = q[3] + 2
        high = total[1]
        top = high
        word = high
        # Bit 1 of this sum is the three signs together, and those above bit 3 count long factors.
        low = (high >> 30) + sign + q[3]
        if low >> 4:
            middle = total[0]
            p = ptr32(int(q) + size)
            if ptr32(row)[1] ^ _BIAS | a0 | a1 ^ 0x1000:  # unless the other factor is 1
                sums = total if 1 else last
                multiply(0, 1, sums, row + size if 1 else last, p if 1 else last, code)
                p = total  # the rounded product passes through the sum's cell
            shift = (high >> 20 & bits11) - (p[1] >> 20 & bits11)
            low = (low & 2) - 1
            high = p[1]
            if high:
                high = low * ((p[0] >> 26 & 63 | high << 6) & bits26 | bits26 + 1)
            low *= p[0] & bits26
        else:
            shift = (high >> 20 & bits11) - exponent - q[2]  # the sum's last bit less the product's
            low = (low & 2) - 1  # the raw bits are a magnitude: -1 to subtract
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
    status = _GO_ON_WORD if 1 else last
    return status


@micropython.viper
def pivot(unused, count, target, a, b, instruction) -> int:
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
    for index in range(words[1] << 1):
        word = top[index]
        top[index] = p[index]
        p[index] = word
    return 0


@micropython.viper
def widen(unused, count, target, a, b, instruction):
    lowest = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    highest = ptr32(b if 1 else 0)
    left = int(count if 1 else 0) >> 1
    lo = 0
    hi = 1
    while True:
        # Raw words order as the numbers do, but the other way round if either is negative.
        word = p[1]
        bound = lowest[1]
        below = int(uint(p[0]) < uint(lowest[0])) << 31 if not word ^ bound else word - bound
        if ((word ^ bound ^ -1) & below ^ word) >> 31 & 1:
            lowest[lo] = p[0]
            lowest[hi] = word
        bound = highest[1]
        below = int(uint(highest[0]) < uint(p[0])) << 31 if not word ^ bound else bound - word
        if ((word ^ bound ^ -1) & below ^ bound) >> 31 & 1:
            highest[lo] = p[0]
            highest[hi] = word
        left -= 1
        if not left:
            status = _GO_ON_WORD if 1 else a
            return status
        lowest = ptr32(int(lowest) + 8)
        p = ptr32(int(p) + 8)
        highest = ptr32(int(highest) + 8)
