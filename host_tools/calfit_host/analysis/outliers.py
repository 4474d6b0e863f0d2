"""Finds the rows that a model's other rows cannot explain, even wild readings of an input."""

import math

import numpy as np

from calfit_host.analysis.curve import Curve, blocks
from calfit_host.analysis.folds import triangle_of
from calfit_host.analysis.student import critical_value
from calfit_host.arrays import Floats, Mask
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples

SPARE_ROWS = 4  # beyond the number of coefficients, to tell an outlier at all

_TRUSTED_SHARE = 0.8  # so up to a fifth of the rows may be wild
_STARTS = 100
_SEARCHED_ROWS = 1000
_FALSE_ALARM = 0.01  # the chance of dropping any row of a log with only normal noise


def find_outliers(curve: Curve, samples: Samples) -> Mask:
    """Starts from a least-trimmed-squares fit, then takes back every row that it can explain."""
    size = len(curve.basis.terms) + curve.basis.intercept
    if len(samples) < size + SPARE_ROWS:
        raise UserError(
            f"--robust needs at least {size + SPARE_ROWS} rows to tell outliers from {size} "
            "coefficients; add samples, or leave it out"
        )
    start = _trimmed_fit(curve, samples.take(slice(None, None, len(samples) // _SEARCHED_ROWS + 1)))
    misses = np.vstack([_misses(curve, samples.take(rows), start) for rows in blocks(len(samples))])
    kept = _closest(misses, size)
    while (explained := kept | _explained(curve, samples, kept, size)).sum() > kept.sum():
        kept = explained
    return ~kept


def _misses(curve: Curve, samples: Samples, coefficients: Floats) -> Floats:
    """Residuals, each times the root of its weight."""
    misses = curve.targets(samples.y) - coefficients[0] - curve.terms(samples.x) @ coefficients[1:]
    roots = 1 if samples.weights is None else np.sqrt(samples.weights)[:, None]
    return np.asarray(misses * roots)


def _closest(misses: Floats, size: int) -> Mask:
    scale = np.maximum(np.quantile(np.abs(misses), _TRUSTED_SHARE, axis=0), 1e-150)
    distances = np.abs(misses / scale).max(axis=1)
    kept = np.zeros(len(misses), dtype=bool)
    kept[np.argsort(distances)[: max(size + 3, math.ceil(_TRUSTED_SHARE * len(misses)))]] = True
    return kept


def _trimmed_fit(curve: Curve, samples: Samples) -> Floats:
    size = len(curve.basis.terms) + curve.basis.intercept
    generator = np.random.default_rng(0)  # the same log always loses the same rows
    trials = []
    for _ in range(_STARTS):
        part = samples.take(generator.choice(len(samples), size + 1, replace=False))
        for _ in range(4):
            coefficients = triangle_of(curve, part).solve()
            misses = _misses(curve, samples, coefficients)
            part = samples.take(kept := _closest(misses, size))
        trials.append((np.log((misses[kept] ** 2).sum(axis=0) + 1e-300).sum(), coefficients))
    return min(trials, key=lambda trial: trial[0])[1]


def _explained(curve: Curve, samples: Samples, kept: Mask, size: int) -> Mask:
    """The rows within the prediction interval of a fit of those `kept`."""
    triangle = triangle_of(curve, samples.take(kept))
    coefficients, root = triangle.solve(), triangle.covariance_root()
    freedom = int(kept.sum()) - size
    rounding = 1e-24 * triangle.squared_errors(0 * coefficients)
    noise = np.sqrt(np.maximum(triangle.squared_errors(coefficients), rounding) / freedom)
    limit = noise * critical_value(1 - _FALSE_ALARM / samples.y.size, freedom)
    explained = np.empty(len(samples), dtype=bool)
    for at in blocks(len(samples)):
        part = samples.take(at)
        leverage = ((root[0] + curve.terms(part.x) @ root[1:]) ** 2).sum(axis=1)
        leverage *= 1 if part.weights is None else part.weights
        # Uncapped, a wild input would be excused by the doubt about the curve so far out.
        allowed = limit * np.sqrt(1 + np.minimum(leverage, 100))[:, None]
        explained[at] = (np.abs(_misses(curve, part, coefficients)) <= allowed).all(axis=1)
    return explained
