"""A fit of points, each pooled from the readings at one reference, that judges its own result."""

import sys

from calfit.errors import CalibrationError
from calfit.fit import Fit

if False:
    from array import array
    from collections.abc import Sequence
    from typing import Any

    from calfit.derived.gauge import Curve, Point
    from calfit.derived.verdict import Refit
    from calfit.model import Model
    from calfit.programs.gauging import Gauge
    from calfit.refusals import Verdict


class PointFit(Fit):
    """Takes the arguments of a `Fit`. Readings in a row at one reference make one point.

    The reference has not moved while it stays within `jitter`, which is otherwise found from the
    readings. With `pool=False` each sample is fitted as it is, and only the sums are judged.
    """

    _gauge: "Gauge | None" = None

    def __init__(
        self,
        inputs: "int | str | Sequence[str]" = 1,
        outputs: "int | str | Sequence[str]" = 1,
        degree: int = 1,
        *,
        jitter: float = 0,
        pool: bool = True,
        **options: "Any",
    ) -> None:
        if not 0 <= jitter < 1e18:
            raise CalibrationError("the jitter must be a number from 0")
        if pool:
            self.features += ("points",)
            self.settings = dict(self.settings, jitter=jitter)
        super().__init__(inputs, outputs, degree, **options)

    @property
    def samples(self) -> int:
        """Points, the one still being taken included."""
        return self.tally()[0]

    @property
    def dropped(self) -> int:
        """Readings left out as spikes, in the point still being taken too."""
        self.tally()
        return int(self.cells[self.table[0][-2]]) if self.table else 0

    def points(self) -> "list[Point]":
        """The first 64 and the last, each with its `x`, `y`, `count` and `variance`."""
        from calfit.derived.gauge import listed_points

        return listed_points(self.cells, self.fields, self.table, self.samples)

    def solve(
        self, scale: float = 1, tolerance: float | None = None, force: bool = False
    ) -> "Model":
        """Raises the verdict if it fails, unless `force` accepts the calibration anyway."""
        model = Fit.solve(self, scale)
        self.prepare(model)  # before the points take their share of the heap
        points, initial = self.points(), None
        if len(points) == self.samples:
            initial = self.cells[self.table[-1].start : self.table[-1].stop]
        elif tolerance is not None:
            raise CalibrationError("a tolerance needs every point, and this fit has not kept all")
        verdict = self.judge(model, points, tolerance, initial)
        if verdict.check and not force:
            raise verdict
        return model

    def solve_into(self, model: "Model") -> None:
        """With no heap, and so with no verdict: the model loses its own, and its date."""
        Fit.solve_into(self, model)
        for name in ("verdict", "reason", "dropped", "rails", "made", "as_found", "as_left"):
            model.notes.pop(name, None)

    def prepare(self, model: "Model") -> "Gauge":
        """Build what the verdict measures with, once."""
        if self._gauge is None:
            in_use = list(sys.modules)
            from calfit.programs import unload
            from calfit.terms.parser import from_fields

            basis = from_fields(model.fields)
            del from_fields
            unload(in_use + ["calfit.terms"])
            from calfit.programs.gauging import build

            self._gauge = build(basis)
            del build, basis
            unload(in_use)
        return self._gauge

    def judge(
        self,
        model: "Model",
        points: "list[Point]",
        tolerance: float | None = None,
        initial: "array[float] | None" = None,
    ) -> "Verdict":
        """The verdict on a model of these points, which its notes then record.

        Given what this fit's sums held at first, the model is solved again without clipped points.
        """
        gauge = self.prepare(model)
        from calfit.derived.gauge import Curve
        from calfit.derived.verdict import judge

        def refit(kept: "list[Point]") -> "Curve | None":
            from calfit.derived.refitting import refit

            cells = initial and refit(model.fields, initial, kept)
            return Curve(gauge, model.fields, cells) if cells else None

        curve = Curve(gauge, model.fields, model.view)
        if "solved" in model.notes:  # on the host, which like ridge copes with dependent terms
            curve.options.append("ridge")
        verdict = judge(curve, points, refit if initial else None, tolerance, self.check)
        if verdict.dropped:
            from calfit.derived.clipping import record

            record(model.notes, verdict.curve, verdict.dropped)
            values = model.snapshot()
            solved = range(values.record.cells.start, values.record.repeats.start)
            values.write(solved, verdict.curve.cells[: len(solved)])
            model.adopt(values)
        verdict.model = model
        verdict.record(model.notes)
        return verdict

    def check(
        self, curve: "Curve", points: "list[Point]", refit: "Refit | None", tolerance: float | None
    ) -> None:
        """Raises a verdict that fails. A recipe may have more checks, or others."""
        from calfit.derived.verdict import check_fit

        check_fit(curve, points, refit, tolerance)
