"""Straight lines through the points, held at the ends: a tank's volume, a battery's charge."""

from calfit.derived.double import ZERO, Double, pack
from calfit.derived.snapshot import Snapshot
from calfit.errors import CalibrationError
from calfit.fit import Fit
from calfit.kernel import ZERO as ZERO_CELL
from calfit.model import Model
from calfit.points import PointFit
from calfit.programs.layout import BEYOND
from calfit.programs.predicting import build
from calfit.programs.steps import Steps
from calfit.recipes import expect
from calfit.terms import MOST_KNOTS
from calfit.terms.parser import from_fields

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.derived.gauge import Point
    from calfit.programs.script import Script
    from calfit.programs.state import State

TOO_MANY = (
    f"a table takes {MOST_KNOTS} points at most: use fewer, or hold each reference for five"
    " readings or more"
)


class _Rows(Steps):
    def take(
        self, do: "Script", state: "State", x: range, y: range, accept: "Callable[[], None]"
    ) -> None:
        with do.below(ZERO_CELL, state.band[0]):  # no pooling: each reference counts as a new one
            do("copy", state.reference, do.number(BEYOND))
        super().take(do, state, x, y, accept)


class Table(PointFit):
    """With `pool=False` each sample is a point, even if its reference is that of the last."""

    recipe = "table"
    steps = _Rows()

    def __init__(
        self,
        inputs: "Any" = "reading",
        outputs: "Any" = "value",
        *,
        pool: bool = True,
        **options: "Any",
    ) -> None:
        if options.pop("weighted", False) or set(options) - {"jitter", "ranges"}:
            raise CalibrationError("a table goes through its points, and takes no such option")
        if not pool:
            self.settings = {"band": 1, "scaled": 1}
        super().__init__(inputs, outputs, **options)
        expect(self.fields, (1,), "one reading and one reference")

    def solve(self, scale: float = 1, tolerance: float | None = None, force: bool = False) -> Model:
        if tolerance is not None:
            raise CalibrationError("a table goes through its points, so no tolerance applies")
        if self.samples > MOST_KNOTS:
            raise CalibrationError(TOO_MANY)
        line = self.new_model()  # which gives the verdict its scale, and the table its range
        Fit.solve_into(self, line)
        points = self.points()
        verdict = self.judge(line, points)
        if verdict.check and not force:
            raise verdict
        knots = _knots(points, not self.cells[self.state.band[0]])
        values = Snapshot(from_fields(dict(self.fields, knots=str(len(knots)))))
        values.write(values.record.cells[: len(line.view)], line.view)
        values.write(values.record.origins, 0)
        rows = []
        for (x, y), (next_x, next_y) in zip(knots, knots[1:]):
            rows += [x, y, (next_y - y) / (next_x - x)]
        values.write(values.record.knots, pack(rows + list(knots[-1]) + [ZERO]))
        model = Model(build(values.basis), scale)
        model.adopt(values)
        model.notes = line.notes
        return model

    def solve_into(self, model: Model) -> None:
        raise CalibrationError("a table's size depends on its points: use solve()")

    @staticmethod
    def parameters(model: Model) -> "dict[str, Any]":
        values = model.snapshot()
        knots = list(values.read(values.record.knots))
        return {"points": [knots[at : at + 2] for at in range(0, len(knots), 3)]}


def _order(value: "Any") -> int:
    """A double's bits, which sort as it does. A board's float would round it."""
    bits = int.from_bytes(bytes(value), "little")
    return (1 << 63) - bits if bits >> 63 else bits


def _knots(points: "list[Point]", pooled: bool) -> list[tuple[Double, Double]]:
    """By rising reading. Pooled points at one reference, as from a sweep up and down, make one."""
    merged: list[tuple[Double, Double, int]] = []
    for point in sorted(points, key=lambda point: (_order(point.x), point.number)):
        x, y, count = Double(point.x), Double(point.y), point.count
        if merged and (not merged[-1][0] < x or (pooled and not (y - merged[-1][1]).bits[0])):
            last_x, last_y, last_count = merged.pop()
            count += last_count
            x = last_x + (x - last_x) * point.count / count
            y = last_y + (y - last_y) * point.count / count
        merged.append((x, y, count))
    if len(merged) < 2:
        raise CalibrationError("a table needs two points with different readings")
    return [(x, y) for x, y, _ in merged]
