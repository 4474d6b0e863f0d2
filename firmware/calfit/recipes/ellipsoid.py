"""Hard and soft iron of a magnetometer, or an accelerometer that has no reference.

What works out the shape is imported on first use, since its 35 KB would break up the heap before
the fit has its cells.
"""

import calfit.kernel as kernel
from calfit.errors import CalibrationError
from calfit.kernel import zeros
from calfit.model import Model
from calfit.points import PointFit
from calfit.programs.ellipsoid import END, TERMS, Quadric
from calfit.programs.layout import LOOKAHEAD
from calfit.programs.predicting import build
from calfit.recipes import count
from calfit.refusals import Verdict
from calfit.terms import Basis

if False:
    from typing import Any

    from calfit.derived.double import Double
    from calfit.derived.quadric import Shape
    from calfit.derived.snapshot import Snapshot


class Ellipsoid(PointFit):
    """`add(x)` takes three axes, or two that turn flat, and no reference. The model gives
    `matrix @ (x - offset)`, which lies on a sphere or a circle: of the `radius` given, or else of
    about the readings' own size.
    """

    recipe = "ellipsoid"
    steps = Quadric()
    features = ("screened",)

    def __init__(
        self, inputs: "Any" = ("x", "y", "z"), *, radius: float = 0, forget: float = 1
    ) -> None:
        if not 0 <= radius < 1e30:
            raise CalibrationError("the radius must be a number above 0")
        if count(inputs) not in TERMS:
            raise CalibrationError("the ellipsoid recipe takes three axes, or two that turn flat")
        self.settings = {"radius": radius}
        terms = TERMS[count(inputs)]
        super().__init__(inputs, "length squared", terms=terms, forget=forget, pool=False)

    @property
    def samples(self) -> int:
        values = self._drained()
        return values[values.record.samples].rounded()

    def add(self, x: "Any", y: "Any" = None) -> bool:  # type: ignore[override]
        return PointFit.add(self, x, y)

    def add_many(self, xs: "Any", ys: "Any" = None) -> int:  # type: ignore[override]
        return PointFit.add_many(self, xs, ys)

    def coverage(self) -> tuple[float, str]:
        """From 0 for a flat ring, or with two axes a short arc, to 1 for a whole sphere or circle;
        and the name of the axis nearest to the direction in which the readings vary least.
        """
        from calfit.derived.quadric import coverage

        covered, axis, _ = coverage(self._drained())
        return float(covered), axis

    def new_model(self, scale: float = 1) -> Model:
        axes = self.basis.inputs
        terms = [[(axis,)] for axis in range(len(axes))]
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

    def _drained(self) -> "Snapshot":
        """The sums with the readings that wait to be judged, solved if they can be.
        It works on a copy of the cells, so that later readings can still speak for them.
        """
        from calfit.derived.snapshot import Snapshot

        cells = self.memory.read(range(len(self.cells)))
        take, freeze, solve, publish = (
            kernel.backend.bind(cells, code, lambda status: False, False, False)
            for code in self.code
        )
        for _ in range(LOOKAHEAD if "screened" in self.basis.options else 0):
            take((END,) * len(self.basis.inputs), None)
        values = Snapshot(self.basis)
        out = zeros(len(values.record.cells))
        for program in (freeze, solve):
            if program(None, None):
                publish(out, None)
        values.write(values.record.cells, out)
        return values

    def _usual_miss(self, shape: "Shape") -> float:
        """That of the last readings, as a share of the radius; 1 if those are not kept."""
        if "screened" not in self.basis.options:
            return 1
        queue, misses = self.memory.read(self.state.queue), []
        centre = list(map(float, shape.offset))
        rows = [list(map(float, row)) for row in shape.matrix]
        for at in range(0, len(queue), len(centre)):
            arm = [a - b for a, b in zip(queue[at:], centre)]
            length = sum(sum(a * b for a, b in zip(row, arm)) ** 2 for row in rows) ** 0.5
            misses.append(abs(length / float(shape.radius) - 1))
        return float(sorted(misses)[len(misses) * 3 // 5])

    def _solve_sphere(self, model: Model, force: bool) -> None:
        from calfit.derived import quadric
        from calfit.derived.double import ONE, Double, pack
        from calfit.derived.snapshot import Snapshot

        values, staged = self._drained(), Snapshot(model.basis)
        old, axes = values.record, len(self.basis.inputs)
        if self.rejected and not values[old.samples] > 0:
            reason = self.explain_rejection(self.rejection) or f"not having {axes} numbers each"
            raise CalibrationError(
                f"all {self.rejected} samples were rejected, the last for {reason}"
            )
        if values[old.samples] < quadric.LEAST_SAMPLES:
            raise quadric.undetermined(axes)
        coverage, _, text = quadric.coverage(values)
        verdict = Verdict("determined" if text else "", text)
        if text := quadric.out_of_range(values, False):
            verdict = Verdict("unclipped", text)
        try:
            shape = quadric.Shape(values)
        except CalibrationError as error:
            raise verdict if verdict.check else error
        spread, check, text = quadric.judge(values, shape, coverage, self._usual_miss(shape))
        verdict = verdict if verdict.check else Verdict(check, text)
        if verdict.check and not force:
            raise verdict

        wanted = Double(self.cells[self.state.radius : self.state.radius + 1])
        gain = wanted / shape.radius if wanted > 0 else ONE
        radius = shape.radius * gain
        new = staged.record
        for cells, content in (
            (new.origins, shape.offset),
            (new.low, [values[cell] for cell in old.low[:axes]] + [radius * -1] * axes),
            (new.high, [values[cell] for cell in old.high[:axes]] + [radius] * axes),
            (new.samples, [values[old.samples]]),
        ):
            staged.write(cells, pack(content))
        for cells, row in zip(new.coefficients, shape.matrix):
            staged.write(cells[1:], pack([value * gain for value in row]))
        model.adopt(staged)
        model.notes.update(coverage=_decimal(coverage), spread=_decimal(spread))
        verdict.record(model.notes)


def _decimal(value: "Double") -> str:
    """As text that is the same on a board and on the host."""
    return "{}.{:05d}".format(*divmod((value * 100000).rounded(), 100000))
