"""CPython's objects, laid out as a 32-bit MicroPython with float32 holds them."""

import struct
from array import array

from chips.runtime import BASE, HEAP, SIZE, Crash

NONE, FALSE, TRUE = 0x06, 0x0E, 0x1E
_GUARD = b"\xa5" * 16
_WRITABLE = 128


class Single(float):
    """Stands for `float` in the kernel's source, which adds two to learn their precision."""

    def __add__(self, other):
        return array("f", [float(self) + other])[0]


class Function:
    """Machine code, and the context through which it finds MicroPython's routines."""

    def __init__(self, address, context):
        self.address, self.context = address, context

    def fields(self, heap):
        return self.context, 0, self.address


class Heap:
    """Holds the arguments of one call. Each block lies between guards, to show a stray write."""

    def __init__(self, cpu):
        self._memory, self._start = cpu.memory, BASE + HEAP
        self._image = bytearray(_GUARD)
        self._known = {}
        self._buffers = []

    def block(self, data):
        address = self._start + len(self._image)
        self._image += data + _GUARD[: -len(data) % 16] + _GUARD
        return address

    def words(self, *values):
        return self.block(struct.pack(f"<{len(values)}I", *values))

    def word(self, value):
        """The machine word that stands for an object."""
        if value is None or isinstance(value, bool):
            return {None: NONE, False: FALSE, True: TRUE}[value]
        if isinstance(value, int) and -(2**30) <= value < 2**30:
            return (value << 1 | 1) & 0xFFFFFFFF
        if value is Single:
            return self.word(float)
        if id(value) not in self._known:
            kind = 0 if isinstance(value, type) else self.word(type(value))
            self._known[id(value)] = (self.words(kind, *self._fields(value)), value)
        return self._known[id(value)][0]

    def _fields(self, value):
        if isinstance(value, Function):
            return value.fields(self)
        if isinstance(value, float):
            return struct.unpack("<I", array("f", [value]))
        if isinstance(value, int):
            count = (value.bit_length() + 15) // 16
            digits = self.block(abs(value).to_bytes(2 * count, "little"))
            return count << 2 | (value < 0), count, digits
        if isinstance(value, tuple):
            return len(value), *map(self.word, value)
        if isinstance(value, list):
            return len(value) + 1, len(value), self.words(*map(self.word, value), 0)
        if isinstance(value, (array, bytearray, memoryview)):
            return self._buffer(value)
        if isinstance(value, Cell):
            return (self.word(value.content),)
        return ()

    def _buffer(self, value):
        view = memoryview(value)
        address = self.block(view.tobytes())
        if not view.readonly:
            self._buffers.append((address - self._start, view.cast("B")))
        typecode = 1 if isinstance(value, bytearray) else ord(view.format)
        if not isinstance(value, memoryview):
            return typecode, len(view), address
        offset = 3  # as if it were a slice of something longer
        typecode |= offset << 8 | (0 if view.readonly else _WRITABLE)
        return typecode, len(view), address - offset * view.itemsize

    def __enter__(self):
        assert HEAP + len(self._image) <= SIZE
        self._span = slice(HEAP, HEAP + len(self._image))
        self._memory[self._span] = self._image

    def __exit__(self, *_):
        """Copy the arrays back. Nothing else may have changed."""
        after = self._memory[self._span]
        while self._buffers:
            start, view = self._buffers.pop()
            end = start + len(view)
            if after[start:end] != self._image[start:end]:
                view[:] = self._image[start:end] = after[start:end]
            view.release()
        if after != self._image:
            raise Crash("the call wrote outside its arrays")


class Cell:
    """A variable that a nested function takes from the one around it."""

    def __init__(self, content):
        self.content = content


def result(word):
    """The object that a returned word stands for."""
    if word & 1:
        return (word ^ 1 << 31) - (1 << 31) >> 1
    return {NONE: None, FALSE: False, TRUE: True}[word]
