"""Checks the library's result against a numpy fit of the same points, made by QR."""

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
    x, y, z = scaled.T
    terms = np.column_stack([x**0, x, y, z, x * x - z * z, y * y - z * z, x * y, x * z, y * z])
    roots = np.sqrt(weights / weights.max())
    solved = np.linalg.lstsq(terms * roots[:, None], (scaled**2).sum(axis=1) * roots, rcond=None)[0]
    constant, linear, (xx, yy, xy, xz, yz) = solved[0], solved[1:4], solved[4:]
    shape = np.eye(3) - np.array(
        [[xx, xy / 2, xz / 2], [xy / 2, yy, yz / 2], [xz / 2, yz / 2, -xx - yy]]
    )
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
