"""Reads the caller's numbers and writes the caller's arrays, as `kernel` describes them."""

import micropython
from micropython import const

_WRONG_SIZE = const(1)
_WRONG_TYPE = const(2)
_NOT_FINITE = const(3)

# A kind is the size of an item plus these.
_SIGNED = const(16)
_FLOAT = const(32)
_OBJECTS = const(64)
_LONG_INT = const(128)
_READ_ONLY = const(256)

# Words of the tuple of tools.
_TUPLE_TYPE = const(2)
_LIST_TYPE = const(3)
_ARRAY_TYPE = const(4)
_BYTEARRAY_TYPE = const(5)
_MEMORYVIEW_TYPE = const(6)
_FLOAT_TYPE = const(7)
_INT_TYPE = const(8)
_KINDS = const(9)
_FLOAT_KIND = const(10)
_DIGITS = const(11)  # that a 64-bit int has
_WORKER = const(12)
_LOAD_LONG = const(13)

_TINY = const(32)
_HUGE = const(2016)
_BIAS = const(1023)
_REBIAS = const(1023 - 127)
_FALSE = const(0x0E)


@micropython.viper
def transfer(target, port, first, count, length, tools) -> int:
    """Find a row's items in a port, and hand them to the worker: `load` or `store`."""
    width = 1
    if width << 16 << 16:
        width = 2
    tool = ptr32(tools if 1 else 0)
    word = int(port if 1 else 0)
    index = int(first if 1 else 0)
    kind = _OBJECTS | width << 2
    found = 1
    items = 0  # for a lone number
    if not word & 3:
        p = ptr32(word)
        word = p[0]
        if word == tool[width * _TUPLE_TYPE]:
            found = p[width]
            items = int(p) + (width << 3)
        elif word != tool[width * _FLOAT_TYPE]:
            if word != tool[width * _LIST_TYPE]:
                if word == tool[width * _MEMORYVIEW_TYPE]:
                    index += p[width] >> 8 & 0xFFFFFF
                    kind = 0 if p[width] & 128 else _READ_ONLY
                elif word == tool[width * _ARRAY_TYPE] or word == tool[width * _BYTEARRAY_TYPE]:
                    kind = 0
                else:
                    p = ptr32(0)
            if int(p):
                found = p[width << 1]
                q = ptr32(int(p) + width * 12)
                items = q[1] << 16 << 16 | q[0]
                if not kind & _OBJECTS:
                    q = ptr32(int(tool) + width * (_KINDS << 2))
                    q = ptr32((q[1] << 16 << 16 | q[0]) + width * 12)
                    kind |= ptr8(q[1] << 16 << 16 | q[0])[p[width] & 127]
                    if not kind & 15:
                        return _WRONG_TYPE
    if found ^ int(length if 1 else 0):
        return _WRONG_SIZE
    q = ptr32(int(tool) + width * (_WORKER << 2))
    status = (q[1] << 16 << 16 | q[0] if 1 else ...)(
        target,
        (items + index * (kind & 15) if 1 else ...),
        (kind if 1 else ...),
        count,
        port,
        tools,
    )
    return int(status if 1 else 0) >> 1


@micropython.viper
def load(target, items, kinds, count, lone, tools) -> int:
    out = ptr32(target if 1 else 0)
    address = int(items if 1 else 0)
    stride = int(kinds if 1 else 0) & 15
    left = int(count if 1 else 0)
    lo = 0
    hi = 1
    while True:
        kind = int(kinds if 1 else 0) & 127
        p = ptr32(address)
        if kind & _OBJECTS:
            value = p[1] << 16 << 16 | p[0] if address else int(lone if 1 else 0)
            kind = 4 | _SIGNED
            if value & 1:
                value >>= 1
                if (value ^ value >> 31) >> 30:  # only a 64-bit chip has such small ints
                    kind = _LONG_INT
            elif value | 16 == _FALSE | 16:
                value >>= 4
            elif value & 3:
                return _WRONG_TYPE
            else:
                tool = ptr32(tools if 1 else 0)
                p = ptr32(value)
                if p[0] == tool[stride * _FLOAT_TYPE >> 2]:
                    kind = tool[stride * _FLOAT_KIND >> 2] >> 1
                    p = ptr32(value + (8 if kind & 8 else stride))
                    value = p[0]
                elif p[0] == tool[stride * _INT_TYPE >> 2]:
                    kind = _LONG_INT | stride
                    value = tool[stride * _DIGITS >> 2] >> 1
                else:
                    return _WRONG_TYPE
        else:
            value = ptr8(p)[0] if kind & 1 else ptr16(p)[0] if kind & 2 else p[0]
            if kind & _SIGNED:
                sign = hi << (stride << 3) - 1
                value = (value ^ sign) - sign

        exponent = _BIAS + 30
        if kind == _FLOAT | 8:
            high = p[1]
            exponent = high >> 20 & 0x7FF
            if exponent >= _HUGE:
                return _NOT_FINITE
            if exponent < _TINY:
                value = high = 0
        elif kind & (_LONG_INT | 8):
            tool = ptr32(int(tools if 1 else 0) + (_LOAD_LONG << 2))
            if hi << 16 << 16:
                tool = ptr32(int(tool) + (_LOAD_LONG << 2))
            status = (tool[1] << 16 << 16 | tool[0] if 1 else ...)(
                (out if 1 else ...), (p if 1 else ...), (kind if 1 else ...), (value if 1 else ...)
            )
            if int(status):
                return _NOT_FINITE
            value = out[0]
            high = out[1]
        else:
            sign = value >> 31 & 1 if kind & (_SIGNED | _FLOAT) else 0
            if kind & _FLOAT:
                high = value >> 23 & 0xFF
                if high == 0xFF:
                    return _NOT_FINITE
                exponent = high + _REBIAS - 1
                value = (value & 0x7FFFFF) << 8
                if high:
                    value |= hi << 31
                else:
                    exponent += 1
            elif sign:
                value = 0 - value
            high = 0
            if value:
                if not value >> 16:
                    value <<= 16
                    exponent -= 16
                if not value >> 24:
                    value <<= 8
                    exponent -= 8
                if not value >> 28:
                    value <<= 4
                    exponent -= 4
                while not value >> 31:
                    value <<= 1
                    exponent -= 1
                high = (sign << 31 | exponent << 20) + (value >> 11 & 0x1FFFFF)
                value <<= 21
        out[lo] = value
        out[hi] = high
        left -= 1
        if not left:
            return 0
        out = ptr32(int(out) + 8)
        address += stride


