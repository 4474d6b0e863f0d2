"""Straight lines through the points, held at the ends: a tank's volume, a battery's charge."""

from calfit.derived.double import ZERO, Double, pack
from calfit.errors import CalibrationError
from calfit.fit import Fit
from calfit.kernel import ZERO as ZERO_CELL
from calfit.model import Model
from calfit.points import PointFit
from calfit.programs.layout import BEYOND
from calfit.programs.predicting import build
from calfit.programs.steps import Steps
from calfit.recipes import count
from calfit.terms import MOST_KNOTS
from calfit.terms.parser import from_fields

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.derived.gauge import Curve, Point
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
        do("copy", state.last_step, ZERO_CELL)  # so that only the jitter given counts as such
        with do.below(ZERO_CELL, state.band[0]):  # no pooling: each reference counts as a new one
            do("copy", state.reference, do.number(BEYOND))
        super().take(do, state, x, y, accept)


class Table(PointFit):
    """Any change of the reference beyond `jitter` starts a point. With `pool=False` each sample is
    one, even if its reference is that of the last.
    """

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
        if count(inputs) + count(outputs) != 2:
            raise CalibrationError("the table recipe takes one reading and one reference")
        self.settings = {"band": not pool, "scaled": 1}
        super().__init__(inputs, outputs, **options)

    def solve(self, scale: float = 1, tolerance: float | None = None, force: bool = False) -> Model:
        if tolerance is not None:
            raise CalibrationError("a table goes through its points, so no tolerance applies")
        if self.samples > MOST_KNOTS:
            raise CalibrationError(TOO_MANY)
        line = self.new_model()  # which gives the verdict its scale, and the table its range
        Fit.solve_into(self, line)
        model = self._table_of(self.samples, scale)  # before the points break up the heap
        points, start = self.points(), len(line.view)
        verdict = self.judge(line, points)
        if verdict.check and not force:
            raise verdict
        knots = model.view[start:]
        used = _fill(knots, points, not self.cells[self.state.band[0]])
        points.clear()
        if used < len(knots):
            model = self._table_of(used // 3, scale)
            model.view[start:] = knots[:used]
        model.view[:start] = line.view
        model.view[0] = 0  # the reading's origin
        model.notes = line.notes
        return model

    def check(self, curve: "Curve", points: "list[Point]", *_: "Any") -> None:
        """A table goes through any point, so only one out of order shows a wrong reference."""
        from calfit.derived.gauge import RUN, in_order
        from calfit.derived.verdict import check_points, failed

        check_points(curve, points)
        ordered = in_order(points)
        sign = 1 if curve.at(curve.high[:1])[0] > curve.at(curve.low[:1])[0] else -1
        for point in points:
            if point.count < RUN and point.variance[0] > (curve.ranges[0] / 50) ** 2:
                raise failed("flat", curve, [point])
        for a, b in zip(ordered, ordered[1:]):
            if sign * (a.y[0] - b.y[0]) > curve.spans[0] / 200:
                raise failed("disorder", curve, [a, b])

    def _table_of(self, knots: int, scale: float) -> Model:
        return Model(build(from_fields(dict(self.fields, knots=str(knots)))), scale)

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


def _fill(knots: "Any", points: "list[Point]", pooled: bool) -> int:
    """By rising reading: each, its value, and the slope from there. Points at one reading make one
    knot, and so do pooled ones near each other at one reference, as from a sweep up and down.
    Returns how many cells that took.
    """
    from calfit.derived.gauge import in_order

    points = in_order(points, lambda point: _order(point.x))
    near = (Double(points[-1].x) - Double(points[0].x)) / 20
    used = readings = 0
    x = y = last_x = last_y = ZERO
    for point in points:
        run, rise = Double(point.x) - x, Double(point.y) - y
        if used and (not run > 0 or (pooled and not rise.bits[0] and run < near)):
            readings += point.count
            x, y = x + run * point.count / readings, y + rise * point.count / readings
        else:
            last_x, last_y = x, y
            x, y, readings, used = Double(point.x), Double(point.y), point.count, used + 3
        knots[used - 3 : used - 1] = pack((x, y))
        if used > 3:
            knots[used - 4 : used - 3] = ((y - last_y) / (x - last_x)).bits
    if used < 6:
        raise CalibrationError("a table needs two points with different readings")
    return used
