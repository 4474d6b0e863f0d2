"""Reads the caller's numbers and writes the caller's arrays, as `kernel` describes them."""

import micropython
from micropython import const

_GO_ON_WORD = const(1)
_WRONG_SIZE_WORD = const(1 << 1 | 1)
_WRONG_TYPE_WORD = const(2 << 1 | 1)
_NOT_FINITE_WORD = const(3 << 1 | 1)
_FALSE = const(0x0E)

# A kind is the size of an item plus these. A lone object has no size, and stands for its address.
_SIGNED = const(16)
_FLOAT = const(32)
_OBJECTS = const(64)
_READ_ONLY = const(128)
_LONG_INT = const(256)

# Words of a job.
_LONE_FLOAT = const(10)
_PLACE = const(12)

# Words of the tools.
_TUPLE_TYPE = const(4)
_LIST_TYPE = const(6)
_ARRAY_TYPE = const(8)
_BYTEARRAY_TYPE = const(10)
_MEMORYVIEW_TYPE = const(12)
_FLOAT_TYPE = const(14)
_INT_TYPE = const(16)
_KINDS = const(18)
_FLOAT_KIND = const(20)
_DIGITS = const(22)  # that a 64-bit int has
_LOAD_LONG = const(24)
_WORKER = const(26)

_TINY = const(32)
_HUGE = const(2016)
_BIAS = const(1023)
_REBIAS = const(1023 - 127)
_LEADING_ZEROS = const(0b01_01_10_11)  # of four bits: two bits for each value of the top three


@micropython.viper
def transfer(tools, job, target, x, y, instruction):
    """Find a row's items in a port, and hand them to the worker: `load` or `store`."""
    size = 4  # of a pointer
    if size << 16 << 16:
        size = 8
    tool = ptr32(tools if 1 else 0)
    slot = ptr32(job if 1 else 0)
    code = ptr16(instruction if 1 else 0)
    items = int(y if code[4] else x if 1 else 0)
    wanted = code[1]
    first = 0
    if not slot[_PLACE] & 1:
        p = ptr32(size * 3 + (slot[_PLACE + 1] << 16 << 16 | slot[_PLACE]))
        p = ptr32(p[1] << 16 << 16 | p[0])
        if code[4] >> 4:
            items = p[3] << 16 << 16 | p[2]
        else:
            first = p[0] * wanted
            wanted *= p[1]
    kind = _OBJECTS
    length = 1
    if not items & 3:
        word = ptr32(items)[0]  # its type
        p = ptr32(items + size)
        apart = 0  # whether the items lie outside it
        if not word ^ tool[_FLOAT_TYPE]:
            kind = slot[_LONE_FLOAT] >> 1
            items += 8 if kind & 8 else size
        elif not (word ^ tool[_ARRAY_TYPE] and word ^ tool[_BYTEARRAY_TYPE]):
            kind = 0
        elif not word ^ tool[_LIST_TYPE]:
            kind = apart = size | _OBJECTS
        elif not word ^ tool[_TUPLE_TYPE]:
            kind |= size
            length = p[0]
            items = int(p) + size
        elif not word ^ tool[_MEMORYVIEW_TYPE]:
            kind = p[0] & _READ_ONLY ^ _READ_ONLY
            first += p[0] >> 8 & 0xFFFFFF
        if not kind & _READ_ONLY - 1:
            q = ptr32(size * 3 + (tool[_KINDS + 1] << 16 << 16 | tool[_KINDS]))
            apart = ptr8((q[1] << 16 << 16 | q[0]) + (p[0] & 127))[0]
            if not apart:
                status = _WRONG_TYPE_WORD if 1 else job
                return status
            kind |= apart
        if apart:
            length = ptr32(int(p) + size)[0]
            p = ptr32(size * 3 + items)
            items = p[1] << 16 << 16 | p[0]
        items = (kind & 15) * first + items
    if wanted ^ length:
        status = _WRONG_SIZE_WORD if 1 else job
        return status
    return (tool[_WORKER + 1] << 16 << 16 | tool[_WORKER] if 1 else job)(
        tools, code[1] if 1 else job, target, items if 1 else job, kind if 1 else job
    )


