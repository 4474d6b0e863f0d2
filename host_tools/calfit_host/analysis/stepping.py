"""Tells a stepped log, whose readings repeat at each reference, from a scattered one."""

from dataclasses import replace

import numpy as np

from calfit.derived.gauge import RUN
from calfit.derived.sweeps import SWEEP
from calfit_host.analysis.folds import levels_of
from calfit_host.arrays import Floats, Ints, Mask
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples

_HURRIED = 6  # readings at one place
_FEW_LEVELS = 20
_ROBUST_RUN = 20  # readings
LARGEST = 1e18  # that the library pools


def jitter_of_steps(y: Floats) -> float | None:
    """How far the references wander while they are held, or None if they are not held: that is,
    unless most rows lie in runs of five or more at one reference.
    """
    if len(y) < RUN or np.abs(y).max() > LARGEST:
        return None
    gaps = np.linalg.norm(np.diff(y, axis=0), axis=1)
    span = np.linalg.norm(np.subtract(*np.quantile(y, [0.95, 0.05], axis=0)))
    if np.mean(gaps <= span / 50) < 1 / 16:  # too few for either kind of run below
        return None
    starts = _starts(gaps > span / 50)
    lengths, ranges = _extents(y, starts)
    # A meter's jitter goes to and fro, each time by a good part of its whole range.
    within = np.append(np.where(gaps > span / 50, 0, gaps), 0)
    changes, travel = np.add.reduceat(within > 0, starts), np.add.reduceat(within, starts)
    jittery = (lengths >= RUN) & (travel > 1.5 * ranges) & (ranges * changes < 10 * travel)
    jittery &= 10 * changes >= lengths
    jitter = float(1.25 * ranges[jittery].max()) if lengths[jittery].sum() > len(y) / 8 else 0.0

    lengths, ranges = _extents(y, _starts(gaps > jitter))
    held = lengths[(lengths >= RUN) & (ranges <= 2 * jitter)]
    return jitter if 2 * held.sum() > len(y) else None


def inputs_hurry(samples: Samples) -> bool:
    """Whether inputs move on under one reference, as between the corners of a platform, too soon
    for the library to tell that from their noise.
    """
    x, changes = samples.x, _changes(samples.y)
    far = 0.15 * np.ptp(x, axis=0)
    moves = changes | (np.abs(np.diff(x, axis=0)) > far).any(axis=1)
    lengths = np.diff(_starts(moves), append=len(x))
    if x.shape[1] == 1 or 2 * lengths[lengths > _HURRIED].sum() > len(x):
        return False
    runs = [run for run in np.split(x, _starts(changes)[1:]) if len(run) >= RUN]
    spread = [(np.subtract(*np.quantile(run, [0.75, 0.25], axis=0)) > far).any() for run in runs]
    return bool(runs) and bool(np.average(spread, weights=list(map(len, runs))) > 0.5)


def _changes(y: Floats) -> Mask:
    return np.asarray(np.diff(y, axis=0).any(axis=1))


def _starts(breaks: Mask) -> Ints:
    return np.append(0, np.flatnonzero(breaks) + 1)


def _extents(y: Floats, starts: Ints) -> tuple[Ints, Floats]:
    """The length of each run, and how far its references range."""
    ranges = np.maximum.reduceat(y, starts) - np.minimum.reduceat(y, starts)
    return np.diff(starts, append=len(y)), np.linalg.norm(ranges, axis=1)


def gathered(samples: Samples, band: float | None) -> Samples:
    """The library pools readings that follow one another, and a short run cannot outvote a spike.
    So if references take turns, put each one's readings together. A load cell gives its `band`.
    """
    if not (len(np.unique(samples.y)) < SWEEP if band else _take_turns(samples)):
        return samples
    keys = samples.x.T[1:] if band else ()
    runs = _run_lengths(samples, band)
    ordered = samples.take(np.lexsort([*keys, *samples.y.T]))
    if runs.min() < _ROBUST_RUN and len(_run_lengths(ordered, band)) < len(runs):
        return ordered.noting("Put the readings at each reference together.", "pooling")
    return samples


