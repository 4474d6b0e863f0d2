"""A model's cells as they stood at one moment."""

from calfit.derived.double import ONE, Double, unpack
from calfit.errors import CalibrationError
from calfit.kernel import array, zeros
from calfit.kernel.program import Memory, Program
from calfit.programs.layout import Record
from calfit.programs.predicting import curve, terms_at

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.terms import Basis


class Snapshot:
    """A private copy, to read or change by the names in `record`, while an interrupt handler goes
    on using the model.
    """

    def __init__(self, basis: "Basis", values: "Any" = None) -> None:
        self.basis, self.memory = basis, Memory()
        record: Record = basis.record or Record(basis, Memory())
        self.record = basis.record = record
        self.memory.take(len(record.cells))
        self.read, self.write = self.memory.read, self.memory.write
        self.cells = self.memory.cells
        if values:  # through bytes, since a board would copy a view's items as float32
            self.cells[record.cells.start :] = array("d", bytes(values))
        self._evaluate: Callable[..., Any] | None = None

    def __getitem__(self, cell: int) -> Double:
        return Double(self.cells[cell : cell + 1])

    def sum(self, i: int, j: int, offset: int = 0) -> Double:
        """Of the products of two entries of [1, terms, outputs]."""
        if i > j:
            i, j = j, i
        j += self.record.sums.start + i * (2 * self.record.width - 1 - i) // 2 + offset
        return Double(self.cells[j : j + 1])

    def covariance(self, i: int, j: int) -> Double:
        total = self.sum(0, 0)
        return (self.sum(i, j) - self.sum(0, i) * self.sum(0, j) / total) / total

    def require_solved(self) -> None:
        if self.basis.knots:
            raise CalibrationError("a table has points, not coefficients: see Table.parameters")
        if not self.cells[self.record.samples]:
            raise CalibrationError("the model is unsolved")

    def evaluate(self, x: "Any") -> tuple[list[Double], list[Double], Double]:
        """At x: the terms, the outputs, and how far y moves for a unit of its transform."""
        basis, terms = self.basis, len(self.basis.terms)
        self._evaluate = self._evaluate or self._evaluator()
        out = zeros(terms + len(basis.outputs) + 1)
        if not self._evaluate(x, out):
            raise CalibrationError("the model has no finite value at this input")
        values = unpack(out)
        return values[:terms], values[terms:-1], values[-1] if basis.transform else ONE

    def _evaluator(self) -> "Callable[..., Any]":
        basis, do = self.basis, Program(self.memory)
        x, out = do.memory.take(len(basis.inputs)), do.memory.take(self.record.width)
        do("load", x)
        terms = terms_at(do, basis, self.record, x)
        y = curve(do, basis, self.record, terms)
        do("copy", out[: len(terms)], terms)
        do("copy", out[len(terms) : -1], y)
        if basis.transform:
            from calfit.programs.functions import transform

            do("copy", out[-1], transform(do, basis.transform, y[0])[1])
        do("store", out, 1)
        return do.bind()
