"""Puts a log's points before the library's verdict, and gives that in the command's terms."""

from dataclasses import dataclass

import numpy as np

from calfit import Model, PointFit
from calfit.derived.gauge import Point
from calfit.recipes.ellipsoid import Ellipsoid
from calfit_host.analysis.cells import initial_sums, library_points
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.feeding import Fed
from calfit_host.arrays import Floats, Ints, Mask
from calfit_host.logs.samples import Samples
from calfit_host.wording import on_lines

_STUDIED = 400  # points of a longer log, besides its most extreme
_EXTREMES = 4


@dataclass(frozen=True)
class Verdict:
    """`check` names the one that failed, and is empty on a pass. `text` is the library's own."""

    check: str = ""
    text: str = ""
    lines: tuple[int, ...] = ()  # on which the points that it names begin
    remedy: str = ""
    advice: str = ""  # an option that was tried, and passes
    columns: str = ""  # where the points are in a wide log

    def message(self, source: str) -> str:
        place = f"{source}, {self.columns or on_lines(self.lines)}: " if self.lines else ""
        return f"{place}{self.text}{'. ' if self.advice else ''}{self.advice}"


def judge(
    empty_fit: bytes, model: Model, fed: Fed, tolerance: float | None
) -> tuple[Verdict, Mask]:
    """The verdict, and which points are clipped. If any are, the model is spoiled."""
    fit = PointFit.from_bytes(empty_fit)
    points = fed.rows if fit.recipe == "ellipsoid" else fed.points
    found = fit.judge(
        model, points_at(fed, points, _studied(model, points)), tolerance, initial_sums(fit)
    )
    clipped = np.zeros(len(points), dtype=bool)
    for point in found.dropped:
        clipped[point.number - 1] = True
        if len(points) > _STUDIED:  # those that were not studied lie on the same rail
            ends = (point.x == points.x.min(axis=0)) | (point.x == points.x.max(axis=0))
            clipped |= ((points.x == point.x) & ends).any(axis=1)
    lines = tuple(int(points.lines[point.number - 1]) for point in found.points)
    columns = points.columns_of([point.number - 1 for point in found.points])
    return Verdict(found.check, found.text, lines, found.remedy, columns=columns), clipped


def points_at(fed: Fed, points: Samples, places: Ints) -> list[Point]:
    cells = None if fed.cells is None else fed.cells[places]
    return library_points(points.take(places), places + 1, cells)


@np.errstate(all="ignore")
def errors_of(model: Model, points: Samples) -> Floats:
    """For an ellipsoid, from its sphere. Infinite where the model has no value."""
    predicted = Curve.of(model).predict(points.x)
    if not points.outputs:
        lengths = np.linalg.norm(predicted, axis=1, keepdims=True)
        return np.asarray(np.abs(lengths - Ellipsoid.parameters(model)["radius"]))
    return np.nan_to_num(np.abs(predicted - points.y), nan=np.inf)


def _studied(model: Model, points: Samples) -> Ints:
    if len(points) <= _STUDIED:
        return np.arange(len(points))
    chosen = [np.random.default_rng(0).choice(len(points), _STUDIED, replace=False)]
    for column in (*points.x.T, *points.y.T):
        chosen.append(np.array([column.argmin(), column.argmax()]))
    for column in errors_of(model, points).T:
        chosen.append(np.argpartition(column, -_EXTREMES)[-_EXTREMES:])
    return np.unique(np.concatenate(chosen))
