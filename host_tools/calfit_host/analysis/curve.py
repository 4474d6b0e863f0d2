"""A model as plain arrays in its shifted basis, evaluated with numpy over many rows at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from calfit import Fit, Model
from calfit.programs.layout import BEYOND
from calfit.terms import Basis, positions, spell
from calfit.terms.expressions import steps
from calfit_host.analysis.cells import Cells
from calfit_host.arrays import Floats, Mask

_BLOCK_ROWS = 32_768
_PROBES = 8192
OPERATIONS: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "step": lambda x, knot: np.heaviside(x - knot, 1),
    "hinge": lambda x, knot: np.maximum(x - knot, 0),
}


def blocks(count: int) -> Iterator[slice]:
    """Work on a large log goes a block at a time, so that its terms are never all in memory."""
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS))


def predictions(model: Model, x: Floats) -> Floats:
    """The library's own, so a board gives the same bits. NaN where the model has no value."""
    predicted = np.full((len(x), len(model.basis.outputs)), np.nan)
    model.predict_many(x.ravel().tolist(), predicted.reshape(-1))
    return predicted


def probes(ranges: list[tuple[float, float]]) -> Floats:
    """Inputs all over the ranges, the same each time. Some lie on the edges and corners."""
    shares = np.random.default_rng(0).uniform(-0.25, 1.25, (_PROBES, len(ranges))).clip(0, 1)
    lows, highs = np.transpose(ranges)
    return np.asarray(lows * (1 - shares) + highs * shares)


def is_bounded(ranges: list[tuple[float, float]]) -> bool:
    """A known curve need not have a range."""
    return ranges[0][1] < BEYOND


def is_logarithmic(basis: Basis) -> bool:
    """Whether the output's logarithm is fitted."""
    return basis.transform is not None and basis.transform[0] == "log"


def output_offset(basis: Basis) -> float:
    """The constant in a transform such as `1/(y+273.15)`."""
    return float(basis.transform[1] or 0) if basis.transform else 0.0


@dataclass(frozen=True, eq=False)
class Curve:
    basis: Basis
    origins: Floats  # of the variables
    term_origins: Floats
    output_origins: Floats
    coefficients: Floats  # 1 + terms by outputs; the first row is zero without an intercept
    knots: Floats | None = None  # a table's readings and values, which replace the rest
    # Rows of gains, offsets, zeros, low limits and high limits.
    adjustments: Floats = field(default_factory=lambda: np.c_[[1, 0, 0, -np.inf, np.inf]])

    @classmethod
    def of(cls, model: Model | Fit) -> "Curve":
        basis, cells = model.basis, Cells(model)
        coefficients = np.zeros((1 + len(basis.terms), len(basis.outputs)))
        coefficients[1 - basis.intercept :] = cells.coefficients.T
        origins = cells.origins, cells.term_origins, cells.output_origins
        curve = cls(basis, *origins, coefficients, cells.knots if basis.knots else None)
        if isinstance(model, Fit):
            return curve
        return replace(curve, adjustments=np.reshape(model.adjustments(), (5, -1)))

    @classmethod
    def unsolved(cls, basis: Basis, centre: Floats | None = None) -> "Curve":
        """Shifted to the inputs' `centre`, or else with the terms just as the user wrote them."""
        origins = np.zeros(len(basis.variables))
        if centre is not None:
            origins[basis.shifted] = _variables(basis, centre[None])[0, basis.shifted]
        terms, outputs = len(basis.terms), len(basis.outputs)
        zeros = np.zeros((1 + terms, outputs))
        return cls(basis, origins, np.zeros(terms), np.zeros(outputs), zeros)

    def plain(self) -> dict[str, object]:
        """As lists, for JSON."""
        names = positions(len(self.basis.inputs))
        return {
            "variables": [spell(variable, names) for variable in self.basis.variables],
            "origins": self.origins.tolist(),
            "terms": self.basis.terms,
            "term_origins": self.term_origins.tolist(),
            "coefficients": self.coefficients.T.tolist(),
            "output_origins": self.output_origins.tolist(),
        }

    def variables(self, x: Floats) -> Floats:
        return _variables(self.basis, x) - self.origins

    @np.errstate(all="ignore")
    def terms(self, x: Floats) -> Floats:
        shifted = self.variables(x)
        products = [shifted[:, term].prod(axis=1) for term in self.basis.terms]
        return np.asarray(np.column_stack(products) - self.term_origins)

    @np.errstate(all="ignore")
    def targets(self, y: Floats) -> Floats:
        """The outputs as they are fitted: transformed, then shifted."""
        if self.basis.transform:
            y = np.log(y) if is_logarithmic(self.basis) else 1 / (y + output_offset(self.basis))
        return y - self.output_origins

    @np.errstate(all="ignore")
    def outputs(self, targets: Floats) -> Floats:
        """The inverse of `targets`."""
        y = targets + self.output_origins
        if not self.basis.transform:
            return y
        return np.exp(y) if is_logarithmic(self.basis) else 1 / y - output_offset(self.basis)

    @np.errstate(all="ignore")
    def predict_targets(self, x: Floats) -> Floats:
        if self.knots is not None:
            return np.asarray(np.interp(x, *self.knots.T) - self.output_origins)
        result = np.empty((len(x), len(self.output_origins)))
        for rows in blocks(len(x)):
            result[rows] = self.coefficients[0] + self.terms(x[rows]) @ self.coefficients[1:]
        return result

    def predict(self, x: Floats) -> Floats:
        """The curve alone."""
        return self.outputs(self.predict_targets(x))

    def gross(self, x: Floats) -> Floats:
        gain, offset = self.adjustments[:2]
        return np.asarray(self.predict(x) * gain + offset)

    def net(self, x: Floats) -> Floats:
        """As the model predicts."""
        zero, low, high = self.adjustments[2:]
        return np.asarray((self.gross(x) - zero).clip(low, high))

    def defined_at(self, x: Floats, y: Floats) -> Mask:
        """False for a row that asks for the logarithm of zero, or the like."""
        defined = np.empty(len(x), dtype=bool)
        for rows in blocks(len(x)):
            values = np.hstack([self.terms(x[rows]), self.targets(y[rows])])
            defined[rows] = np.isfinite(values).all(axis=1)
        return defined


@np.errstate(all="ignore")
def _variables(basis: Basis, x: Floats) -> Floats:
    def worked_out(variable: tuple[int | str, ...]) -> Floats:
        values = list(x.T)
        for name, operands in steps(variable, x.shape[1]):
            numbers = (values[at] if isinstance(at, int) else x.dtype.type(at) for at in operands)
            value = OPERATIONS[name](*numbers) * np.ones(len(x), x.dtype)
            values.append(np.where(np.isfinite(value), value, np.nan))
        return np.asarray(values[-1])

    return np.column_stack([x, *map(worked_out, basis.variables[x.shape[1] :])])
