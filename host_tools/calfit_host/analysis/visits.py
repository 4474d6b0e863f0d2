"""A log as the bench saw it: which reference each visit was to, and from which side it came."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calfit_host.analysis.curve import Curve
from calfit_host.analysis.feeding import Fed
from calfit_host.analysis.judging import points_at
from calfit_host.arrays import Floats, Ints

UP, DOWN = 1, -1
SIDES = {UP: "up", DOWN: "down"}
_NEAR = 0.005  # of full scale: how closely a reference that a meter reads is set again
_SPIKE = 5  # times the largest scatter of a point: how far a spike lies from the rest of its run
_STRAY = 0.05  # of full scale: how far from its point a whole run was, if pooling left it out


@dataclass(frozen=True)
class Visits:
    """A visit lasts until the reference changes. Each array has an entry for each, in order."""

    levels: Ints  # which reference, counted from the lowest
    sides: Ints  # UP or DOWN; 0 for the first, and with several outputs
    errors: Floats  # the mean, for each output
    of_points: Ints | None  # each point's visit, unless points were put together from several

    @classmethod
    def of(cls, fed: Fed, curve: Curve, levels: Ints) -> "Visits":
        """`levels` are those of the points."""
        parts = _taken_apart(fed, curve)
        owners, x = parts or (np.arange(len(levels)), fed.points.x)
        begins = np.diff(levels[owners], prepend=-1) != 0
        visits, visited = np.cumsum(begins) - 1, levels[owners][begins]
        errors = curve.predict(x) - fed.points.y[owners]
        sides = np.sign(np.diff(visited, prepend=visited[0])) * (errors.shape[1] == 1)
        means = np.column_stack([means_by(visits, column) for column in errors.T])
        return cls(visited, sides, means, None if parts else visits)


@np.errstate(invalid="ignore")
def means_by(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """NaN for a group with no values."""
    return np.asarray(np.bincount(groups, values, count) / np.bincount(groups, minlength=count))


def shares(values: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Each value's share of the squares about its group's mean, and of the degrees of freedom."""
    return (values - means_by(groups, values)[groups]) ** 2, 1 - 1 / np.bincount(groups)[groups]


def pooled_deviation(values: Floats, groups: Ints) -> float:
    """The standard deviation within the groups. NaN if none has two values."""
    squares, spare = shares(values, groups)
    return float(np.sqrt(squares.sum() / spare.sum()))


def reference_levels(y: Floats) -> Ints:
    """Which reference each point is at. Nearly equal ones count as one if the log keeps returning
    to them, as it does to a bath's set points.
    """
    values, exact = np.unique(y, axis=0, return_inverse=True)
    exact = exact.ravel()
    if y.shape[1] > 1:
        return exact
    reach = _NEAR * np.ptp(y)
    near = np.cumsum(np.diff(values[:, 0], prepend=values[0, 0]) > reach, dtype=np.int64)[exact]
    narrow = np.abs(y[:, 0] - means_by(near, y[:, 0])[near]).max() <= reach
    often = _returns(near) > _returns(exact) and 3 * _returns(near) > near.max()
    return near if narrow and often else exact


def _returns(levels: Ints) -> int:
    return int(np.count_nonzero(np.diff(levels)) - levels.max())


class Runs(NamedTuple):
    """Short runs of readings that were put together, in the order of the log, without spikes."""

    owners: Ints  # each run's point
    of_readings: Ints  # each reading's run
    readings: Floats


def short_runs(fed: Fed) -> Runs | None:
    """None if there were none. A wide log, with several references on a line, tells no order."""
    if fed.owners is None or (np.diff(fed.rows.lines) >= 0).all():
        return None
    order = np.argsort(fed.rows.lines, kind="stable")
    owners, x = fed.owners[order], fed.rows.x[order]
    changes = np.diff(owners) != 0
    if (np.diff(fed.rows.lines[order])[changes] == 0).any():
        return None
    runs = np.append(0, np.cumsum(changes))
    variances = [point.variance for point in points_at(fed, fed.points, np.unique(owners))]
    reach = _SPIKE * np.sqrt(np.abs(variances).max(axis=0))
    medians = np.column_stack([_medians(runs, column) for column in x.T])
    kept = (np.abs(x - medians[runs]) <= reach).all(axis=1)
    _, firsts, runs = np.unique(runs[kept], return_index=True, return_inverse=True)
    return Runs(owners[kept][firsts], runs, x[kept]) if kept.any() else None


def _medians(groups: Ints, values: Floats) -> Floats:
    counts, ordered = np.bincount(groups), values[np.lexsort((values, groups))]
    starts = np.cumsum(counts) - counts
    return np.asarray((ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2)


def _taken_apart(fed: Fed, curve: Curve) -> tuple[Ints, Floats] | None:
    """The point and the mean of each of the `short_runs` that did not stray."""
    if not (runs := short_runs(fed)):
        return None
    x = np.column_stack([means_by(runs.of_readings, column) for column in runs.readings.T])
    away = np.abs(curve.predict(x) - curve.predict(fed.points.x)[runs.owners])
    kept = (away <= _STRAY * np.ptp(fed.points.y, axis=0)).all(axis=1)
    return (runs.owners[kept], x[kept]) if kept.any() else None
