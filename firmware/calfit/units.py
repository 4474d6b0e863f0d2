"""From a model's shifted basis to the user's own units."""

from calfit import CalibrationError
from calfit.double import ONE, ZERO, Double, dot
from calfit.kernel.program import Memory, Program

if False:
    from typing import Any

    from calfit.model import Model


class Snapshot:
    """A model's record as it stood at one moment, read by cell number."""

    def __init__(self, model: "Model") -> None:
        self.basis, self.record = model.basis, model.record
        self._rows = [model.record.row(at).start for at in range(model.record.width)]
        self._bits = model.memory.read(model.record.cells)

    def __getitem__(self, cell: int) -> Double:
        at = cell - self.record.cells.start
        return Double(self._bits[at : at + 1])

    def sum(self, i: int, j: int, offset: int = 0) -> Double:
        """Of the products of two entries of [1, terms, outputs]."""
        return self[self._rows[min(i, j)] + abs(i - j) + offset]

    def covariance(self, i: int, j: int) -> Double:
        total = self.sum(0, 0)
        return (self.sum(i, j) - self.sum(0, i) * self.sum(0, j) / total) / total


def expansion(values: Snapshot, sign: int) -> list[list[Double]]:
    """Row i is term i of [1, terms] with `sign * origin` added to each variable, multiplied out."""
    basis = values.basis
    terms = [()] + basis.terms
    rows = []
    for term in terms:
        parts: dict[tuple[int, ...], Double] = {(): ONE}
        for number in term:
            factors, parts = parts, {part + (number,): value for part, value in parts.items()}
            if number in basis.shifted:
                origin = values[values.record.origins[number]] * sign
                for part, value in factors.items():
                    parts[part] = parts.get(part, ZERO) + value * origin
        rows.append([parts.get(part, ZERO) for part in terms])
    return rows


def conversion(values: Snapshot) -> list[list[Double]]:
    """The matrix that takes shifted coefficients to the user's, but for the output's origin."""
    rows = expansion(values, -1)
    for at in values.basis.centred:
        rows[at + 1][0] -= values[values.record.term_origins[at]]
    first = 1 - values.basis.intercept
    return [[row[column] for row in rows[first:]] for column in range(first, len(rows))]


def coefficients(model: "Model") -> list[list[Double]]:
    _require_solved(model)
    values = Snapshot(model)
    matrix = conversion(values)
    result = []
    for output, origin in enumerate(model.record.output_origins):
        shifted = [values[cell] for cell in model.record.coefficients[output]]
        if any(len(term) > 2 for term in model.basis.terms):
            from calfit.refinement import refine

            shifted = refine(values, output, shifted)
        result.append([dot(row, shifted) for row in matrix])
        result[-1][0] += values[origin]
    return result


def variances(model: "Model") -> list[Double]:
    """Of the user's own terms, over the model's samples."""
    values = Snapshot(model)
    if not values.sum(0, 0) > 0:
        raise CalibrationError("the model holds no samples to take its terms' spread from")
    terms = range(1, len(model.basis.terms) + 1)
    covariance = [[values.covariance(i, j) for j in terms] for i in terms]
    rows = [row[1:] for row in expansion(values, 1)[1:]]
    return [dot(row, [dot(row, line) for line in covariance]) for row in rows]


def unscaled_copy(model: "Model") -> "Model":
    """One whose cells can be read after a prediction, since no interrupt handler uses it."""
    copy = type(model)(model.basis)
    copy.memory.write(copy.record.cells, model.memory.read(model.record.cells))
    _require_solved(copy)
    return copy


def _require_solved(model: "Model") -> None:
    if not model.memory.count(model.record.samples):
        raise CalibrationError("the model is unsolved")


def tare(model: "Model", x: "Any", y: "Any") -> None:
    basis, origins = model.basis, model.record.output_origins
    if not basis.intercept:
        raise CalibrationError("a model without an intercept has no zero to move")
    copy = unscaled_copy(model)
    copy.predict(x)
    do = Program(Memory())
    wanted, now, result = (do.memory.take(len(origins)) for _ in range(3))
    do.memory.write(now, copy.memory.read(copy.output_cells))
    do.memory.write(result, copy.memory.read(origins))
    do("load", wanted)
    for operation, cells in (("subtract", now), ("add", wanted)):
        change: int | range = cells
        if basis.transform:
            from calfit.functions import transform

            change = transform(do, basis.transform, cells[0])[0]
        do(operation, result, result, change)
    if not do.bind()([0] * len(origins) if y is None else y, None):
        raise CalibrationError("tare needs a value for each output that the model can give")
    model.memory.write(origins, do.memory.read(result))
