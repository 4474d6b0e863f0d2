"""The rank-1 update, the pivot search and range tracking."""

import micropython
from micropython import const

_NOT_FINITE = const(3)
_TINY_FACTOR = const(1023 - 400)
_HUGE_FACTOR = const(1023 + 400)
_ACCUMULATE = const(3 << 1 | 1)  # arithmetic.ACCUMULATE, as an object


@micropython.viper
def update(target, a, b, count, instruction, combine) -> int:
    """Counts have short mantissas, so their product is exact in 52 bits. While a sum keeps its
    exponent, adding that product is a shift, an integer add on the raw bits and a rounding.
    Any other case goes to `combine`.
    """
    total = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    q = ptr32(b if 1 else 0)
    size = int(count if 1 else 0) << 3
    lo = 0
    hi = 1
    bits13 = (hi << 13) - 1
    bits26 = (hi << 26) - 1
    half = hi << 25
    # The scratch cells get a signed 26-bit mantissa and an exponent for each element, and
    # `size` bytes further on the element itself.
    end = int(q) + size
    long = 0
    while int(q) ^ end:
        low = p[0]
        word = p[1]
        exponent = word >> 20 & 0x7FF
        mantissa = (word << 5 | low >> 27 & 31) & (half - 1) | half
        if word >> 31:
            mantissa = 0 - mantissa
        if uint(exponent - _TINY_FACTOR) >= uint(_HUGE_FACTOR - _TINY_FACTOR):
            if exponent >= _HUGE_FACTOR:
                return _NOT_FINITE
            mantissa = low = word = 0
        long |= low
        q[lo] = mantissa
        q[hi] = exponent
        copy = ptr32(int(q) + size)
        copy[lo] = low
        copy[hi] = word
        p = ptr32(int(p) + 8)
        q = ptr32(int(q) + 8)
    long &= bits26 << 1 | 1
    top = hi << 31  # `(x ^ top) - top` extends the sign of a word read on a 64-bit chip

    row = end - size
    while row ^ end:
        q = ptr32(row)
        factor = row + size if 1 else ...
        if long:
            combine(
                (total if 1 else ...), factor, factor, ((end - row) >> 3 if 1 else ...), instruction,
                (_ACCUMULATE if 1 else ...),
            )  # fmt: skip
            total = ptr32(int(total) + end - row)
            q = ptr32(end)
        else:
            a0 = q[0] & bits13
            a1 = ((q[0] ^ top) - top) >> 13
            exponent = q[1] - 1021  # two biases and 2 * 25 fraction bits, less one bias and 52
        while int(q) ^ end:
            word = total[1]
            # How far the product's last bit lies below the sum's.
            shift = (word >> 20 & 0x7FF) - exponent - q[1]
            # The raw bits are a magnitude: for a negative sum, negate the product.
            mantissa = top - (q[0] ^ top) if word >> 31 else (q[0] ^ top) - top
            b0 = mantissa & bits13
            b1 = mantissa >> 13
            middle = a1 * b0 + a0 * b1
            low = a0 * b0 + ((middle & bits13) << 13)
            high = a1 * b1 + (middle >> 13) + (low >> 26)
            low &= bits26
            missed = high | low
            if missed and shift >= 0:
                sticky = 0
                while shift > 26:
                    sticky |= int(low != 0)
                    low = high & bits26
                    high >>= 26
                    shift -= 26
                rest = 26 - shift
                fraction = low << rest & bits26 | sticky
                middle = total[0]
                low = (middle & bits26) + (low >> shift) + (high << rest & bits26)
                middle = (middle >> 26 & 63) + (high >> shift) + (low >> 26)
                high = word + (middle >> 6)
                missed = (high ^ word) >> 20
                if not missed:
                    total[lo] = middle << 26 | low & bits26
                    if (half - fraction - (low & 1)) >> 26:  # round up; a tie goes to even
                        total[lo] = total[0] + 1
                        if not total[0]:
                            high += 1
                    total[hi] = high
            if missed:
                combine(
                    (total if 1 else ...), (int(q) + size if 1 else ...), factor, (1 if 1 else ...), instruction,
                    (_ACCUMULATE if 1 else ...),
                )  # fmt: skip
            total = ptr32(int(total) + 8)
            q = ptr32(int(q) + 8)
        row += 8
    return 0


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
