"""Checks the library's result against a numpy fit of the same points, made by QR."""

from itertools import combinations

import numpy as np

from calfit import Fit, Model
from calfit_host.analysis.calibration import Calibration
from calfit_host.analysis.curve import predictions
from calfit_host.analysis.problem import Problem, fading
from calfit_host.arrays import Floats
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples

_TOLERANCE = 1e-5  # the solver refuses what it cannot give to five digits
_CHECKED_ROWS = 500


def check_fit(model: Model, problem: Problem) -> float:
    """The largest difference between the two fits' predictions, as a share of the outputs' span."""
    points = problem.points
    sample = points.take(slice(-1, None, -(len(points) // _CHECKED_ROWS + 1)))
    expected = problem.solve(problem.triangles.whole).predict(sample.x)
    spans = np.maximum(np.ptp(points.y, axis=0), 1e-8 * np.abs(expected).max(axis=0))
    return _require_agreement(model, sample, expected, spans)


def check_ellipsoid(calibration: Calibration, radius: float) -> float:
    points = calibration.points
    span = (np.maximum.accumulate(points.x) - np.minimum.accumulate(points.x)).mean(axis=1)
    weights = span**2 * fading(Fit.from_bytes(calibration.empty_fit), len(points))
    scaled = (points.x - points.x.mean(axis=0)) / span[-1]
    axes = scaled.shape[1]
    # Symmetric matrices of trace 0, which with the identity make up every shape.
    unit = np.eye(axes)
    parts = [np.diag(row - unit[-1]) for row in unit[:-1]]
    parts += [np.outer(a, b) + np.outer(b, a) for a, b in combinations(unit, 2)]
    quadratic = [((scaled @ part) * scaled).sum(axis=1) for part in parts]
    terms = np.column_stack([np.ones(len(scaled)), scaled, *quadratic])
    roots = np.sqrt(weights / weights.max())
    solved = np.linalg.lstsq(terms * roots[:, None], (scaled**2).sum(axis=1) * roots, rcond=None)[0]
    constant, linear = solved[0], solved[1 : 1 + axes]
    shape = unit - np.tensordot(solved[1 + axes :], parts, 1)
    centre = np.linalg.solve(shape, linear / 2)
    values, vectors = np.linalg.eigh(shape / (constant + centre @ linear / 2))
    expected = radius * (scaled - centre) @ (vectors * np.sqrt(values)) @ vectors.T
    rows = slice(None, None, len(points) // _CHECKED_ROWS + 1)
    return _require_agreement(calibration.model, points.take(rows), expected[rows], 2 * radius)


def check_table(calibration: Calibration) -> float:
    """It must go through its points, unless several share a reading or a reference."""
    points = calibration.points
    alone = np.ones(len(points), dtype=bool)
    for column in (points.x[:, 0], points.y[:, 0]):
        _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        alone &= counts[which] == 1
    kept = points.take(alone)
    return _require_agreement(calibration.model, kept, kept.y, np.ptp(points.y)) if len(kept) else 0


def _require_agreement(model: Model, at: Samples, expected: Floats, spans: Floats | float) -> float:
    found = predictions(model, at.x)
    gaps = np.nan_to_num(np.abs(found - expected) / np.maximum(spans, 1e-300), nan=np.inf)
    row, output = np.unravel_index(gaps.argmax(), gaps.shape)
    if gaps[row, output] > _TOLERANCE:
        raise UserError(
            f"{at.source}, line {at.lines[row]}: the fit gives {found[row, output]:.10g} for "
            f"{model.basis.outputs[output]} and an independent one {expected[row, output]:.10g}, "
            "so it cannot be trusted; use fewer terms, or look for wild values"
        )
    return float(gaps.max())