def _run_lengths(samples: Samples, band: float | None) -> Ints:
    moved = (np.abs(np.diff(samples.x[:, 1:], axis=0)) > (band or np.inf)).any(axis=1)
    return np.diff(np.append(_starts(moved | _changes(samples.y)), len(samples)))


def _take_turns(samples: Samples) -> bool:
    """A few references that recur, each with readings well apart from the others'. A coarsely
    rounded output has few values too, but its inputs run into each other.
    """
    if len(np.unique(samples.y[:2000], axis=0)) > _FEW_LEVELS:
        return False
    levels = levels_of(samples.y)
    counts = np.bincount(levels)
    if not 1 < len(counts) <= _FEW_LEVELS or np.median(counts) < RUN:
        return False
    groups = [samples.x[levels == level] for level in range(len(counts))]
    middles = np.array([np.median(group, axis=0) for group in groups])
    scales = np.maximum(np.ptp(middles, axis=0), 1e-100)
    with np.errstate(all="ignore"):
        spreads = [
            np.median(np.linalg.norm((group - middle) / scales, axis=1))
            for group, middle in zip(groups, middles, strict=True)
        ]
        apart = np.linalg.norm((middles[:, None] - middles) / scales, axis=2)
    return bool(np.median(spreads) < 0.15 * np.median(np.sort(apart, axis=1)[:, 1]))


def unsorted(samples: Samples) -> Samples:
    """Shuffles a run of readings that was sorted by size, as in a spreadsheet, or else it would
    seem to drift. Such a run is steeper at both ends than in its middle, unlike one that settles.
    """
    order, starts = np.arange(len(samples)), _starts(_changes(samples.y))
    for run in np.split(order, starts[1:]) if len(starts) <= len(samples) / _ROBUST_RUN else ():
        x = samples.x[run, 0]
        if len(run) >= _ROBUST_RUN and not np.mean(np.diff(x) < 0) * np.mean(np.diff(x) > 0) > 0:
            first, *_, last = slopes = np.abs(np.diff(x[np.linspace(0, len(x) - 1, 6, dtype=int)]))
            if min(first, last) > 1.2 * slopes[1:-1].min():
                np.random.default_rng(0).shuffle(run)
    if (np.diff(order) > 0).all():
        return samples
    shuffled = replace(samples.take(order), lines=samples.lines)
    return shuffled.noting("Some readings were sorted, so no drift can be seen in them.", "pooling")


def require_readings_first(samples: Samples) -> None:
    """References recur from row to row, and a sensor's readings hardly do."""
    held = samples.x[:, :1]
    if not np.ptp(held) or (jitter := jitter_of_steps(held)) is None:
        return
    if (of_output := jitter_of_steps(samples.y)) is None or (of_output and not jitter):
        first, last = samples.inputs[0], samples.outputs[0]
        raise UserError(
            f"{samples.source}: the first column, {first}, looks like the reference, since it is "
            f"held while {last} scatters, so they look swapped; give -x {last} -y {first}, or if "
            f"you do mean to predict {last}, -x {first} -y {last} with no --recipe"
        )


def require_counts_first(samples: Samples) -> None:
    """Of a load cell's two inputs, the first must be the one that follows the weight."""
    if samples.x.shape[1] != 2 or not np.ptp(samples.y):
        return
    ranks = [np.unique(column, return_inverse=True)[1] for column in (*samples.x.T, *samples.y.T)]
    with np.errstate(all="ignore"):
        first, second = np.abs(np.atleast_2d(np.corrcoef(ranks))[2, :2])
    if second > 0.7 and first < second / 2:
        raise UserError(
            f"{samples.source}: {samples.inputs[1]} follows the weight and {samples.inputs[0]} "
            f"does not; give the counts first, with -x {','.join(samples.inputs[::-1])}, "
            "or if both are cells, --cells 2"
        )
