"""What the points say of the sensor: linearity, repeatability, hysteresis and uncertainty.

docs/record.md has the formulas. Every figure is in the output's units, and NaN if it is unknown.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfit.derived.gauge import RUN
from calfit.derived.verdict import TYPED
from calfit_host.analysis.budget import (
    RECTANGULAR,
    Budget,
    K,
    ReferenceUncertainty,
    in_outputs,
    resolutions,
)
from calfit_host.analysis.calibration import Calibration
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.judging import points_at
from calfit_host.analysis.uncertainty import Uncertainty
from calfit_host.analysis.visits import (
    DOWN,
    UP,
    Visits,
    means_by,
    pooled_deviation,
    reference_levels,
    shares,
)
from calfit_host.arrays import Floats, Ints
from calfit_host.logs.samples import Samples

LISTED = 1000  # the most points that are worth a row each


@dataclass(frozen=True)
class Levels:
    """Each array has an entry for each distinct reference."""

    references: Floats
    deviations: Floats  # from the best straight line
    visits: Ints
    rising: Floats  # the mean error
    falling: Floats
    cycles: Ints
    repeatability: Floats

    @property
    def hysteresis(self) -> Floats:
        return np.abs(self.falling - self.rising)


@dataclass(frozen=True)
class Performance:
    """Of one output. The arrays have an entry for each point."""

    output: str
    references: Floats
    errors: Floats  # prediction less reference
    counts: Ints
    sides: Ints
    scatter: Floats
    repeatability: float
    revisited: bool  # whether that is between visits, and not only between successive readings
    levels: Levels | None  # None for a scattered log
    budget: Budget | None

    @property
    def full_scale(self) -> float:
        """One reference is enough for a line through zero."""
        return float(np.ptp(self.references) or abs(self.references[0]) or 1)

    def figures(self) -> dict[str, dict[str, Any]]:
        """Those that are known: each one's `value`, `percent` of full scale, and place."""
        levels, budget = self.levels, self.budget
        found: dict[str, dict[str, Any]] = {}

        def add(name: str, value: float, **place: object) -> None:
            found[name] = {"value": value, "percent": 100 * value / self.full_scale, **place}

        if levels and (at := _peak(levels.deviations)) is not None:
            add("linearity", abs(levels.deviations[at]), at=levels.references[at])
        if not np.isnan(self.repeatability):
            between = "visits" if self.revisited else "readings"
            add("repeatability", self.repeatability, between=between)
        if levels and (at := _peak(levels.hysteresis)) is not None:
            where, cycles = levels.references[at], levels.cycles[at]
            add("hysteresis", levels.hysteresis[at], at=where, cycles=cycles)
        if budget and (at := _peak(budget.expanded)) is not None:
            add("uncertainty", budget.expanded[at], at=self.references[at], k=K)
        return found


def _peak(values: Floats) -> int | None:
    return None if np.isnan(values).all() else int(np.nanargmax(np.abs(values)))


