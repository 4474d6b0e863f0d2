"""Builds the programs that a back end runs, and chooses that back end."""

import sys

from calfit import kernel
from calfit.kernel import FLAG, ONE, ZERO, array, zeros

if False:
    from collections.abc import Callable
    from typing import Any


class Memory:
    """An `array('d')` that is handed out as ranges of cell numbers.

    A board's heap seldom has room to move a large array, so `cells` is made only when it is
    first wanted, which is best after all have been taken.
    """

    def __init__(self, cells: "array[float] | None" = None) -> None:
        self._cells, self.used = cells, 3
        self._presets: dict[int, Any] = {ONE: 1.0} if cells is None else {}
        self.numbers: dict[float, int] = {}  # constants that programs share

    @property
    def cells(self) -> "array[float]":
        if self._cells is None:
            self._cells = zeros(self.used)
        cells = self._cells
        if self.used > len(cells):
            cells.extend(zeros(self.used - len(cells)))
        if self._presets:
            presets, self._presets = self._presets, {}
            for cell, value in presets.items():
                if isinstance(value, float):
                    cells[cell] = value
                elif isinstance(value, tuple):
                    do = Program(self)
                    do("load", cell)
                    do("load", FLAG, 1)
                    do("divide", cell, cell, FLAG)
                    do.bind()(*value)
                else:  # which a board's floats may not hold
                    self.write(cell, value)
        return cells

    def take(self, count: int) -> range:
        self.used += count
        if self.used > 8192:  # an instruction holds byte offsets in 16 bits
            raise OverflowError("a program has too many cells")
        return range(self.used - count, self.used)

    def preset(self, cell: int, value: "Any") -> int:
        """To a number, or to the quotient of a pair of ints."""
        self._presets[cell] = value
        return cell

    def constant(self, value: "Any") -> int:
        return self.preset(self.take(1)[0], value)

    def write(self, cells: int | range, values: "Any") -> None:
        do = Program(self)
        do("load", cells)
        if not do.bind()(values, None):
            raise ValueError("expected finite numbers, and the right count of them")

    def read(self, cells: range, typecode: str = "d") -> "array[Any]":
        values = zeros(len(cells), typecode)
        do = Program(self)
        do("store", cells)
        do.bind()(values, None)
        return values

    def count(self, cell: int) -> int:
        """A cell as an exact int."""
        return int(self.read(range(cell, cell + 1), "q")[0])


class Program:
    """Collects operations: `do("add", target, a, b)` means `target = a + b`.

    An operand is a range of cells, or one cell that stands for every element. Elements are
    done in order, so a single target cell accumulates. An instruction is eight 16-bit words:
    operation, count, then a byte offset and a byte step for each of target, a and b.
    """

    def __init__(self, memory: Memory) -> None:
        if not kernel.backend:
            require()
        self.memory = memory
        self.flag = FLAG  # a scratch cell; a program that can be interrupted needs its own
        self._code = array("H")
        self._skips: list[int] = []
        self._last = ""

    def __call__(
        self, name: str, target: int | range, a: int | range = 0, b: int | range = 0
    ) -> None:
        if name in kernel.backend.pending:
            require(name)
        words = [kernel.backend.OPERATIONS.index(name), 1]
        counted = False
        for cells in (target, a, b):
            if isinstance(cells, int):
                words += (8 * cells, 0)
                continue
            words += (8 * cells.start, 8 * cells.step)
            if not counted:
                words[1], counted = len(cells), True
        if words[1] and not (name == self._last and self._extend(words)):
            self._code.extend(array("H", words))
            alone = ("halt", "skip", "load", "store", "update", "search", "sort", "polynomial")
            self._last = "" if name in alone else name

    def _extend(self, words: list[int]) -> bool:
        """Lengthen the last instruction instead, if this one carries on where it ends."""
        last = self._code[-8:]
        for at in (2, 4, 6):
            gap = words[at] - last[at]
            step = gap if last[1] == 1 else last[at + 1]
            if gap < 0 or gap != last[1] * step or (words[1] > 1 and words[at + 1] != step):
                return False
            last[at + 1] = step
        last[1] += words[1]
        self._code[-8:] = last
        return True

    def include(self, other: "Program") -> None:
        """Go on with the operations of an unfinished program on the same memory."""
        self._code.extend(other._code)
        self._last = ""

    def unless(self, flag: int) -> "Program":
        """`with do.unless(flag):` holds operations that run only while that cell is zero."""
        self("skip", 0, flag)
        return self

    def __enter__(self) -> None:
        self._skips.append(len(self._code))

    def __exit__(self, *_: object) -> None:
        start = self._skips.pop()
        self._code[start - 6] = 2 * (len(self._code) - start)
        self._last = ""

    def require(self, a: int, b: int, status: int) -> None:
        """Halt with `status` unless a >= b."""
        self("step", self.flag, a, b)
        with self.unless(self.flag):
            self("halt", status)

    def bind(
        self,
        refuse: "Callable[[int], Any]" = lambda status: False,
        atomic: bool = True,
        many: bool = False,
    ) -> "Callable[..., Any]":
        """A function of two ports that runs the program: True, or else `refuse(status)`.

        An `atomic` program excludes interrupts and threads. With `many` the function also
        takes a third port, which all rows share, and a count of rows. It runs once for each, and
        returns how many succeeded, or if none did, the last status with a minus sign.
        """
        code = self.code()
        return kernel.backend.bind(self.memory.cells, code, refuse, atomic, many)  # type: ignore[no-any-return]

    def code(self) -> "array[int]":
        """The finished program. It can be bound to any copy of the memory's cells."""
        if self._last != "end":
            self("halt", 0)
            self._last = "end"
        return self._code


