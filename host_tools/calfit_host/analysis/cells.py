"""The host's one door to the cells of a model or a fit. What comes through it is numpy arrays."""

from collections.abc import Iterator

import numpy as np

from calfit import Fit, Model
from calfit.derived.units import conversion
from calfit.kernel.program import Memory
from calfit_host.arrays import Floats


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
        inputs = len(holder.basis.inputs)
        lows, highs = (
            _read(memory, cells[:inputs]).tolist() for cells in (record.low, record.high)
        )
        self.ranges: list[tuple[float, float]] = list(zip(lows, highs, strict=True))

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
        for cell in record.cells:
            places.setdefault(cell, "the sums" if cell in record.sums else "the origins and ranges")
        return ((place, self._values.memory.cells[cell]) for cell, place in places.items())


class FitOptions:
    """The numbers that a fit was made with."""

    def __init__(self, fit: Fit) -> None:
        memory, state = fit.memory, fit.state
        self.forget: float = memory.cells[state.forget]
        self.ridge: float = memory.cells[state.ridge]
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
