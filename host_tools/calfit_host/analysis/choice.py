"""Compares models on held-out samples, and picks the simplest that is within the noise."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from calfit import CalibrationError
from calfit.terms import Basis, positions
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.folds import Folds, FoldTriangles
from calfit_host.analysis.lasso import lasso_path
from calfit_host.analysis.linear import Triangle
from calfit_host.analysis.settings import Settings
from calfit_host.analysis.student import critical_value
from calfit_host.arrays import Floats
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples
from calfit_host.wording import count_of

_HIGHEST_DEGREE = 6
_RIDGE_SHARES = (1e-4, 1e-3, 1e-2, 1e-1)  # of the samples' total weight
_LARGEST_TERM = 1e140  # so that sums of squares stay finite
_ROUNDING = 1e-22  # as a share of the outputs' variance


@dataclass(frozen=True)
class Candidate:
    label: str
    settings: Settings
    terms: int  # or components
    rmse: list[float]  # held out, for each output
    error: float  # the mean of the squared errors, each as a share of its output's variance
    doubt: float  # the standard error of that, from its scatter between folds
    own_error: float  # as `error`, but on the samples that it was fitted to


@dataclass(frozen=True)
class Choice:
    held_out: str
    samples: int
    candidates: list[Candidate]  # simplest first
    passed: Candidate | None = None  # in place of one that failed the verdict

    @cached_property
    def chosen(self) -> Candidate:
        if self.passed:
            return self.passed
        best = min(self.candidates, key=lambda candidate: candidate.error)
        limit = best.error + best.doubt + _ROUNDING
        return next(c for c in self.candidates if c.error <= limit or self._as_good(c, best))

    def _as_good(self, simpler: Candidate, best: Candidate) -> bool:
        """Among a few folds a larger model can win by luck, so its extra terms must also pass
        an F test at about 1 %.
        """
        extra, freedom = best.terms - simpler.terms, max(1, self.samples - best.terms - 1)
        if extra <= 0:
            return False
        luck = extra + (critical_value(0.99, freedom) ** 2 - 1) * math.sqrt(extra)
        return (simpler.own_error - best.own_error) * freedom <= luck * best.own_error


def choose(settings: Settings, points: Samples) -> Choice:
    folds = Folds.of(points)
    search = _degrees if settings.auto else _lasso_sets if settings.lasso else _components
    candidates = list(search(settings, points, folds))
    if not candidates:
        raise UserError(
            f"{points.source} has too few rows, or too few distinct inputs and references, to hold "
            "some out and compare models; add samples, or state the model yourself"
        )
    return Choice(folds.description, len(points), candidates)


def curve_for(settings: Settings, points: Samples, shifted: bool = True) -> Curve:
    basis = settings.new_fit(points.inputs, points.outputs).basis
    middle = (points.x.min(axis=0) + points.x.max(axis=0)) / 2
    curve = Curve.unsolved(basis, middle if shifted else None)
    table = np.hstack([points.x, points.y])
    ends = points.take(np.append(table.argmin(axis=0), table.argmax(axis=0)))
    if not np.abs(np.hstack([curve.terms(ends.x), curve.targets(ends.y)])).max() < _LARGEST_TERM:
        raise CalibrationError("the values are too large for these terms: rescale them")
    return curve


def _degrees(settings: Settings, points: Samples, folds: Folds) -> Iterator[Candidate]:
    """Ridge shrinks a calibration's gain, so at each degree less of it counts as simpler."""
    highest = settings.degree or _HIGHEST_DEGREE
    for degree in [None] if settings.terms is not None else range(1, highest + 1):
        plain = replace(settings, auto=False, degree=degree)
        try:
            curve, unshifted = curve_for(plain, points), curve_for(plain, points, shifted=False)
        except CalibrationError:
            if degree in (None, 1):
                raise
            return  # more terms, or larger ones, than a fit takes
        size = len(curve.basis.terms) + curve.basis.intercept
        if not folds.can_test(size, len(points.inputs)) or (degree or 1) >= folds.fewest_levels:
            return
        label = f"degree {degree}" if degree else "the terms given"
        triangles = folds.triangles(curve, points)
        if triangles.whole.rank() == triangles.whole.terms:
            yield _tested(label, plain, triangles, Triangle.solve)
        triangles = folds.triangles(unshifted, points)
        for share in _RIDGE_SHARES:
            ridge = float(f"{share * triangles.whole.weight:.1g}")
            solve = partial(_solve_ridge, ridge=ridge)
            yield _tested(
                f"{label}, ridge {ridge:g}", replace(plain, ridge=ridge), triangles, solve
            )


def _solve_ridge(triangle: Triangle, ridge: float) -> Floats:
    return triangle.solve(penalties=ridge * triangle.variances[: triangle.terms])


def _lasso_sets(settings: Settings, points: Samples, folds: Folds) -> Iterator[Candidate]:
    """The lasso only chooses the terms. Least squares fits them, so nothing is shrunk."""
    curve = curve_for(settings, points, shifted=False)
    basis, triangles = curve.basis, folds.triangles(curve, points)
    names = basis.labels()[basis.intercept :]
    for kept in dict.fromkeys([*lasso_path(triangles.whole), tuple(range(len(names)))]):
        testable = folds.can_test(len(kept) + basis.intercept, len(points.inputs))
        if testable and triangles.whole.rank(kept) == len(kept):
            pruned = replace(settings, lasso=False, degree=None, terms=_formula(basis, kept))
            solve = partial(Triangle.solve, chosen=kept)
            yield _tested(" + ".join(names[at] for at in kept), pruned, triangles, solve, len(kept))


def _formula(basis: Basis, kept: tuple[int, ...]) -> str:
    """Names inputs by position, since a column's name may hold `+`, unless a name is in the way."""
    names = positions(len(basis.inputs))
    terms = basis.labels(basis.inputs if set(names) & set(basis.inputs) else names)
    text = " + ".join([str(int(basis.intercept)), *(terms[basis.intercept + at] for at in kept)])
    return f"{basis.fitted('y')} ~ {text}" if basis.transform else text


def _components(settings: Settings, points: Samples, folds: Folds) -> Iterator[Candidate]:
    triangles = folds.triangles(curve_for(settings, points), points)
    for count in range(1, triangles.whole.rank() + 1):
        if folds.can_test(count + triangles.whole.intercept, len(points.inputs)):
            solve = partial(Triangle.solve_components, count=count)
            yield _tested(
                count_of(count, "component"), replace(settings, pcr=count), triangles, solve, count
            )


def _tested(
    label: str,
    settings: Settings,
    triangles: FoldTriangles,
    solve: Callable[[Triangle], Floats],
    terms: int | None = None,
) -> Candidate:
    whole, pairs = triangles.whole, zip(triangles.training, triangles.held_out, strict=True)
    squares = np.array([held.squared_errors(solve(rest)) for rest, held in pairs])
    weights = np.array([held.weight for held in triangles.held_out])
    variances = np.maximum(whole.variances[whole.terms :], 1e-300)
    errors = (squares / variances).mean(axis=1) / weights
    error = np.average(errors, weights=weights)
    doubt = np.sqrt(np.average((errors - error) ** 2, weights=weights) / (len(errors) - 1))
    rmse = np.sqrt(squares.sum(axis=0) / whole.weight)
    own_error = (whole.squared_errors(solve(whole)) / variances).mean() / whole.weight
    size = terms or whole.terms
    return Candidate(label, settings, size, rmse.tolist(), float(error), doubt, own_error)
