"""Doubles as Python objects, for the steps that may allocate but must not lose bits."""

from calfit.errors import CalibrationError
from calfit.kernel import array, zeros
from calfit.kernel.program import Memory, Program
from calfit.programs.solver import solve

if False:
    from collections.abc import Callable, Sequence
    from typing import Any


def _program(name: str) -> "Callable[[array[float], Any], bool]":
    """It replaces its first argument with the result."""
    do = Program(Memory())
    a, b = do.memory.take(2)
    do("load", a)
    do("load", b, 1)
    do(name, a, a, b)
    do("store", a)
    return do.bind()


_add, _subtract, _multiply, _divide, _step, _max, _sqrt = map(
    _program, ("add", "subtract", "multiply", "divide", "step", "max", "sqrt")
)


class Double:
    """A board's float is float32. This does its arithmetic in the kernel instead."""

    def __init__(self, bits: "array[float]") -> None:
        self.bits = bits

    def _apply(self, program: "Callable[[array[float], Any], bool]", other: "Any") -> "Double":
        result = self.bits[:]
        if not program(result, other.bits if type(other) is Double else other):
            raise CalibrationError("a result is too large for a double: rescale the samples")
        return Double(result)

    def __add__(self, other: "Double | float") -> "Double":
        return self._apply(_add, other)

    def __sub__(self, other: "Double | float") -> "Double":
        return self._apply(_subtract, other)

    def __mul__(self, other: "Double | float") -> "Double":
        return self._apply(_multiply, other)

    def __truediv__(self, other: "Double | float") -> "Double":
        return self._apply(_divide, other)

    def __lt__(self, other: "Double | float") -> bool:
        return not self._apply(_step, other).bits[0]

    def __gt__(self, other: "Double | float") -> bool:
        return not (ZERO + other)._apply(_step, self).bits[0]

    def __float__(self) -> float:
        return float(self.bits[0])

    def rounded(self) -> int:
        memory = Memory()
        return memory.count(memory.constant(self.bits))

    def at_least(self, other: "Double | float") -> "Double":
        return self._apply(_max, other)

    def sqrt(self) -> "Double":
        """Of the value, or of zero if rounding has made it negative."""
        return self.at_least(0)._apply(_sqrt, 0)


ZERO = Double(zeros(1))
ONE = ZERO + 1


def dot(a: "Sequence[Double]", b: "Sequence[Double]") -> Double:
    total = ZERO
    for x, y in zip(a, b):
        total += x * y
    return total


def pack(values: "Sequence[Double]") -> "array[float]":
    bits = array("d")
    for value in values:
        bits.extend(value.bits)
    return bits


def unpack(bits: "array[float]") -> list[Double]:
    return [Double(bits[at : at + 1]) for at in range(len(bits))]


class System:
    """A symmetric matrix, given by its entries, to solve for one right-hand side at a time."""

    def __init__(self, size: int, entry: "Callable[[int, int], Double]") -> None:
        do = Program(Memory())
        upper = [do.memory.take(size - i + 1) for i in range(size)]
        vector = do.memory.take(size)
        do("load", vector)
        for i, row in enumerate(upper):
            do.memory.write(row[:-1], pack([entry(i, j) for j in range(i, size)]))
            do("copy", row[-1], vector[i])
        solve(do, upper, (vector,))
        do("store", vector)
        self._solve = do.bind(atomic=False)

    def solve(self, side: "Sequence[Double]") -> list[Double] | None:
        """None if the solver refuses the matrix."""
        bits = pack(side)
        return unpack(bits) if self._solve(bits, None) else None
