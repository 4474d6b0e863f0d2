"""Runs a kernel program on many rows at once with numpy, to the same bits as row by row.

Each cell holds a column: its value in every row. A sum or a range that carries on from row to row
is accumulated in the rows' order. The run assumes that every row takes the first one's branches,
and that any other cell which it inherits from the row before has not changed. It then keeps the
rows up to the first for which that was false, or which meets a limit of the kernel's numbers, and
leaves that row to the kernel.
"""

from collections.abc import Callable, MutableSequence, Sequence
from typing import Any, NamedTuple

import numpy as np

from calfit_host.arrays import Floats

Column = Any  # an array with a value for each row, or one number for them all

RESULT_LIMITS = 2.0**-991, 2.0**993  # beyond these the kernel gives zero, or stops
_FACTOR_LIMITS = 2.0**-400, 2.0**400  # the same, for what "update" multiplies
_BINARY: dict[str, Callable[[Column, Column], Column]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "step": np.greater_equal,
}
_UNARY: dict[str, Callable[[Column], Column]] = {
    "sqrt": np.sqrt,
    "exponent": lambda a: np.where(a, np.frexp(a)[1] - 1, -1023),
    "power2": lambda a: np.ldexp(1.0, np.floor(np.clip(a, -1000, 1000)).astype(int)),
}
_PRODUCTS = {"add_product": np.add, "subtract_product": np.subtract}


class Instruction(NamedTuple):
    """As `calfit.kernel.plain` describes it, with operands and steps counted in cells."""

    name: str
    length: int
    target: int
    target_step: int
    a: int
    a_step: int
    b: int
    b_step: int


@np.errstate(all="ignore")
def run(code: Sequence[Instruction], cells: MutableSequence[float], ports: Sequence[Floats]) -> int:
    """How many of the ports' first rows were run, each with success. It may be none."""
    rows = _Rows(cells, ports)
    at = 0
    while rows.count and code[at].name != "halt":
        at += 1 + rows.do(code[at])
    return rows.commit() if rows.count and not code[at].target else 0


class _Rows:
    def __init__(self, cells: MutableSequence[float], ports: Sequence[Floats]) -> None:
        self._cells, self._ports = cells, ports
        self.count = self._size = len(ports[0])  # of the rows that are right so far
        self._written: dict[int, Column] = {}
        self._accumulated: set[int] = set()
        self._inherited: set[int] = set()  # cells that were read before they were written
        self._tested: set[int] = set()  # the same, but only for being zero

    def do(self, instruction: Instruction) -> int:
        """Returns how many instructions to skip."""
        name, length, target, target_step, a, a_step, b, b_step = instruction
        if name == "skip":
            return target // 2 if self._is_set(a) else 0
        if name == "load" and a < len(self._ports) and self._ports[a].shape[1] == length:
            for at, column in enumerate(self._ports[a].T):
                self._write(target + at, self._checked(column))
        elif name == "update":
            vector = [self._checked(self._read(a + at), _FACTOR_LIMITS) for at in range(length)]
            products = (left * right for at, left in enumerate(vector) for right in vector[at:])
            for cell, product in enumerate(products, target):
                self._accumulate(np.add, cell, product)
        elif name == "widen":
            for at in range(length):
                self._accumulate(np.minimum, target + at, self._read(a + at))
                self._accumulate(np.maximum, b + at, self._read(a + at))
        else:
            for at in range(length):
                self._element(name, target + at * target_step, a + at * a_step, b + at * b_step)
        return 0

    def commit(self) -> int:
        for cell in (self._inherited | self._tested) & self._written.keys():
            before, after = self._cells[cell], self._written[cell]
            same = after == before if cell in self._inherited else (after != 0) == (before != 0)
            self._keep_while(same, and_one_more=True)
        for cell, column in self._written.items():
            self._cells[cell] = column[self.count - 1] if np.ndim(column) else column
        return self.count

    def _element(self, name: str, target: int, a: int, b: int) -> None:
        if name == "copy":
            self._write(target, self._read(a))
        elif name == "add" and target == a != b and a not in self._written:
            self._checked(self._accumulate(np.add, target, self._read(b)))
        elif name in _BINARY:
            self._write(target, self._checked(_BINARY[name](self._read(a), self._read(b))))
        elif name in _UNARY:
            self._write(target, self._checked(_UNARY[name](self._read(a))))
        elif name in _PRODUCTS:
            product = self._checked(self._read(a) * self._read(b))
            self._write(target, self._checked(_PRODUCTS[name](self._read(target), product)))
        else:
            self.count = 0

    def _read(self, cell: int) -> Column:
        if cell in self._written:
            return self._written[cell]
        self._inherited.add(cell)
        return self._cells[cell]

    def _is_set(self, cell: int) -> bool:
        if cell not in self._written:
            self._tested.add(cell)
            return self._cells[cell] != 0
        truths = np.atleast_1d(self._written[cell] != 0)
        self._keep_while(truths == truths[0])
        return bool(truths[0])

    def _write(self, cell: int, column: Column) -> None:
        if cell in self._accumulated:  # so the next row does not carry on from that total
            self.count = min(self.count, 1)
        self._written[cell] = column

    def _accumulate(self, operation: np.ufunc, cell: int, column: Column) -> Column:
        if cell in self._written:
            self._write(cell, operation(self._written[cell], column))
        else:
            series = np.empty(1 + self._size)
            series[0], series[1:] = self._cells[cell], column
            self._written[cell] = operation.accumulate(series)[1:]
            self._accumulated.add(cell)
        return self._written[cell]

    def _checked(self, column: Column, limits: tuple[float, float] = RESULT_LIMITS) -> Column:
        column = column + 0.0  # which makes a truth a number, and a negative zero a plain one
        sizes = np.abs(column)
        if not (sizes.min() >= limits[0] and sizes.max() < limits[1]):
            self._keep_while((sizes < limits[1]) & ((sizes >= limits[0]) | (sizes == 0)))
        return column

    def _keep_while(self, truths: Column, and_one_more: bool = False) -> None:
        if not np.all(truths):
            self.count = min(self.count, int(np.argmin(truths)) + and_one_more)
