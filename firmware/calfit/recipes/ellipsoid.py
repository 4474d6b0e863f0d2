"""Hard and soft iron of a magnetometer, or an accelerometer that has no reference.

Readings lie on an ellipsoid, u' A u - c' u = c0. Fixing A's trace at 3, which does not depend
on the origin, makes that a linear fit of x² + y² + z² on the other terms.
"""

from calfit.derived import double, eigen
from calfit.derived.double import ONE, Double, dot, pack
from calfit.derived.snapshot import Snapshot
from calfit.derived.statistics import Statistics
from calfit.errors import CalibrationError
from calfit.fit import Fit
from calfit.kernel import FLAG, ZERO
from calfit.model import Model
from calfit.programs.predicting import build
from calfit.programs.steps import Steps
from calfit.refusals import RECIPE, Refusal
from calfit.terms import Basis

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.kernel.program import Program
    from calfit.programs.layout import State

_TERMS = "x1 + x2 + x3 + x1^2 + x2^2 + x1*x2 + x1*x3 + x2*x3"
_DWELLING = RECIPE
_WILD = RECIPE + 1
_LEAST_SAMPLES = 18  # two for each coefficient, so that the checks below have spare ones
LEAST_COVERAGE = 0.25
_MOST_SPREAD = 0.2  # of the corrected readings' lengths, relative to the radius
_MOST_DOUBT = 0.1  # the standard error of an entry of A
_TURN = "turn the board slowly through every direction, upside down too, and away from iron"
_UNDETERMINED = "the readings do not determine an ellipsoid yet: " + _TURN


class _Quadric(Steps):
    referenced = False

    def take(
        self, do: "Program", state: "State", x: range, y: range, accept: "Callable[[], None]"
    ) -> None:
        """A reading within a tenth of the radius of the last one kept is skipped, so dwelling
        does not pull the fit. The radius is known only as a sixth of the three spans so far, so
        a reading is weighted by its square: those taken before the board moved count for nothing.
        """
        if state.basis.fields["terms"] != "1 + " + _TERMS:
            raise CalibrationError("the file's terms are not those of an ellipsoid")
        memory, span = do.memory, state.weight
        low, high = memory.take(3), memory.take(3)
        do("load", x)
        self._screen(do, state, x)
        do("min", low, x, state.record.low)
        do("max", high, x, state.record.high)
        do("subtract", high, high, low)
        do("copy", span, memory.constant(1 / (1 << 60)))
        do("add", span, span, high)
        do("multiply", span, span, span)

        distance = high[0]
        do("subtract", low, x, state.last_kept)
        do("step", distance, ZERO, state.record.samples)  # the first reading is always kept
        do("add_product", distance, low, low)
        do("divide", FLAG, span, memory.constant(60 * 60))
        do.require(distance, FLAG, _DWELLING)
        accept()
        do("copy", state.last_kept, x)

    def _screen(self, do: "Program", state: "State", x: range) -> None:
        """Drop a glitch: a lone reading that lies a quarter of the radius beyond all so far."""
        memory, live = do.memory, state.record
        beyond, margin, wild = memory.take(6), memory.take(1)[0], memory.take(1)[0]
        do("step", FLAG, memory.constant(_LEAST_SAMPLES), state.record.samples)
        with do.unless(FLAG):
            do("subtract", beyond[:3], live.high, live.low)
            do("copy", margin, ZERO)
            do("add_product", margin, beyond[:3], memory.constant(1 / 32 + 1 / 128))
            do("subtract", beyond[:3], x, live.high)
            do("subtract", beyond[3:], live.low, x)
            do("max", beyond[0], beyond[0], beyond)
            do("step", FLAG, beyond[0], margin)
            do("subtract", wild, FLAG, state.was_outside)
            do("copy", state.was_outside, FLAG)
            do.require(ZERO, wild, _WILD)

    def shape(self, do: "Program", row: range) -> None:
        z, squares, length = row[3], row[4:6], row[-1]
        do("multiply", FLAG, z, z)
        do("copy", length, FLAG)
        do("add", length, length, squares)
        do("subtract", squares, squares, FLAG)


