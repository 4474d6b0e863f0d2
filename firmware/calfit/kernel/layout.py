"""What the native back ends know of MicroPython's objects, in machine words.

small int   the value, shifted left over a 1 bit
bool        0x0E or 0x1E
float       type, value
long int    type, sign in bit 0, number of digits, address of the digits (of 16 or 32 bits)
tuple       type, length, items...
list        type, capacity, length, address of the items
array       type, typecode, length, address of the items

A bytearray is an array with typecode 1. A memoryview is one too, with bit 7 of the typecode
set if it is writable, and its offset in elements in the bits above.
"""

from array import array
from struct import calcsize

TYPES = (tuple, list, array, bytearray, memoryview, float, int)

# By typecode: the size in bytes, plus 16 if signed or 32 if a float; 0 if it is no number.
KINDS = bytearray(128)
KINDS[1] = 1
for _code in "bBhHiIlLqQfd":
    KINDS[ord(_code)] = calcsize(_code) + (32 if _code in "fd" else 16 * (_code > "Z"))