def doubles(values: "Any") -> "array[float]":
    """Exact, whereas on a board `array('d', values)` passes each value through float32."""
    result = array("d")
    for start in range(0, len(values), 256):
        chunk = values[start : start + 256]
        memory = Memory()
        cells = memory.take(len(chunk))
        memory.write(cells, chunk)
        result.extend(memory.read(cells))
    return result


def select(name: str) -> None:
    """Use a back end for the programs built from now on, if it passes a known-answer check."""
    require(backend=__import__("calfit.kernel." + name, None, None, ("bind",)))


def require(*operations: str, backend: "Any" = None) -> None:
    """Load and check the machine code of these, if it is among the back end's `pending` ones."""
    before = kernel.backend
    if before and not (backend or before.pending & set(operations)):
        return
    backend = backend or before or __import__("calfit.kernel." + _fastest(), None, None, ("bind",))
    pending = set(backend.pending)
    try:
        kernel.backend = backend
        for name in operations:
            if name in backend.pending:
                backend.load(name)
        if not _answers_rightly():
            raise RuntimeError(backend.__name__ + " gives wrong answers on this firmware")
    except BaseException:
        kernel.backend, backend.pending = before, pending
        raise


def _answers_rightly() -> bool:
    """It reads each kind of object whose layout the native back ends rely on. For an operation
    that is pending, others that give the same bits stand in, if they are loaded.
    """
    do, pending = Program(Memory()), kernel.backend.pending
    cells = do.memory.take(10)
    do("load", cells[:3])
    if "update" not in pending:
        do("update", cells[3:5], cells[:2], cells[6])
    elif "multiply" not in pending:
        do("add_product", cells[3:5], cells[:2], cells[0])
        do("add_product", cells[5], cells[1], cells[1])
    if "divide" not in pending:
        do("multiply", cells[2], cells[2], cells[4])
        do("divide", cells[2], cells[2], cells[4])
    if "multiply" not in pending:
        do("subtract_product", cells[2], cells[3], cells[5])
    one = ONE if "search" in pending else FLAG
    if one == FLAG:  # which must find the 1, once it lies after the 0
        do("copy", cells[8], ONE)
        do("copy", cells[9], ZERO)
        do("sort", cells[8:])
        do("search", FLAG, ONE, cells[8:])
    a, b, y = cells[:3]  # y += one + a * (a - b) + b * (a - b)**2
    do("polynomial", range(y, 3 * y, y), range(b, b + 2 * a, a), range(one, one + 2 * a, a))
    do("store", cells[2], 1)
    run, results = do.bind(), zeros(3)
    ports = (16777217, -0.375, 7**15), [True, 5, False], memoryview(array("h", (9, 2, -3, 6)))[1:]
    for at, port in enumerate(ports):
        run(port, memoryview(results)[at : at + 1])
    if "multiply" in pending:
        return bytes(results) == bytes.fromhex("1587f4412c8ae44200000000004053400000000000004dc0")
    return bytes(results) == bytes.fromhex("1087f4382c0ae042e5ff4732002439c383002422001241c3")


def _fastest() -> str:
    mpy = getattr(sys.implementation, "_mpy", 0)
    if not mpy >> 10:  # no architecture for native code
        return "plain"
    if "RP2040" in sys.implementation._machine and mpy & 0x3FF == 0x306:
        from machine import mem8

        if mem8[0x13] >= 2:  # the first boot ROM has no doubles
            return "rp2040"
    return "viper"
