"""Doubles as Python objects, for the steps that may allocate but must not lose bits."""

import calfit.kernel as kernel
from calfit.errors import CalibrationError
from calfit.kernel import array, zeros
from calfit.kernel.program import Memory, Program
from calfit.programs.solver import solve

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

    Operator = Callable[["Double", "Double | float"], "Double"]

TOO_LARGE = "a result is too large for a double: rescale the samples"
_LARGEST_KEPT = 10  # terms: an ellipsoid's
_MOST_KEPT = 8
_kept: "dict[tuple[Any, ...], Any]" = {}


def kept(build: "Callable[[int], Any]", size: int) -> "Any":
    """`build(size)`. Building a program takes far longer than running it, so small ones stay."""
    key = build, size, kernel.backend
    built = _kept.get(key)
    if not built:
        built = build(size)
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        if size <= _LARGEST_KEPT:
            _kept[key] = built
    return built


def _operator(name: str, backwards: bool = False) -> "Operator":
    do = Program(Memory())
    a, b = do.memory.take(2)
    do("load", a)
    do("load", b, 1)
    do(name, a, *((b, a) if backwards else (a, b)))
    do("store", a)
    run = do.bind()

    def apply(self: "Double", other: "Any") -> "Double":
        bits = self.bits[:]
        if run(bits, other.bits if type(other) is Double else other):
            return Double(bits)
        raise CalibrationError(TOO_LARGE)

    return apply


class Double:
    """A board's float is float32. This does its arithmetic in the kernel instead."""

    __add__, __sub__ = _operator("add"), _operator("subtract")
    __mul__, __truediv__ = _operator("multiply"), _operator("divide")
    at_least, _root = _operator("max"), _operator("sqrt")
    _reaches, _is_reached = _operator("step"), _operator("step", backwards=True)

    def __init__(self, bits: "array[float]") -> None:
        self.bits = bits

    def __lt__(self, other: "Double | float") -> bool:
        return not self._reaches(other).bits[0]

    def __gt__(self, other: "Double | float") -> bool:
        return not self._is_reached(other).bits[0]

    def __float__(self) -> float:
        return float(self.bits[0])

    def rounded(self) -> int:
        whole = zeros(1, "q")
        kept(_converter, 1)(self.bits, whole)
        return int(whole[0])

    def sqrt(self) -> "Double":
        """Of the value, or of zero if rounding has made it negative."""
        return self.at_least(0)._root(0)


ZERO = Double(zeros(1))
ONE = ZERO + 1


def _converter(size: int) -> "Callable[..., bool]":
    do = Program(Memory())
    cells = do.memory.take(size)
    do("load", cells)
    do("store", cells, 1)
    return do.bind()


def _dot_product(size: int) -> "Callable[..., bool]":
    """Of the halves of one array."""
    do = Program(Memory())
    both, total = do.memory.take(2 * size), do.memory.take(1)[0]
    do("load", both)
    do("copy", total, kernel.ZERO)
    do("add_product", total, both[:size], both[size:])
    do("store", total, 1)
    return do.bind()


def dot(a: "Sequence[Double]", b: "Sequence[Double]") -> Double:
    bits = ZERO.bits[:]
    if kept(_dot_product, len(a))(pack(a, b), bits):
        return Double(bits)
    raise CalibrationError(TOO_LARGE)


def pack(*parts: "Sequence[Double]") -> "array[float]":
    bits = array("d")
    for values in parts:
        for value in values:
            bits.extend(value.bits)
    return bits


def unpack(bits: "array[float]") -> list[Double]:
    return [Double(bits[at : at + 1]) for at in range(len(bits))]


def _solver(size: int) -> "tuple[array[float], array[int]]":
    """It takes the upper triangle with a spare cell after each row, and a right-hand side."""
    do = Program(Memory())
    upper = [do.memory.take(size - i + 1) for i in range(size)]
    vector = do.memory.take(size)
    do("load", range(upper[0].start, vector.start))
    do("load", vector, 1)
    for row, cell in zip(upper, vector):
        do("copy", row[-1], cell)
    solve(do, upper, (vector,))
    do("store", vector, 1)
    return do.memory.cells, do.code()


class System:
    """A symmetric matrix, given by its entries, to solve for one right-hand side at a time."""

    def __init__(self, size: int, entry: "Callable[[int, int], Double]") -> None:
        self._upper = array("d")
        for i in range(size):
            self._upper.extend(pack([entry(i, j) for j in range(i, size)] + [ZERO]))
        cells, code = kept(_solver, size)
        own = cells[:] if size <= _LARGEST_KEPT else cells
        self._solve = kernel.backend.bind(own, code, lambda status: False, False, False)

    def solve(self, side: "Sequence[Double]") -> list[Double] | None:
        """None if the solver refuses the matrix."""
        bits = pack(side)
        return unpack(bits) if self._solve(self._upper, bits) else None
