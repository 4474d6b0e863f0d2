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
from calfit_host.analysis.settings import POLYNOMIALS, Settings
from calfit_host.analysis.shapes import formula, is_monotonic, transforms, turns_back
from calfit_host.analysis.student import critical_value
from calfit_host.arrays import Floats
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples
from calfit_host.wording import count_of

_HIGHEST_DEGREE = 6
_HIGHEST_TRANSFORMED = 3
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
    turns: bool = False  # whether it is a curve of one input that turns back
    transformed: bool = False  # whether --auto took a logarithm or a reciprocal for it


@dataclass(frozen=True)
class Choice:
    held_out: str
    samples: int
    measured: list[str]  # what the errors are of, such as `ppm` or `log(ppm)`
    candidates: list[Candidate]  # the plain ones first, and of each kind the simplest first
    monotonic: bool = False  # whether the samples themselves never turn back
    passed: Candidate | None = None  # in place of one that failed the verdict

    @cached_property
    def chosen(self) -> Candidate:
        if self.passed:
            return self.passed
        plain = [c for c in self.candidates if not c.transformed]
        first, rival = self.simplest(plain), self.rival
        if not rival:
            return first
        peers = [c for c in plain if first.terms < c.terms <= rival.terms and not c.settings.ridge]
        return next((c for c in (first, *peers) if not self._displaces(rival, c)), rival)

    @cached_property
    def rival(self) -> Candidate | None:
        """The choice among the transformed candidates."""
        transformed = [c for c in self.candidates if c.transformed]
        return self.simplest(transformed) if transformed else None

    def simplest(self, candidates: list[Candidate]) -> Candidate:
        """The first that is within the noise of the best. It turns back only if the samples need
        it to, or if they all do.
        """
        if self.monotonic:
            candidates = [c for c in candidates if not c.turns] or candidates
        best = min(candidates, key=lambda candidate: candidate.error)
        good = [c for c in candidates if self._within_noise(c, best)]
        return min(good, key=lambda candidate: candidate.turns)

    def _displaces(self, rival: Candidate, plain: Candidate) -> bool:
        """Among so many transforms one may win by luck, so a plain curve has the benefit of the
        doubt, unless it turns back or takes two more terms to do no better.
        """
        if plain.turns:
            return self.monotonic or self._within_noise(rival, plain)
        if plain.terms - rival.terms >= 2:
            return rival.error + _ROUNDING < plain.error
        extra = 1 + max(0, rival.terms - plain.terms)  # picking the transform counts as a term
        clearly = rival.error + rival.doubt + _ROUNDING < plain.error
        return clearly and not self._is_luck(plain, rival, extra)

    def _within_noise(self, candidate: Candidate, best: Candidate) -> bool:
        extra = best.terms - candidate.terms
        leeway = best.error * best.transformed  # the best of so many is flattered by luck
        near = candidate.error <= best.error + leeway + best.doubt + _ROUNDING
        return near or (extra > 0 and self._is_luck(candidate, best, extra))

    def _is_luck(self, simpler: Candidate, best: Candidate, extra: int) -> bool:
        """Among a few folds a larger model can win by luck, so its extra terms must also pass
        an F test at about 1 %.
        """
        freedom = max(1, self.samples - best.terms - 1)
        luck = extra + (critical_value(0.99, freedom) ** 2 - 1) * math.sqrt(extra)
        return (simpler.own_error - best.own_error) * freedom <= luck * best.own_error


