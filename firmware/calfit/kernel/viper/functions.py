"""Division, roots and exponents, which a polynomial does not need to predict.

Mantissas are split as in `arithmetic.py`. A quotient or a root never lies halfway between two
doubles, so one extra bit decides its rounding.
"""

import micropython
from micropython import const

_NOT_FINITE = const(3)
_TINY = const(32)
_HUGE = const(2016)
_BIAS = const(1023)
_BITS26 = const(0x3FFFFFF)
_LEADING = const(0x4000000)


@micropython.viper
def divide(unused, count, target, a, b, instruction) -> int:
    steps = ptr16(instruction if 1 else 0)
    lo = 0
    hi = 1
    bits26 = _BITS26
    for index in range(int(count if 1 else 0) >> 1):
        out = ptr32(int(target if 1 else 0) + index * steps[3])
        p = ptr32(int(a if 1 else 0) + index * steps[5])
        q = ptr32(int(b if 1 else 0) + index * steps[7])
        if not q[1]:
            return _NOT_FINITE
        rest_high = (p[1] << 6 | p[0] >> 26 & 63) & bits26 | _LEADING
        rest_low = p[0] & bits26
        divisor_high = (q[1] << 6 | q[0] >> 26 & 63) & bits26 | _LEADING
        divisor_low = q[0] & bits26
        exponent = (p[1] >> 20 & 0x7FF) - (q[1] >> 20 & 0x7FF) + _BIAS + 54
        high = low = 0
        while not high >> 26:  # until the quotient has 54 bits, 27 in each part
            high = high << 1 | low >> 26
            low = (low & bits26) << 1
            trial_low = rest_low - divisor_low
            trial_high = rest_high - divisor_high + (trial_low >> 26)
            if trial_high >= 0:
                rest_high = trial_high
                rest_low = trial_low & bits26
                low |= 1
            rest_high = rest_high << 1 | rest_low >> 25
            rest_low = rest_low << 1 & bits26
            exponent -= 1
        low = (low + 1) >> 1
        high += low >> 26
        exponent += high >> 27
        if not p[1] or exponent < _TINY:
            out[lo] = out[hi] = 0
        elif exponent >= _HUGE:
            return _NOT_FINITE
        else:
            out[hi] = (p[1] ^ q[1]) >> 31 << 31 | exponent << 20 | (high & bits26) >> 6
            out[lo] = high << 26 | low & bits26
    return 0


@micropython.viper
def sqrt(unused, count, target, a, b, instruction) -> int:
    steps = ptr16(instruction if 1 else 0)
    lo = 0
    hi = 1
    bits27 = (hi << 27) - 1
    for index in range(int(count if 1 else 0) >> 1):
        out = ptr32(int(target if 1 else 0) + index * steps[3])
        p = ptr32(int(a if 1 else 0) + index * steps[5])
        if p[1] >> 31:
            return _NOT_FINITE
        if not p[1]:
            out[lo] = out[hi] = 0
            continue
        exponent = (p[1] >> 20) + _BIAS
        # The rest and the root are held as two parts of 27 bits, with 1.0 at the root's top bit.
        odd = exponent & 1
        rest_low = (p[0] & _BITS26) << (1 + odd)
        rest_high = (((p[1] << 6 | p[0] >> 26 & 63) & _BITS26 | _LEADING) << odd) + (rest_low >> 27)
        rest_low &= bits27
        high = low = 0
        bit_high = _LEADING
        bit_low = 0
        while bit_high | bit_low:
            trial_low = rest_low - (low << 1) - bit_low
            trial_high = rest_high - (high << 1) - bit_high + (trial_low >> 27)
            if trial_high >= 0:
                rest_high = trial_high
                rest_low = trial_low & bits27
                high |= bit_high
                low |= bit_low
            rest_high = rest_high << 1 | rest_low >> 26
            rest_low = rest_low << 1 & bits27
            bit_low = (bit_high & 1) << 26 | bit_low >> 1
            bit_high >>= 1
        low = (low + 1) >> 1
        high += low >> 26
        out[hi] = ((exponent >> 1) - 1 << 20) + (high >> 6)
        out[lo] = high << 26 | low & _BITS26
    return 0


@micropython.viper
def exponent(unused, count, target, a, b, instruction) -> int:
    steps = ptr16(instruction if 1 else 0)
    lo = 0
    hi = 1
    for index in range(int(count if 1 else 0) >> 1):
        out = ptr32(int(target if 1 else 0) + index * steps[3])
        word = (ptr32(int(a if 1 else 0) + index * steps[5])[1] >> 20 & 0x7FF) - _BIAS
        if word:
            sign = int(word < 0)
            if sign:
                word = 0 - word
            biased = _BIAS + 19
            while not word >> 20:
                word <<= 1
                biased -= 1
            word += sign << 31 | biased << 20
        out[lo] = 0
        out[hi] = word
    return 0


@micropython.viper
def power2(unused, count, target, a, b, instruction) -> int:
    steps = ptr16(instruction if 1 else 0)
    lo = 0
    hi = 1
    for index in range(int(count if 1 else 0) >> 1):
        out = ptr32(int(target if 1 else 0) + index * steps[3])
        p = ptr32(int(a if 1 else 0) + index * steps[5])
        mantissa = p[1] & 0xFFFFF | 0x100000
        shift = _BIAS + 20 - (p[1] >> 20 & 0x7FF)
        shift = 0 if shift < 0 else 21 if shift > 21 else shift
        power = mantissa >> shift
        if p[1] >> 31:
            power = 0 - power - int((power << shift ^ mantissa | p[0]) != 0)
        power += _BIAS
        if power >= _HUGE:
            return _NOT_FINITE
        out[lo] = 0
        out[hi] = 0 if power < _TINY else power << 20
    return 0
