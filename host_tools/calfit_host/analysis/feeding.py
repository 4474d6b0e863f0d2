"""Runs the firmware's own `Fit` over a log's rows, and follows what it makes of them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from calfit import Fit
from calfit.recipes.load_cell import BAND, LoadCell
from calfit_host.analysis.curve import Curve, blocks
from calfit_host.analysis.settings import Settings
from calfit_host.arrays import Ints
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples
from calfit_host.progress import progress_bar
from calfit_host.wording import on_lines

_ROBUST_RUN = 20  # readings
_SWAPPED_RATIO = 4
_REJECTED = {
    "adc": "clipped at a rail of the ADC",
    "rp2040-adc": "clipped at a rail of the ADC",
    "ellipsoid": "too near the last one kept, or wild",
}


def empty_fit(settings: Settings, samples: Samples) -> Fit:
    """The host knows the inputs' ranges beforehand, which gives the best origin."""
    ranges = list(zip(samples.x.min(axis=0).tolist(), samples.x.max(axis=0).tolist(), strict=True))
    weighted = {} if samples.weights is None else {"weighted": True}
    return settings.new_fit(samples.inputs, samples.outputs, ranges=ranges, **weighted)


def prepared(settings: Settings, samples: Samples) -> Samples:
    """The rows to feed, in the order to feed them."""
    if not settings.has_output:
        return samples
    basis = settings.new_fit(samples.inputs, samples.outputs).basis
    defined = Curve.unsolved(basis).defined_at(samples.x, samples.y)
    if not defined.any():
        raise UserError(
            f"{samples.source}: the terms have no value in any row, as with the logarithm of a "
            "negative number; check the columns and the terms"
        )
    samples = samples.without(~defined, "where a term has no value, as log(0) has none")
    if settings.recipe == "load-cell":
        _require_readings_first(samples)
        if not settings.forget:
            return _gathered(samples, settings.band or BAND)
    return samples


def _require_readings_first(samples: Samples) -> None:
    """Weights and temperatures recur from row to row, and a bridge's counts hardly do."""
    names = (*samples.inputs, *samples.outputs)
    levels = [len(np.unique(column)) for column in (*samples.x.T, *samples.y.T)]
    if levels[-1] > len(samples) / 2 and 1 < levels[0] <= levels[-1] / _SWAPPED_RATIO:
        raise UserError(
            f"{samples.source}: the reading, {names[0]}, has {levels[0]} values and the weight, "
            f"{names[-1]}, has {levels[-1]}, so they look swapped; give the counts with -x and "
            "the weight with -y"
        )


def _gathered(samples: Samples, band: float) -> Samples:
    """The recipe pools readings that follow one another, and a short run cannot outvote a spike."""
    runs = _run_lengths(samples, band)
    ordered = samples.take(np.lexsort([*samples.x.T[1:], samples.y[:, 0]]))
    if runs.min() < _ROBUST_RUN and len(_run_lengths(ordered, band)) < len(runs):
        return ordered.noting("Put the readings at each weight together.", "pooling")
    return samples


def _run_lengths(samples: Samples, band: float) -> Ints:
    moved = (np.abs(np.diff(samples.x[:, 1:], axis=0)) > band).any(axis=1)
    ends = np.flatnonzero(moved | (np.diff(samples.y[:, 0]) != 0))
    return np.diff([-1, *ends, len(samples) - 1])


def feed(fit: Fit, samples: Samples) -> Samples:
    """Adds every row, and returns the points that the fit now rests on."""
    accepted = np.empty(len(samples), dtype=bool)
    progress_so_far = []
    with progress_bar("Fitting") as progress:
        for at, row in enumerate(_rows(samples)):
            accepted[at] = fit.add(*row)
            if isinstance(fit, LoadCell) and accepted[at]:
                progress_so_far.append(fit.progress())
            if at % 4096 == 0:
                progress(at, len(samples))
    if fit.recipe not in _REJECTED and not accepted.all():
        raise UserError(
            f"{samples.source}, {on_lines(samples.lines[~accepted])}: a value is too large to fit; "
            "correct or rescale it, or name it with --missing"
        )
    samples = samples.without(~accepted, _REJECTED.get(fit.recipe, ""))
    if not len(samples):
        raise UserError(f"{samples.source} has no usable row; check -x. {samples.notes[-1]}")
    return _pooled(samples, progress_so_far, fit.samples) if progress_so_far else samples


def _rows(samples: Samples) -> Iterator[tuple[object, ...]]:
    for rows in blocks(len(samples)):
        parts = (samples.x, samples.y, samples.weights)
        yield from zip(*(part[rows].tolist() for part in parts if part is not None), strict=True)


def _pooled(samples: Samples, progress_so_far: list[tuple[int, int]], total: int) -> Samples:
    """One point for each run of readings, as the load-cell recipe forms them."""
    from calfit.robust import Burst

    finished, readings = np.transpose(progress_so_far)
    starts = np.flatnonzero(readings == 1)
    points, burst = samples.take(starts), Burst()
    for point, (start, stop) in zip(points.x, pairwise([*starts, len(samples)]), strict=True):
        for reading in samples.x[start:stop, 0].tolist():
            burst.add(reading)
        point[0], point[1:] = burst.reduce()[0], samples.x[start:stop, 1:].mean(axis=0)
    strays = np.diff(finished[starts], append=total) == 0
    points = points.without(strays, "where the temperature strayed for a moment")
    if len(points) == len(samples):
        return points
    return points.noting(
        f"Pooled {len(samples)} readings into {len(points)} points, "
        f"leaving out {burst.dropped} as spikes.",
        "pooling",
    )