@micropython.viper
def count_digits(long_int) -> int:
    width = 1
    return ptr32(long_int if 1 else 0)[4 if width << 16 << 16 else 2]


@micropython.viper
def load_long(target, item, kinds, value) -> int:
    """Round an int of up to 64 bits: an array's item, a wide small int in `value`, or a long
    int, in which case `value` is the most digits that it may have.
    """
    out = ptr32(target if 1 else 0)
    p = ptr32(item if 1 else 0)
    kind = int(kinds if 1 else 0)
    lo = 0
    hi = 1
    bits32 = (hi << 16 << 16) - 1
    if kind > _LONG_INT:
        width = kind >> 2 & 3
        sign = p[width] & 1
        halves = p[width << 1]
        if halves > int(value if 1 else 0):
            return _NOT_FINITE
        if int(value if 1 else 0) == 2:
            halves <<= 1
        p = ptr32(int(p) + width * 12)
        digits = ptr16(p[1] << 16 << 16 | p[0])
        high = low = 0
        while halves:
            halves -= 1
            high = high << 16 | low >> 16 & 0xFFFF
            low = (low << 16 | digits[halves]) & bits32
    else:
        if kind == _LONG_INT:
            low = int(value if 1 else 0) & bits32
            high = int(value if 1 else 0) >> 16 >> 16 & bits32
        else:
            low = p[0]
            high = p[1]
        sign = high >> 31 & 1 if kind != 8 else 0
        if sign:
            low = (0 - low) & bits32
            high = (int(low == 0) + (high ^ -1)) & bits32
    exponent = _BIAS + 62
    if not high:
        high = low
        low = 0
        exponent -= 32
    if high:
        while not high >> 31:
            high = high << 1 | low >> 31 & 1
            low = low << 1 & bits32
            exponent -= 1
        # The last 24 bits take the rounding, and pass on its carry.
        tail = (low & 0xFFFFFF) + 0x3FF + (low >> 11 & 1) >> 11
        middle = ((high & 0x7FF) << 8 | low >> 24 & 0xFF) + (tail >> 13)
        low = middle << 13 | tail & 0x1FFF
        high = (sign << 31 | exponent << 20) + (high >> 11 & 0x1FFFFF) + (middle >> 19)
    out[lo] = low
    out[hi] = high
    return 0


@micropython.viper
def store(source, items, kinds, count, lone, tools) -> int:
    p = ptr32(source if 1 else 0)
    out = ptr8(items if 1 else 0)
    kind = int(kinds if 1 else 0)
    if kind >= _OBJECTS:
        return _WRONG_TYPE
    size = kind & 15
    one = 1
    bits32 = uint((one << 16 << 16) - 1)
    for _ in range(int(count if 1 else 0)):
        low = uint(p[0])
        high = uint(p[1])
        sign = int(high >> 31)
        exponent = int(high >> 20 & 0x7FF)
        if kind == _FLOAT | 4:
            if exponent <= _REBIAS:
                low = uint(0)
            elif exponent >= _REBIAS + 0xFF:
                low = uint(sign << 8 | 0xFF) << 23
            else:
                carry = (low & 0x1FFFFFFF) + 0xFFFFFFF + (low >> 29 & 1) >> 29
                low = (low >> 29 | (high & 0xFFFFF) << 3) + carry
                low += (sign << 8 | exponent - _REBIAS) << 23
        elif kind < _FLOAT:
            high = high & 0xFFFFF | 0x100000
            shift = _BIAS + 52 - exponent
            if shift > 64:
                shift = 64
            fraction = 0
            while shift > 0:
                bits = shift if shift < 16 else 16
                fraction = int(low << 16 - bits) & 0xFFFF | int(fraction != 0)
                low = (high << 32 - bits | low >> bits) & bits32
                high >>= bits
                shift -= bits
            if fraction + int(low & 1) > 0x8000:
                low = (low + 1) & bits32
                high += int(low == uint(0))
            if shift < -11:
                high = low = bits32
            elif shift:
                high = high << 0 - shift | low >> 32 + shift
                low = low << 0 - shift & bits32

            spare = 64 - (size << 3) + (kind >> 4)
            most_high = bits32 >> spare if spare < 32 else uint(0)
            most_low = bits32 if spare < 32 else bits32 >> spare - 32
            if sign and kind < _SIGNED:
                high = low = uint(0)
            elif high > most_high or (high == most_high and low > most_low):
                high = most_high ^ 0 - sign
                low = most_low ^ 0 - sign
            elif sign:
                high = (high ^ -1) + int(low == uint(0))
                low = uint(0) - low
        if size == 8:
            ptr32(out)[one] = high
        index = 0
        if size & 1:
            out[index] = low
        elif size & 2:
            ptr16(out)[index] = low
        else:
            ptr32(out)[index] = low
        p = ptr32(int(p) + 8)
        out = ptr8(int(out) + size)
    return 0
