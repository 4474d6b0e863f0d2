"""The host's one door to the cells of a model or a fit. What comes through it is numpy arrays."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from calfit import Fit, Model, kernel
from calfit.derived.describing import equations
from calfit.derived.gauge import Curve, Point
from calfit.derived.units import conversion
from calfit.derived.weighing import cells_of
from calfit.kernel.program import Memory
from calfit.programs import gauging
from calfit.programs.ellipsoid import END
from calfit.programs.layout import LOOKAHEAD, MARGIN
from calfit_host.analysis import columnwise, rowwise
from calfit_host.arrays import Floats, Ints, Mask
from calfit_host.logs.samples import Samples


def _read(memory: Memory, cells: range) -> Floats:
    return np.array(memory.cells[cells.start : cells.stop], dtype=float)


class Cells:
    """Of a model, or of the sums that a fit has so far. `layout.Record` describes each."""

    def __init__(self, holder: Model | Fit) -> None:
        self._values = values = holder.snapshot()
        record, memory = values.record, values.memory
        self.samples = memory.count(record.samples)
        self.origins = _read(memory, record.origins)
        self.term_origins = _read(memory, record.term_origins)
        self.output_origins = _read(memory, record.output_origins)
        self.penalties = _read(memory, record.penalties)
        self.coefficients = np.array([_read(memory, cells) for cells in record.coefficients])
        self.repeats = float(_read(memory, record.repeats).sum())
        self.scatter, self.doubts = _read(memory, record.scatter), _read(memory, record.doubts)
        self.knots = _read(memory, record.knots).reshape(-1, 3)[:, :2]
        inputs = len(holder.basis.inputs)
        lows, highs = (
            _read(memory, cells[:inputs]).tolist() for cells in (record.low, record.high)
        )
        self.ranges: list[tuple[float, float]] = list(zip(lows, highs, strict=True))

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """Within which `Model.in_range` holds."""
        margins = (MARGIN * self.scatter).tolist() or [0] * len(self.ranges)
        pairs = zip(self.ranges, margins, strict=True)
        return [(low - margin, high + margin) for (low, high), margin in pairs]

    def equations(self, digits: int) -> list[str]:
        return equations(self._values, digits)

    @property
    def conversion(self) -> Floats:
        """Takes shifted coefficients to the user's own, but for the output's origin."""
        return np.array([[float(value) for value in row] for row in conversion(self._values)])

    def numbers(self) -> Iterator[tuple[str, float]]:
        """Every number with the name of its place, those that best explain a difference first."""
        basis, record = self._values.basis, self._values.record
        places = {record.samples: "the number of samples"}
        for output, cells in zip(basis.outputs, record.coefficients, strict=True):
            for term, cell in zip(basis.labels(), cells, strict=True):
                places[cell] = f"the shifted coefficient of {term} for {output}"
        places |= dict.fromkeys(record.knots, "the table's points")
        for cell in range(record.cells.start, record.repeats.start):
            places.setdefault(cell, "the sums" if cell in record.sums else "the origins and ranges")
        places |= dict.fromkeys(range(record.repeats.start, record.knots.start), "the scatter")
        return ((place, self._values.memory.cells[cell]) for cell, place in places.items())


class FitOptions:
    """The numbers that a fit was made with."""

    def __init__(self, fit: Fit) -> None:
        memory, state = fit.memory, fit.state
        self.forget: float = memory.cells[state.forget]
        self.ridge: float = memory.cells[state.ridge]
        self.of_recipe: dict[str, Any] = {}
        if "adc" in fit.recipe:
            self.of_recipe["bits"] = memory.count(state.full_scale).bit_length()
        elif fit.recipe == "load-cell" and fit.table and len(state.band) > 1:
            if {"cells", "thermometer"} & set(fit.basis.options):
                self.of_recipe["cells"] = cells_of(fit.fields)
            if band := memory.cells[state.band[-1]]:
                self.of_recipe |= {"band": band, "zero_only": "*" not in fit.fields["terms"]}
        self.prior = np.array([_read(memory, cells) for cells in state.record.coefficients])


def solved_elsewhere(fit: Fit, coefficients: Floats) -> Model:
    """A model of the fit's sums with these shifted coefficients, a row for each output."""
    values = fit.snapshot()
    for cells, row in zip(values.record.coefficients, coefficients, strict=True):
        values.write(cells, row.tolist())
    values.write(values.record.remembered, 0)  # which makes its standard errors unknown
    model = fit.new_model()
    model.adopt(values)
    return model


def share_origins(fit: Fit, model: Model) -> None:
    """Make an empty fit shift its inputs as a model does."""
    fit.memory.write(fit.state.record.origins, Cells(model).origins.tolist())