class Ellipsoid(Fit):
    """`add(x)` takes three axes and no reference. The model gives `matrix @ (x - offset)`,
    which lies on a sphere: of the `radius` given, or else of about the readings' own size.
    """

    recipe = "ellipsoid"
    steps = _Quadric()

    def __init__(
        self, inputs: "Any" = ("x", "y", "z"), *, radius: float = 0, forget: float = 1
    ) -> None:
        if not 0 <= radius < 1e30:
            raise CalibrationError("the radius must be a number above 0")
        if isinstance(inputs, str) or (inputs if isinstance(inputs, int) else len(inputs)) != 3:
            raise CalibrationError("the ellipsoid recipe takes three axes")
        super().__init__(inputs, "length squared", terms=_TERMS, forget=forget)
        self.memory.write(self.state.radius, radius)

    def add(self, x: "Any", y: "Any" = None) -> bool:  # type: ignore[override]
        return Fit.add(self, x, y)

    def add_many(self, xs: "Any", ys: "Any" = None) -> int:  # type: ignore[override]
        return Fit.add_many(self, xs, ys)

    def coverage(self) -> tuple[float, str]:
        """The smallest over the largest principal deviation, from 0 for a flat ring to 1 for a
        whole sphere, and the name of the axis nearest to the direction that is covered least.
        """
        ratio, axis = _coverage(self.snapshot())
        return float(ratio), axis

    def new_model(self, scale: float = 1) -> Model:
        axes, terms = self.basis.inputs, [[("", axis, "")] for axis in range(3)]
        return Model(build(Basis(axes, axes, (None, True, terms), [], self.recipe)), scale)

    def solve_into(self, model: Model) -> None:
        """Turning the quadric into an offset and a matrix allocates."""
        if model.fields != self.new_model().fields:
            raise CalibrationError("the model belongs to another kind of fit")
        if self.samples < _LEAST_SAMPLES:
            raise CalibrationError(self._undetermined())
        coverage, axis = _coverage(self.snapshot())
        if coverage < LEAST_COVERAGE:
            raise CalibrationError(
                f"poor coverage ({float(coverage):.2f}, where {LEAST_COVERAGE} is needed): '{axis}'"
                " hardly changed. Tilt the board until that axis has pointed up, down and sideways"
            )
        quadric = Fit.new_model(self)
        Fit.solve_into(self, quadric)
        values, staged = quadric.snapshot(), Snapshot(model.basis)
        offset, matrix, radius = _sphere(values)
        spread = _check_shape(values, radius)
        wanted = Double(self.memory.cells[self.state.radius : self.state.radius + 1])
        gain = wanted / radius if wanted > 0 else ONE
        radius *= gain

        old, new = values.record, staged.record
        for cells, content in (
            (new.origins, offset),
            (new.low, [values[cell] for cell in old.low[:3]] + [radius * -1] * 3),
            (new.high, [values[cell] for cell in old.high[:3]] + [radius] * 3),
            (new.samples, [values[old.samples]]),
        ):
            staged.write(cells, pack(content))
        for cells, row in zip(new.coefficients, matrix):
            staged.write(cells[1:], pack([value * gain for value in row]))
        model.adopt(staged)
        model.notes.update(coverage=_thousandths(coverage), spread=_thousandths(spread))

    @staticmethod
    def parameters(model: Model) -> "dict[str, Any]":
        values = model.snapshot()
        record, read = values.record, values.read
        return {
            "offset": list(read(record.origins)),
            "matrix": [list(read(cells[1:])) for cells in record.coefficients],
            "radius": read(record.high)[-1],
            "coverage": float(model.notes.get("coverage", "nan")),
            "spread": float(model.notes.get("spread", "nan")),
        }

    def explain(self, refusal: Refusal) -> str:
        return _UNDETERMINED

    def _undetermined(self) -> str:
        if self.samples or not self.rejected:
            return _UNDETERMINED
        reason = self.explain_rejection(self.rejection) or "not having three numbers each"
        return f"too few samples: all {self.rejected} were rejected, the last for {reason}"


def _coverage(values: Snapshot) -> tuple[Double, str]:
    names = values.basis.inputs
    if not values.sum(0, 0) > 0:
        return double.ZERO, names[0]
    pairs = eigen.decompose([[values.covariance(i, j) for j in (1, 2, 3)] for i in (1, 2, 3)])
    (least, direction), most = pairs[0], pairs[-1][0]
    axis = max(range(3), key=lambda at: abs(float(direction[at])))
    return (least / most).sqrt() if most > 0 else double.ZERO, names[axis]


def _sphere(values: Snapshot) -> tuple[list[Double], list[list[Double]], Double]:
    """The offset, the symmetric root of A, which rotates no heading, and the radius."""
    constant, *linear, xx, yy, xy, xz, yz = (values[cell] for cell in values.record.coefficients[0])
    xy, xz, yz = (value * -0.5 for value in (xy, xz, yz))
    pairs = eigen.decompose([[ONE - xx, xy, xz], [xy, ONE - yy, yz], [xz, yz, ONE + xx + yy]])
    if not pairs[0][0] > 0:
        raise CalibrationError("the readings do not lie on an ellipsoid: " + _TURN)

    def with_eigenvalues(new: list[Double]) -> list[list[Double]]:
        return [
            [dot(new, [vector[i] * vector[j] for _, vector in pairs]) for j in range(3)]
            for i in range(3)
        ]

    half_inverse = with_eigenvalues([ONE / (value * 2) for value, _ in pairs])
    centre = [dot(row, linear) for row in half_inverse]
    radius = (constant + dot(centre, linear) * 0.5).sqrt()
    offset = [value + values[cell] for value, cell in zip(centre, values.record.origins)]
    return offset, with_eigenvalues([value.sqrt() for value, _ in pairs]), radius


def _check_shape(quadric: Snapshot, radius: Double) -> Double:
    """Returns the spread. A residual is the change in a length squared: twice radius * error."""
    statistics = Statistics(quadric)
    spread = statistics.exact_rmse(0) / (radius * radius * 2)
    if spread > _MOST_SPREAD:
        raise CalibrationError(
            "the readings are a cloud or hold wild ones: start again, and " + _TURN
        )
    if any(error is None or error > _MOST_DOUBT for error in statistics.standard_errors()[0][4:]):
        raise CalibrationError(
            "too few directions were covered to tell the shape: tilt the board to the diagonals"
            " between its axes too"
        )
    return spread


def _thousandths(value: Double) -> str:
    """As text that is the same on a board and on the host."""
    return "{}.{:03d}".format(*divmod((value * 1000).rounded(), 1000))
