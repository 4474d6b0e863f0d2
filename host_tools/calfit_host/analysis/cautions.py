"""What a careful reader of the residuals would point out, in plain words."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from calfit_host.analysis.curve import Curve
from calfit_host.analysis.folds import REFERENCE_LEVELS
from calfit_host.analysis.problem import Problem
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples
from calfit_host.wording import on_lines

_CORRELATED = 0.95
_CHANCE = 0.005  # of calling mere noise a curve
_CURVED_SHARE = 0.1  # of the residuals' variance: any less is not worth another term
_WILD = 8  # robust standard deviations
_ROUNDING = 1e-9  # residuals below this share of the span say nothing about the sensor
_USELESS = 0.7  # a fit's RMSE, as a share of the output's standard deviation: R² is about a half
_FEW_POINTS = 20
_REVERSAL = 0.2  # of the span
_STUDIED_ROWS = 20_000
_REMEDIES = {
    "": "Try more terms: a higher --degree, or others in --terms.",
    "affine": "Check that each reference was met exactly, or fit with no --recipe.",
    "thermistor": "Check --unit, leave out --beta, or calibrate a narrower range.",
}


def cautions_on_rows(problem: Problem, residuals: Floats) -> list[str]:
    points = problem.points
    cautions = list(_correlated(points))
    if problem.freedom <= 0:
        return [
            *cautions,
            "No point is to spare, so a wrong reference or a bend would not show: add one.",
        ]
    if "forgetting" in problem.curve.basis.options:
        return cautions  # it is meant to miss its old samples
    for output, name in enumerate(points.outputs):
        misses = residuals[:, output] * (1 if points.weights is None else np.sqrt(points.weights))
        if np.abs(residuals[:, output]).max() > _ROUNDING * np.ptp(points.y[:, output]):
            cautions += (
                [*_curved(problem, output, misses)]
                or _wild(points, name, misses)
                or _unrelated(points, output, residuals[:, output])
            )
    return cautions


def not_monotonic(curve: Curve, ranges: Sequence[tuple[float, float]]) -> Iterator[str]:
    if len(ranges) > 1:
        return
    low, high = ranges[0]
    x = np.linspace(low, high, 2000)
    if low > 0:  # a logarithm does its turning at the low end
        x = np.union1d(x, np.geomspace(low, high, 2000))
    for name, y in zip(curve.basis.outputs, curve.predict(x[:, None]).T, strict=True):
        steps = np.diff(y)
        moving = np.flatnonzero(np.abs(steps) > 1e-12 * np.abs(y[1:]))
        turns = np.flatnonzero(np.diff(np.sign(steps[moving])))
        if len(turns):
            yield (
                f"The curve of {name} is not monotonic: it turns back near "
                f"{curve.basis.inputs[0]} = {x[moving[turns[0] + 1]]:.4g}, so two readings can "
                "give one value. Check the samples there, or use fewer terms."
            )


def out_of_order(points: Samples) -> list[str]:
    """Among a few points that rise or fall, one large step the other way is likely a slip."""
    if points.x.shape[1] + points.y.shape[1] > 2 or not 4 < len(points) <= _FEW_POINTS:
        return []
    ordered = points.take(np.argsort(points.x[:, 0]))
    y = ordered.y[:, 0]
    steps = np.diff(y) * np.sign(y[-1] - y[0]) * (np.diff(ordered.x[:, 0]) > 0)
    at = steps.argmin()
    before, after = ordered.lines[at : at + 2]
    if steps[at] > -_REVERSAL * np.ptp(y) or 4 * np.sum(steps < 0) > len(steps):
        return []
    return [
        f"The samples are not monotonic: {points.outputs[0]} turns back between "
        f"lines {before} and {after}. Check them for a slip."
    ]


def _correlated(points: Samples) -> Iterator[str]:
    x = points.x[:: len(points) // _STUDIED_ROWS + 1]
    x = x - x.mean(axis=0)
    x /= np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    pairs = [
        f"{points.inputs[i]} and {points.inputs[j]} (r = {r:.3f})"
        for i, j in combinations(range(x.shape[1]), 2)
        if abs(r := x[:, i] @ x[:, j]) > _CORRELATED
    ]
    if pairs:
        listed = ", ".join(pairs[:3]) + (f" and {len(pairs) - 3} more" if pairs[3:] else "")
        yield (
            f"Inputs correlate above {_CORRELATED}: {listed}. Their separate effects are "
            "uncertain; vary them independently, or drop one."
        )


def _curved(problem: Problem, output: int, misses: Floats) -> Iterator[str]:
    """An F test of whether two more powers of an input would explain the residuals."""
    points, basis = problem.points, problem.curve.basis
    step = len(points) // _STUDIED_ROWS + 1
    freedom, misses = problem.freedom / step - 2, misses[::step]
    references = points.y[::step, output]
    if freedom < 1 or len(np.unique(references)) < 3:
        return
    # Within one level a reading's noise is its residual, so there the reference stands in for it.
    by_level = problem.folds.kind == REFERENCE_LEVELS and len(points.inputs) == 1
    degree = max(map(len, basis.terms)) + 2
    for name, x in zip(points.inputs, points.x[::step].T, strict=True):
        x = references if by_level else x
        if not np.ptp(x):
            continue
        powers = np.polynomial.legendre.legvander(2 * (x - x.min()) / np.ptp(x) - 1, degree)
        bent, straight = (_unexplained(part, misses) for part in (powers, powers[:, :2]))
        left = bent / straight if straight else 1.0
        if left < 1 - _CURVED_SHARE and left ** (freedom / 2) < _CHANCE:
            yield (
                f"The residuals of {points.outputs[output]} curve against {name}: the model "
                f"misses a bend. {_REMEDIES.get(basis.recipe, 'Try a higher --degree.')}"
            )
            return


def _unexplained(terms: Floats, values: Floats) -> float:
    return float(((values - terms @ np.linalg.lstsq(terms, values, rcond=None)[0]) ** 2).sum())


def _wild(points: Samples, name: str, misses: Floats) -> list[str]:
    distances = np.abs(misses - np.median(misses))
    deviation = np.quantile(distances, 0.8) / 1.28  # as for a normal distribution
    lines = points.lines[distances > _WILD * deviation]
    if not len(lines) or len(points) < 8:
        return []
    return [
        f"Some samples of {name} lie far from the fit ({on_lines(lines)}) and pull it; "
        "check them, or refit with --robust."
    ]


def _unrelated(points: Samples, output: int, residuals: Floats) -> list[str]:
    if residuals.std() <= _USELESS * points.y[:, output].std():
        return []
    return [f"The inputs explain little of {points.outputs[output]}. Check -x and -y."]