def column_adder(fit: Fit) -> Callable[[Sequence[Floats]], int]:
    """A function of x, y and any weights that adds their first rows at once, and says how many."""
    if type(fit).add is not Fit.add:  # then there is more to it than the program
        return lambda ports: 0
    return partial(columnwise.run, _adding(fit), fit.cells)


def row_adder(fit: Fit) -> Callable[..., bool]:
    """As `fit.add`, of lists of floats. It takes 50 ms to make, and is then much faster."""
    if type(fit).add is not Fit.add:
        return fit.add
    words = fit.code[0]

    def singly(at: int) -> Any:
        alone = words[8 * at : 8 * at + 8] + words[-8:]  # and the program's closing halt
        return kernel.backend.bind(fit.cells, alone, lambda status: False, False, False)

    run = rowwise.compiled(_adding(fit), fit.cells, singly)
    return lambda *row: run(row) or fit.add(*row)


def _adding(fit: Fit) -> list[columnwise.Instruction]:
    return [
        columnwise.Instruction(kernel.backend.OPERATIONS[name], length, *(w // 8 for w in words))
        for name, length, *words in np.reshape(fit.code[0], (-1, 8)).tolist()
    ]


def initial_sums(empty_fit: Fit) -> "array[float]":
    return empty_fit.memory.read(empty_fit.state.sums)


def library_points(points: Samples, numbers: Ints, cells: Floats | None) -> list[Point]:
    """From the `cells` that a fit made of them, or else each as a lone reading."""
    inputs, outputs = points.x.shape[1], points.y.shape[1]
    if cells is None:
        means = np.column_stack(
            [part for part in (points.x, points.y, points.weights) if part is not None]
        )
        cells = np.column_stack([np.ones(len(means)), means, 0 * means, 0 * points.x, 0 * points.x])
    rows = zip(numbers.tolist(), cells.tolist(), strict=True)
    return [Point(number, array("d", row), inputs, outputs) for number, row in rows]


def with_references(cells: Floats | None, points: Samples) -> Floats | None:
    """The cells of points, with the references of these."""
    if cells is None:
        return None
    cells, first = cells.copy(), 1 + points.x.shape[1]
    cells[:, first : first + points.y.shape[1]] = points.y
    return cells


class PointFollower:
    """Notes every point that a fit makes, where the fit itself lists only the first 64."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._cells, self._state = fit, fit.cells, fit.state
        self._rows = self._start = 0
        self._points: list[tuple[int, array[float]]] = []

    def follow(self) -> None:
        """After each reading that the fit accepts."""
        self._rows += 1
        start, count = (
            self._rows - int(self._cells[self._state.readings]),
            int(self._cells[self._fit.counter]),
        )
        latest = self._state.latest
        if count < len(self._points) + (start > self._start and self._cells[latest.start] > 0):
            self._points, self._start = [], 0 if count else self._start  # its first were jitter
        if count > len(self._points):
            self._points.append((self._start, self._cells[latest.start : latest.stop]))
        self._start = start

    def finish(self) -> tuple[Ints, Floats]:
        """The row at which each point starts, and its cells."""
        points = list(self._points)
        if self._fit.samples > len(points):
            latest = self._fit.table[0][:-2]
            points.append((self._start, self._cells[latest.start : latest.stop]))
        starts, cells = zip(*points, strict=True)
        return np.array(starts), np.array(cells)


class SphereFollower:
    """Notes what becomes of each reading that an ellipsoid accepts, which it decides later."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._state = fit, fit.state
        self._screened = "screened" in fit.basis.options
        self._fates: list[tuple[bool, bool]] = []
        self._waiting: list[array[float]] = []
        self._count = 0.0

    def follow(self) -> None:
        """After each reading that the fit accepts."""
        cells, state = self._fit.cells, self._state
        if not self._screened:
            self._fates.append((True, True))
            return
        self._waiting.append(cells[state.queue.stop - len(state.last_good) : state.queue.stop])
        if len(self._waiting) > LOOKAHEAD:
            good = self._waiting.pop(0) == cells[state.last_good.start : state.last_good.stop]
            self._fates.append((good, cells[state.record.samples] > self._count))
            self._count = cells[state.record.samples]

    def finish(self) -> tuple[Mask, Mask]:
        """Which were no glitches, and which of those were kept."""
        self._fit = Fit.from_bytes(self._fit.to_bytes())
        for _ in range(LOOKAHEAD * self._screened):
            self._fit.add((END,) * len(self._state.last_good), None)
            self.follow()
        good, kept = np.array(self._fates, dtype=bool).reshape(-1, 2).T
        return good, kept


def gauged(model: Model) -> Curve:
    """As the library's verdict sees it."""
    return Curve(gauging.build(model.basis), model.fields, model.view)