@micropython.viper
def load(tools, count, target, items, kinds):
    out = ptr32(target if 1 else 0)
    address = int(items if 1 else 0)
    stride = int(kinds if 1 else 0) & 15
    left = int(count if 1 else 0)
    lo = 0
    hi = 1
    while True:
        kind = int(kinds if 1 else 0) & _READ_ONLY - 1
        p = ptr32(address)
        if kind & _OBJECTS:
            value = address
            if stride:
                value = p[1] << 16 << 16 | p[0]
            kind = 4 | _SIGNED
            if value & 1:
                value >>= 1
                if (value >> 31 ^ value) >> 30:  # only a 64-bit chip has such small ints
                    kind = _LONG_INT
            elif value | 16 == _FALSE | 16:
                value >>= 4
            else:
                tool = ptr32(tools if 1 else 0)
                p = ptr32(value)
                size = 8 if hi << 16 << 16 else 4
                if value & 3 or (p[0] ^ tool[_FLOAT_TYPE] and p[0] ^ tool[_INT_TYPE]):
                    status = _WRONG_TYPE_WORD if 1 else items
                    return status
                kind = _LONG_INT | size
                value = tool[_DIGITS] >> 1
                if p[0] ^ tool[_INT_TYPE]:
                    kind = tool[_FLOAT_KIND] >> 1
                    p = ptr32(int(p) + (8 if kind & 8 else size))
                    value = p[0]
        else:
            value = p[0] if kind & 12 else ptr16(p)[0] if kind & 2 else ptr8(p)[0]
            if kind & _SIGNED:
                high = hi << (stride << 3) - 1
                value = (value ^ high) - high

        if kind & (_LONG_INT | 8):
            if not kind & _FLOAT:
                tool = ptr32(tools if 1 else 0)
                status = (tool[_LOAD_LONG + 1] << 16 << 16 | tool[_LOAD_LONG] if 1 else items)(
                    out if 1 else items,
                    p if 1 else items,
                    kind if 1 else items,
                    value if 1 else items,
                )
                if int(status if 1 else 0) >> 1:
                    break
                p = out
            value = p[0]
            high = p[1]
            exponent = high >> 20 & 0x7FF
            if exponent >= _HUGE:
                break
            if exponent < _TINY:
                value = high = 0
        else:  # `high` gets the sign, and the exponent less the one that the leading bit will add
            high = _BIAS + 30
            if kind & _FLOAT:
                exponent = value >> 23 & 0xFF
                if exponent + 1 >> 8:
                    break
                high = (value >> 20 & 0x800) + exponent + _REBIAS
                value = (value & 0x7FFFFF) << 8
                if exponent:
                    value |= hi << 31
                    high -= 1
            elif value >> 31 and kind & _SIGNED:
                value = 0 - value
                high += 0x800
            if value:
                if not value >> 31:
                    if not value >> 16:
                        value <<= 16
                        high -= 16
                    if not value >> 24:
                        value <<= 8
                        high -= 8
                    if not value >> 28:
                        value <<= 4
                        high -= 4
                    exponent = _LEADING_ZEROS >> (value >> 28 & 14) & 3
                    value <<= exponent
                    high -= exponent
                high = int(uint(value) >> 11) + (high << 20)
                value <<= 21
            else:
                high = 0
        out[lo] = value
        out[hi] = high
        left -= 1
        if not left:
            break
        out = ptr32(int(out) + 8)
        address += stride
    status = (_NOT_FINITE_WORD if left else _GO_ON_WORD) if 1 else items
    return status


@micropython.viper
def count_digits(long_int) -> int:
    width = 1
    return ptr32(long_int if 1 else 0)[4 if width << 16 << 16 else 2]


@micropython.viper
def load_long(target, item, kinds, value) -> int:
    """Round an int of up to 64 bits: an array's item, a wide small int in `value`, or a long
    int, in which case `value` is the most digits that it may have. Returns 1 if it has more.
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
            return 1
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
def store(tools, count, source, items, kinds):
    p = ptr32(source if 1 else 0)
    out = ptr8(items if 1 else 0)
    kind = int(kinds if 1 else 0)
    left = int(count if 1 else 0)
    lo = 0
    while not kind & (_OBJECTS | _READ_ONLY):
        low = uint(p[0])
        high = uint(p[1])
        exponent = int(high >> 20 & 0x7FF)
        if not kind ^ (_FLOAT | 4):
            if not exponent - (_REBIAS + 1) >> 31 | _REBIAS + 0xFE - exponent >> 31:
                carry = ((low >> 29 & 1) + 0xFFFFFFF + (low & 0x1FFFFFFF)) >> 29
                low = ((high >> 31 << 8) + exponent - _REBIAS << 23) + carry + (low >> 29)
                low += (high & 0xFFFFF) << 3
            elif exponent > _REBIAS:
                low = (high >> 31 << 8 | 0xFF) << 23
            else:
                low = uint(0)
        elif not kind & _FLOAT:
            sign = int(high >> 31)
            bits32 = uint((lo + 1 << 16 << 16) - 1)
            high = high & 0xFFFFF | 0x100000
            shift = _BIAS + 52 - exponent
            if shift >> 31:
                if shift < -11:
                    high = low = bits32
                else:
                    high = high << 0 - shift | low >> 32 + shift
                    low = low << 0 - shift & bits32
            else:
                fraction = uint(0)
                if shift >> 5:
                    fraction = low
                    low = high
                    high = uint(0)
                    shift = 31 if shift >> 6 else shift - 32
                if shift:
                    fraction = low << 32 - shift & bits32 | int(fraction != uint(0))
                    low = (high << 32 - shift | low >> shift) & bits32
                    high >>= shift
                if fraction >> 31 and (fraction << 1 | low & 1) & bits32:  # ties to even
                    low = (low + 1) & bits32
                    high += int(low == uint(0))
            if sign or high | low >> ((kind << 3) - 1 & 31):
                spare = 64 - ((kind & 15) << 3) + (kind >> 4)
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
        if kind & 12:
            ptr32(out)[lo] = low
            if kind & 8:
                ptr32(out)[lo + 1] = high
        elif kind & 2:
            ptr16(out)[lo] = low
        else:
            out[lo] = low
        left -= 1
        if not left:
            break
        p = ptr32(int(p) + 8)
        out = ptr8((kind & 15) + int(out))
    status = (_WRONG_TYPE_WORD if left else _GO_ON_WORD) if 1 else items
    return status