@np.errstate(invalid="ignore", divide="ignore")
def performances(
    calibration: Calibration, uncertainty: Uncertainty | None, stated: ReferenceUncertainty | None
) -> list[Performance]:
    """One for each output; none for a long log, unless its uncertainty is wanted."""
    fed, points, curve = calibration.fed, calibration.points, Curve.of(calibration.model)
    if not points.outputs or (len(points) > LISTED and not stated):
        return []
    counts, spreads = np.ones(len(points), int), np.full(points.x.shape, np.nan)
    if fed.cells is not None:
        pooled = points_at(fed, points, np.arange(len(points)))
        counts = np.array([point.count for point in pooled])
        spreads[counts > 1] = np.sqrt(np.abs([point.variance for point in pooled]))[counts > 1]
    errors, levels = curve.predict(points.x) - points.y, reference_levels(points.y)
    scattered = np.median(counts) < RUN and levels.max() >= TYPED
    visited = np.arange(len(points)) if scattered else levels
    curve = _through_means(curve, points, visited)
    visits, scatter = Visits.of(fed, curve, visited), in_outputs(curve, points.x, spreads)
    unordered = scattered or visits.of_points is None
    sides = 0 * counts if unordered else visits.sides[visits.of_points]
    deviations = _from_a_line(curve, points, levels)

    def of_output(at: int) -> Performance:
        table = _levels(visits, at, levels, points.y[:, at], deviations[:, at])
        repeatability = pooled_deviation(visits.errors[:, at], _alike(visits))
        if not (revisited := not np.isnan(repeatability)):
            repeatability = _of_readings(counts, scatter[:, at], errors[:, at], visits.of_points)
        budget = None
        if stated:
            of_mean = scatter[:, at] / np.sqrt(counts)
            of_visit = np.where(revisited | (counts == 1), repeatability, np.nan)
            unknown = np.full(errors.shape, np.nan)
            # One row of a scattered log says nothing of how the next will be missed.
            rms = np.full(len(points), np.sqrt(np.mean(errors[:, at] ** 2)))
            parts = {
                "reference": stated.standard(points.y[:, at]),
                "repeatability": np.fmax(of_mean, of_visit),
                "resolution": RECTANGULAR * in_outputs(curve, points.x, resolutions(fed))[:, at],
                "hysteresis": RECTANGULAR * table.hysteresis[levels],
                "curve": (uncertainty.of_curve(points.x) if uncertainty else unknown)[:, at],
                "lack_of_fit": rms
                if scattered
                else np.abs(means_by(levels, errors[:, at]))[levels],
            }
            budget = Budget(parts)
        columns = points.y[:, at], errors[:, at], counts, sides, scatter[:, at]
        shown = None if scattered else table
        return Performance(points.outputs[at], *columns, repeatability, revisited, shown, budget)

    return [of_output(at) for at in range(len(points.outputs))]


def _through_means(curve: Curve, points: Samples, levels: Ints) -> Curve:
    """A table may go through every visit, which hides their differences and leaves it flat."""
    if curve.knots is None:
        return curve
    x, y = (means_by(levels, values[:, 0]) for values in (points.x, points.y))
    return replace(curve, knots=np.column_stack([x, y])[np.argsort(x)])


def _from_a_line(curve: Curve, points: Samples, levels: Ints) -> Floats:
    """Each point's distance from the best fit that is straight along every input. It keeps the
    model's products of different inputs, such as counts times temperature.
    """
    inputs = len(points.inputs)
    x = (points.x - points.x.mean(axis=0)) / np.maximum(np.ptp(points.x, axis=0), 1e-300)
    products = [
        x[:, term].prod(axis=1)
        for term in curve.basis.terms
        if 1 < len(term) == len(set(term)) and max(term) < inputs
    ]
    design = np.column_stack([np.ones(len(x)), x, *products])
    independent = levels.max() + 1 if inputs == len(points.outputs) else len(points)
    if levels.max() < 2 or independent <= design.shape[1]:
        return np.full(points.y.shape, np.nan)
    return np.asarray(design @ np.linalg.lstsq(design, points.y, rcond=None)[0] - points.y)


def _levels(visits: Visits, output: int, levels: Ints, y: Floats, deviations: Floats) -> Levels:
    count, errors = max(levels.max(), visits.levels.max()) + 1, visits.errors[:, output]
    sides = [visits.sides == side for side in (UP, DOWN)]
    rising, falling = (means_by(visits.levels[side], errors[side], count) for side in sides)
    cycles = np.minimum(*(np.bincount(visits.levels[side], minlength=count) for side in sides))
    squares, spare = (
        np.bincount(visits.levels, part, count) for part in shares(errors, _alike(visits))
    )
    return Levels(
        means_by(levels, y),
        means_by(levels, deviations),
        np.bincount(visits.levels, minlength=count),
        rising,
        falling,
        cycles,
        np.sqrt(squares / spare),
    )


def _alike(visits: Visits) -> Ints:
    """A number that visits share if they came to one reference from one side."""
    return 3 * visits.levels + visits.sides + 1


def _of_readings(counts: Ints, scatter: Floats, errors: Floats, visits: Ints | None) -> float:
    """The pooled standard deviation of successive readings, be they in points or rows."""
    if counts.max() > 1 or visits is None:
        return float(np.sqrt(np.nansum((counts - 1) * scatter**2) / (counts - 1).sum()))
    return pooled_deviation(errors, visits)
