"""From samples and settings to a model: screen the rows, choose, then solve."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calfit import CalibrationError, Fit, Model, PointFit, refusals
from calfit.derived.quadric import too_spread
from calfit.derived.verdict import TYPED
from calfit_host.analysis.cells import solved_elsewhere
from calfit_host.analysis.choice import Candidate, Choice, choose, curve_for
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.feeding import Fed, empty_fit, feed, prepared
from calfit_host.analysis.folds import levels_of, triangle_of
from calfit_host.analysis.judging import Verdict, judge
from calfit_host.analysis.outliers import SPARE_ROWS, find_outliers
from calfit_host.analysis.settings import POLYNOMIALS, Settings
from calfit_host.arrays import Mask
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples
from calfit_host.wording import count_of

_SCREENING_DEGREE = 3


@dataclass(frozen=True)
class Calibration:
    model: Model
    empty_fit: bytes  # fed `rows`, this gives the model, unless it was solved on the host
    rows: Samples
    fed: Fed
    verdict: Verdict
    components: int | None = None  # how many were kept, if it was solved on the host
    choice: Choice | None = None
    outliers: Samples | None = None

    @property
    def points(self) -> Samples:
        """What is left once rows were skipped or pooled."""
        return self.fed.points


def calibrate(samples: Samples, settings: Settings, tolerance: float | None = None) -> Calibration:
    """The calibration comes back whatever its verdict."""
    simplest = replace(settings, degree=None) if settings.auto else settings
    rows, jitter = prepared(simplest, samples)
    choosing = settings.auto or settings.lasso or settings.pcr is True
    choice = outliers = None
    if choosing or settings.robust:
        plain = jitter is None and not settings.recipe
        fed = Fed(rows, rows) if plain else feed(empty_fit(simplest, rows, jitter), rows)
        points, wild = fed.points, np.zeros(len(fed.points), dtype=bool)
        if settings.robust:
            # Pooling has dealt with the spikes, however few the points are.
            size = len(curve_for(simplest, points).basis.labels())
            if jitter is None or len(points) >= size + SPARE_ROWS:
                wild = _screen(points, settings)
            outliers = points.take(wild)
            rows = fed.rows.without(fed.rows_of(wild), "as outliers")
        if choosing:
            choice = _choice(settings, points.take(~wild), rows, jitter is not None)

    def solved(chosen: Settings) -> Calibration:
        return _solve(empty_fit(chosen, rows, jitter), rows, chosen, tolerance)

    calibration = solved(choice.chosen.settings if choice else replace(simplest, auto=False))
    if choice and settings.auto and settings.auto != POLYNOMIALS:
        calibration, choice = _reconsidered(calibration, choice, solved)
    if not settings.prior:  # so that `calfit verify` can do the same again
        noted = settings.given() | ({"tolerance": tolerance} if choice and tolerance else {})
        calibration.model.notes["settings"] = json.dumps(noted, separators=(",", ":"))
    return replace(calibration, choice=choice, outliers=outliers)


def _reconsidered(
    calibration: Calibration, choice: Choice, solved: Callable[[Settings], Calibration]
) -> tuple[Calibration, Choice | None]:
    """The verdict overrules --auto: another curve may pass where the chosen one fails, and a
    simpler one may show up a wrong reference that the chosen one bends to.
    """
    verdict, chosen = calibration.verdict, choice.chosen
    plain = [c for c in choice.candidates if not (c.transformed or c.settings.ridge)]
    # Of the many transforms only the best may stand in, or one would pass by chance.
    rival = choice.rival

    def rank(candidate: Candidate) -> tuple[bool, bool]:
        beaten = rival and candidate.terms >= rival.terms and candidate.error > rival.error
        return candidate.turns, bool(beaten)

    if verdict.remedy == "degree":
        for candidate in sorted(plain + ([rival] if rival else []), key=rank):
            with suppress(CalibrationError):
                if candidate is chosen or (other := solved(candidate.settings)).verdict.check:
                    continue
                calibration, choice = other, replace(choice, passed=candidate)
                break
    chosen = choice.chosen
    few = len(calibration.points) <= TYPED or calibration.fed.cells is not None
    if few and not calibration.verdict.check:
        for candidate in (c for c in plain if c.terms < chosen.terms + chosen.transformed):
            with suppress(CalibrationError):
                other = solved(candidate.settings)
                if other.verdict.check == "agreed" and not other.verdict.remedy:
                    return other, None
    return calibration, choice


def least_squares(samples: Samples, settings: Settings) -> Model:
    """Of the rows as they are, with no verdict."""
    rows, _ = prepared(replace(settings, no_pool=True), samples)
    fit = empty_fit(settings, rows, None)
    feed(fit, rows)
    return Fit.solve(fit)


def replay(fit: PointFit, rows: Samples, tolerance: float | None = None) -> Calibration:
    """Feeds an empty fit that was set up elsewhere, as in a session on a board."""
    return _solve(fit, rows, Settings(), tolerance)


def _choice(settings: Settings, points: Samples, rows: Samples, pooled: bool) -> Choice | None:
    """Points have no noise left for ridge to smooth, and two of them can only give a line."""
    if not (pooled and settings.auto):
        return choose(settings, points, rows)
    with suppress(UserError):
        choice = choose(settings, points, rows)
        plain = [c for c in choice.candidates if not c.settings.ridge]
        if not all(c.transformed for c in plain):
            return replace(choice, candidates=plain)
    return None


def _solve(
    fit: PointFit, rows: Samples, settings: Settings, tolerance: float | None
) -> Calibration:
    empty, components, verdict = fit.to_bytes(), None, Verdict()
    fed = feed(fit, rows)
    if fit.recipe == "table":  # which keeps every point, so that its own verdict is the whole
        model, verdict = _solve_recipe(fit, fed.points, tolerance)
    elif fit.recipe == "ellipsoid":
        model, verdict = _solve_sphere(fit, fed.rows)
    elif settings.solved_on_host:
        model, components = _solve_on_host(fit, fed.points, settings)
    else:
        model = Fit.solve(fit)
    if rows.sha256:
        model.notes["log_sha256"] = rows.sha256
    if fit.recipe == "table" or verdict.check:
        return Calibration(model, empty, rows, fed, verdict)

    verdict, clipped = judge(empty, model, fed, tolerance)
    if clipped.any():  # feed the rest again, so that a board can do just the same
        rest = fed.rows.without(fed.rows_of(clipped), f"since {model.notes['dropped']}")
        calibration = _solve(PointFit.from_bytes(empty), rest, settings, tolerance)
        notes = calibration.model.notes
        notes.setdefault("dropped", model.notes["dropped"])
        notes["rails"] = f"{notes.get('rails', '')} {model.notes['rails']}".strip()
        return calibration
    return Calibration(model, empty, rows, fed, verdict, components)


def _solve_recipe(
    fit: PointFit, points: Samples, tolerance: float | None = None
) -> tuple[Model, Verdict]:
    """For one that makes a model of its own kind. It gives a failed verdict or the model, never
    both, so a failure takes a second solve.
    """
    try:
        return fit.solve(tolerance=tolerance), Verdict()
    except refusals.Verdict as failure:
        lines = tuple(int(points.lines[point.number - 1]) for point in failure.points)
        return fit.solve(force=True), Verdict(failure.check, failure.text, lines)


def _solve_sphere(fit: PointFit, rows: Samples) -> tuple[Model, Verdict]:
    """The fit knows the spread only of the readings that it kept. The host has them all."""
    model, verdict = _solve_recipe(fit, rows)
    if verdict.check:
        return model, verdict
    lengths = np.linalg.norm(Curve.of(model).predict(rows.x), axis=1)
    model.notes["spread"] = f"{lengths.std() / lengths.mean():.5f}"
    if text := too_spread(float(model.notes["spread"]), len(rows.inputs)):
        refusals.Verdict("agreed", text).record(model.notes)
        return model, Verdict("agreed", text)
    return model, Verdict()


def _screen(points: Samples, settings: Settings) -> Mask:
    """Outliers hide the degree, and too low a degree makes outliers. So under --auto a supple
    curve screens first, and then each choice screens for the next until the two agree.
    Transforms join in only then, since a logarithm can bend to a wild reading.
    """
    if not settings.auto:
        return find_outliers(curve_for(settings, points), points)
    terms = 1 + _SCREENING_DEGREE * len(points.inputs) ** 2
    supple = settings.terms is None and len(points.inputs) < 4 and len(points) >= 4 * terms
    screening = replace(settings, auto=False, degree=_SCREENING_DEGREE if supple else None)
    screened: dict[Settings, Mask] = {}
    for choosing in (replace(settings, auto=POLYNOMIALS), settings):
        tried = []
        while screening not in tried:
            tried.append(screening)
            if screening not in screened:
                screened[screening] = find_outliers(curve_for(screening, points), points)
            wild = screened[screening]
            chosen = choose(choosing, points.take(~wild), points).chosen
            screening = replace(chosen.settings, ridge=None)
        screening = tried[-1]
    return wild


def _solve_on_host(fit: Fit, points: Samples, settings: Settings) -> tuple[Model, int]:
    triangle = triangle_of(Curve.of(fit), points)
    rank = triangle.rank()
    count = rank if settings.min_norm else int(settings.pcr)
    levels = int(levels_of(points.y).max()) + 1
    if not rank or not np.ptp(points.y, axis=0).all():
        raise UserError("the inputs or an output are constant; take samples that vary them")
    if not 1 <= count <= rank:
        raise UserError(f"the terms have {count_of(rank, 'component')}; give --pcr from 1 to that")
    if len(points.inputs) == 1 and levels < count + fit.basis.intercept:
        raise UserError(
            f"{levels} distinct reference values cannot decide {count_of(count, 'component')}; "
            "add references, or use fewer terms"
        )
    solved = triangle.solve_components(count)[1 - fit.basis.intercept :]
    model = solved_elsewhere(fit, solved.T)
    method = "minimum norm" if settings.min_norm else "principal components"
    model.notes["solved"] = f"on the host by {method}, keeping {count} of {triangle.terms}"
    return model, count
