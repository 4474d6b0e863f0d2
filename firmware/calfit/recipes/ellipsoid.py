"""Hard and soft iron of a magnetometer, or an accelerometer that has no reference.

Readings lie on an ellipsoid, u' A u - c' u = c0. Fixing A's trace at 3, which does not depend
on the origin, makes that a linear fit of x² + y² + z² on the other terms.
"""

import calfit.kernel as kernel
from calfit.derived import double, eigen
from calfit.derived.double import ONE, Double, dot, pack
from calfit.derived.snapshot import Snapshot
from calfit.derived.statistics import Statistics
from calfit.errors import CalibrationError
from calfit.kernel import zeros
from calfit.model import Model
from calfit.points import PointFit
from calfit.programs.ellipsoid import END, TERMS, Quadric
from calfit.programs.layout import LOOKAHEAD
from calfit.programs.predicting import build
from calfit.recipes import count
from calfit.terms import Basis

if False:
    from collections.abc import Callable
    from typing import Any

_LEAST_SAMPLES = 18  # two for each coefficient, so that the checks below have spare ones
LEAST_COVERAGE = 0.25
_MOST_SPREAD = 0.2  # of the corrected readings' lengths, relative to the radius
_HARMLESS_SPREAD = 0.025  # below which glitches move the result by under 1 %
_STEADIED = 250 * 250  # readings for a spread of 1, since its error falls by their root
_MOST_DOUBT = 0.1  # the standard error of an entry of A
_TURN = (
    "turn the board slowly through all directions and diagonals, upside down too, away from iron"
)
_UNDETERMINED = "the readings do not determine an ellipsoid yet: " + _TURN


