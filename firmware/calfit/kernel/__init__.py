"""IEEE-754 double arithmetic that needs no heap, and gives the same bits on every platform.

An algorithm is written once, as a `Program` of vector operations on the cells of a `Memory`.
A back end runs a whole program in one call, since on a microcontroller a call costs more than
the arithmetic. `plain.py` defines the operations; `viper` and `rp2040` match it bit for bit.

The native back ends read the caller's objects directly. In machine words:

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

# A board searches its flash at each `import array`, so the rest of the kernel takes it from here.
from array import array as array

if False:
    from typing import Any

# Every Memory starts with these cells.
ZERO = 0
ONE = 1
FLAG = 2

# Why a back end stopped a program. A program's own "halt" uses numbers from 64.
WRONG_SIZE = 1
WRONG_TYPE = 2
NOT_FINITE = 3

TYPES = (tuple, list, array, bytearray, memoryview, float, int)

# By typecode: the size in bytes, plus 16 if signed or 32 if a float; 0 if it is no number.
KINDS = bytearray(128)
for name, size in zip(b"\1bBhHiIqQfd", (1, 17, 1, 18, 2, 20, 4, 24, 8, 36, 40)):
    KINDS[name] = size
KINDS[ord("L")] = size = len(bytes(array("L", (0,))))
KINDS[ord("l")] = size + 16

backend: "Any" = None  # a module, chosen by `program.require`


def zeros(count: int, typecode: str = "d") -> "array[Any]":
    """Unlike an array made from bytes, this needs no second block of its size."""
    return array(typecode, memoryview(bytes(count)))