def choose(settings: Settings, points: Samples, rows: Samples | None = None) -> Choice:
    """A transform must have a value at all the `rows` too."""
    folds = Folds.of(points)
    search = _degrees if settings.auto else _lasso_sets if settings.lasso else _components
    candidates = list(search(settings, points, folds))
    if not candidates:
        raise UserError(
            f"{points.source} has too few rows, or too few distinct inputs and references, to hold "
            "some out and compare models; add samples, or state the model yourself"
        )
    basis = curve_for(candidates[0].settings, points).basis
    measured = [basis.fitted(name) for name in basis.outputs]
    choice = Choice(folds.description, len(points), measured, candidates, is_monotonic(points))
    if settings.auto == POLYNOMIALS:
        return replace(choice, candidates=[replace(c, turns=False) for c in candidates])
    if settings.auto and not (settings.recipe or settings.terms or settings.no_intercept):
        tried = (
            _transformed(settings, points, folds, *pair) for pair in transforms(rows or points)
        )
        best = [choice.simplest(found) for found in map(list, tried) if found]
        best.sort(key=lambda candidate: (candidate.terms, candidate.error))
        return replace(choice, candidates=candidates + best)
    return choice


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
            tested = _tested(label, plain, triangles, Triangle.solve)
            yield replace(tested, turns=turns_back(curve, triangles.whole.solve(), points))
        triangles = folds.triangles(unshifted, points)
        for share in _RIDGE_SHARES:
            ridge = float(f"{share * triangles.whole.weight:.1g}")
            solve = partial(_solve_ridge, ridge=ridge)
            tested = _tested(
                f"{label}, ridge {ridge:g}", replace(plain, ridge=ridge), triangles, solve
            )
            yield replace(tested, turns=turns_back(unshifted, solve(triangles.whole), points))


def _transformed(
    settings: Settings, points: Samples, folds: Folds, output: str, variable: str
) -> Iterator[Candidate]:
    """Polynomials in `variable` that do not turn back, with their errors in the output's units."""
    highest = min(settings.degree or _HIGHEST_DEGREE, _HIGHEST_TRANSFORMED, folds.fewest_levels - 1)

    def stated(degree: int) -> Settings:
        return replace(settings, auto=False, degree=None, terms=formula(output, variable, degree))

    try:
        curve = curve_for(stated(highest), points)
    except CalibrationError:
        return
    triangles, parts = folds.triangles(curve, points), list(map(points.take, folds.rows))
    for degree in range(1, highest + 1):
        kept = range(degree)
        solved = triangles.whole.solve(kept)
        if triangles.whole.rank(kept) < degree or turns_back(curve, solved, points):
            continue
        pairs = zip(triangles.training, parts, strict=True)
        squares = np.array([_squares(curve, rest.solve(kept), part) for rest, part in pairs])
        own = _squares(curve, solved, points)
        middle = np.average(points.y, axis=0, weights=points.weights)
        variances = np.average((points.y - middle) ** 2, axis=0, weights=points.weights)
        if squares.sum() < _LARGEST_TERM * variances.sum():  # not so near a pole
            scores = _scores(triangles, squares, own, variances)
            yield Candidate(
                formula(output, variable, degree), stated(degree), degree, *scores, transformed=True
            )


@np.errstate(all="ignore")
def _squares(curve: Curve, coefficients: Floats, points: Samples) -> Floats:
    squares = (replace(curve, coefficients=coefficients).predict(points.x) - points.y) ** 2
    return np.asarray(squares.sum(axis=0) if points.weights is None else points.weights @ squares)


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
    own, variances = whole.squared_errors(solve(whole)), whole.variances[whole.terms :]
    scores = _scores(triangles, squares, own, variances)
    return Candidate(label, settings, terms or whole.terms, *scores)


def _scores(
    triangles: FoldTriangles, squares: Floats, own: Floats, variances: Floats
) -> tuple[list[float], float, float, float]:
    """A candidate's `rmse`, `error`, `doubt` and `own_error`, from the sums of its squared errors
    in each fold, and in its own samples.
    """
    weights, total = np.array([held.weight for held in triangles.held_out]), triangles.whole.weight
    variances = np.maximum(variances, 1e-300)
    errors = (squares / variances).mean(axis=1) / weights
    error = np.average(errors, weights=weights)
    doubt = np.sqrt(np.average((errors - error) ** 2, weights=weights) / (len(errors) - 1))
    rmse = np.sqrt(squares.sum(axis=0) / total)
    return rmse.tolist(), float(error), doubt, (own / variances).mean() / total