class Ellipsoid(PointFit):
    """`add(x)` takes three axes and no reference. The model gives `matrix @ (x - offset)`,
    which lies on a sphere: of the `radius` given, or else of about the readings' own size.
    """

    recipe = "ellipsoid"
    steps = Quadric()
    features = ("screened",)

    def __init__(
        self, inputs: "Any" = ("x", "y", "z"), *, radius: float = 0, forget: float = 1
    ) -> None:
        if not 0 <= radius < 1e30:
            raise CalibrationError("the radius must be a number above 0")
        if count(inputs) != 3:
            raise CalibrationError("the ellipsoid recipe takes three axes")
        self.settings = {"radius": radius}
        super().__init__(inputs, "length squared", terms=TERMS, forget=forget, pool=False)

    @property
    def samples(self) -> int:
        values = self._drained()[0]
        return values[values.record.samples].rounded()

    def add(self, x: "Any", y: "Any" = None) -> bool:  # type: ignore[override]
        return PointFit.add(self, x, y)

    def add_many(self, xs: "Any", ys: "Any" = None) -> int:  # type: ignore[override]
        return PointFit.add_many(self, xs, ys)

    def coverage(self) -> tuple[float, str]:
        """The smallest over the largest principal deviation, from 0 for a flat ring to 1 for a
        whole sphere, and the name of the axis nearest to the direction that is covered least.
        """
        ratio, axis = _coverage(self._drained()[0])
        return float(ratio), axis

    def new_model(self, scale: float = 1) -> Model:
        axes, terms = self.basis.inputs, [[(axis,)] for axis in range(3)]
        return Model(build(Basis(axes, axes, (None, True, terms), [], self.recipe)), scale)

    def solve(self, scale: float = 1, tolerance: float | None = None, force: bool = False) -> Model:
        if tolerance is not None:
            raise CalibrationError("a tolerance needs every reading, and an ellipsoid keeps none")
        model = self.new_model(scale)
        self._solve_sphere(model, force)
        return model

    def solve_into(self, model: Model) -> None:
        """Turning the quadric into an offset and a matrix allocates."""
        if model.fields != self.new_model().fields:
            raise CalibrationError("the model belongs to another kind of fit")
        self._solve_sphere(model, False)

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

    def _drained(self) -> "tuple[Snapshot, Callable[[], bool]]":
        """The sums with the readings that wait to be judged, and a function that solves those.
        It works on a copy of the cells, so that later readings can still speak for them.
        """
        cells = self.memory.read(range(len(self.cells)))
        take, freeze, solve, publish = (
            kernel.backend.bind(cells, code, lambda status: False, False, False)
            for code in self.code
        )
        for _ in range(LOOKAHEAD if "screened" in self.basis.options else 0):
            take((END, END, END), None)
        values = Snapshot(self.basis)
        out = zeros(len(values.record.cells))

        def after(program: "Callable[..., bool]") -> bool:
            done = program(None, None) and publish(out, None)
            values.write(values.record.cells, out)
            return bool(done)

        after(freeze)
        return values, lambda: after(solve)

    def _usual_miss(
        self, offset: list[Double], matrix: list[list[Double]], radius: Double
    ) -> float:
        """That of the last readings, as a share of the radius; 1 if those are not kept."""
        if "screened" not in self.basis.options:
            return 1
        queue, misses = self.memory.read(self.state.queue), []
        centre, rows = list(map(float, offset)), [list(map(float, row)) for row in matrix]
        for at in range(0, len(queue), 3):
            arm = [a - b for a, b in zip(queue[at : at + 3], centre)]
            length = sum(sum(a * b for a, b in zip(row, arm)) ** 2 for row in rows) ** 0.5
            misses.append(abs(length / float(radius) - 1))
        return float(sorted(misses)[len(misses) * 3 // 5])

    def _solve_sphere(self, model: Model, force: bool) -> None:
        from calfit.derived.verdict import Verdict

        values, solve = self._drained()
        old, staged = values.record, Snapshot(model.basis)
        if self.rejected and not values[old.samples] > 0:
            reason = self.explain_rejection(self.rejection) or "not having three numbers each"
            raise CalibrationError(
                f"all {self.rejected} samples were rejected, the last for {reason}"
            )
        if values[old.samples] < _LEAST_SAMPLES:
            raise CalibrationError(_UNDETERMINED)
        coverage, axis = _coverage(values)
        verdict = Verdict()
        if coverage < LEAST_COVERAGE:
            verdict = Verdict(
                "determined",
                f"poor coverage ({float(coverage):.2f}, where {LEAST_COVERAGE} is needed): '{axis}'"
                " hardly changed. Tilt the board until that axis has pointed up, down and sideways",
            )
        try:
            if not solve():
                raise CalibrationError(_UNDETERMINED)
            offset, matrix, radius = _sphere(values)
        except CalibrationError as error:
            raise verdict if verdict.check else error
        spread, check, text = _shape(values, radius, self._usual_miss(offset, matrix, radius))
        verdict = verdict if verdict.check else Verdict(check, text)
        if verdict.check and not force:
            raise verdict

        wanted = Double(self.cells[self.state.radius : self.state.radius + 1])
        gain = wanted / radius if wanted > 0 else ONE
        radius *= gain
        new = staged.record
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
        model.notes.update(coverage=_decimal(coverage), spread=_decimal(spread))
        verdict.record(model.notes)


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


def too_spread(spread: float) -> str:
    """Why readings whose lengths spread by this share are refused, if they are."""
    text = f"the readings are a cloud, whose lengths spread by {100 * spread:.0f} %"
    return text + ": start again, and " + _TURN if spread > _MOST_SPREAD else ""


def _shape(quadric: Snapshot, radius: Double, usual: float) -> tuple[Double, str, str]:
    """The spread, and the check that it or the shape fails with its text, if any.

    A residual is the change in a length squared: twice radius * error.
    """
    statistics = Statistics(quadric)
    spread = statistics.exact_rmse(0) / (radius * radius * 2)
    if text := too_spread(float(spread)):
        return spread, "agreed", text
    if spread > _HARMLESS_SPREAD and spread > 3 * usual:
        text = f"the lengths spread by {100 * float(spread):.0f} %, far more than most readings do"
        return spread, "agreed", text + ": some were glitches, or taken near iron. Start again"
    if spread * spread * _STEADIED > statistics.samples:
        text = f"the lengths spread by {100 * float(spread):.0f} %, too much for so few readings"
        return spread, "determined", text + ": some may be glitches. Go on, or start again"
    if any(error is None or error > _MOST_DOUBT for error in statistics.standard_errors()[0][4:]):
        text = "too few directions were covered to tell the shape: tilt the board to the diagonals"
        return spread, "determined", text + " between its axes too"
    return spread, "", ""


def _decimal(value: Double) -> str:
    """As text that is the same on a board and on the host."""
    return "{}.{:05d}".format(*divmod((value * 100000).rounded(), 100000))
