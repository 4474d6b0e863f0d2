"""From samples and settings to a model: screen the rows, choose, then solve."""

import json
from dataclasses import dataclass, replace

import numpy as np

from calfit import Fit, Model
from calfit_host.analysis.cells import solved_elsewhere
from calfit_host.analysis.choice import Choice, choose, curve_for
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.feeding import empty_fit, feed, prepared
from calfit_host.analysis.folds import levels_of, triangle_of
from calfit_host.analysis.outliers import find_outliers
from calfit_host.analysis.settings import Settings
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
    points: Samples  # what is left once a recipe has skipped or pooled rows
    components: int | None = None  # how many were kept, if it was solved on the host
    choice: Choice | None = None
    outliers: Samples | None = None


def calibrate(samples: Samples, settings: Settings) -> Calibration:
    asked = settings
    choosing = settings.auto or settings.lasso or settings.pcr is True
    rows = prepared(replace(settings, degree=None) if settings.auto else settings, samples)
    choice = outliers = None
    if choosing or settings.robust:
        points = _points(rows, settings)
        wild = np.zeros(len(points), dtype=bool)
        if settings.robust:
            wild = _screen(points, settings)
            outliers = points.take(wild)
            rows = points.without(wild, "as outliers")
        if choosing:
            choice = choose(settings, points.take(~wild))
            settings = choice.chosen.settings
    fit = empty_fit(settings, rows)
    calibration = replace(_solve(fit, rows, settings), choice=choice, outliers=outliers)
    if not asked.prior:  # so that `calfit verify` can do the same again
        calibration.model.notes["settings"] = json.dumps(asked.given(), separators=(",", ":"))
    return calibration


def replay(fit: Fit, rows: Samples) -> Calibration:
    """Feeds an empty fit that was set up elsewhere, as in a session on a board."""
    return _solve(fit, rows, Settings())


def _solve(fit: Fit, rows: Samples, settings: Settings) -> Calibration:
    empty = fit.to_bytes()
    points = feed(fit, rows)
    if settings.solved_on_host:
        model, components = _solve_on_host(fit, points, settings)
    else:
        model, components = fit.solve(), None
    if rows.sha256:
        model.notes["log_sha256"] = rows.sha256
    return Calibration(model, empty, rows, points, components)


def _points(rows: Samples, settings: Settings) -> Samples:
    """What a recipe would fit, whichever degree is chosen."""
    if not settings.recipe:
        return rows
    simplest = replace(settings, degree=None) if settings.auto else settings
    return feed(empty_fit(simplest, rows), rows)


def _screen(points: Samples, settings: Settings) -> Mask:
    """Outliers hide the degree, and too low a degree makes outliers. So under --auto a supple
    curve screens first, and then each choice screens for the next until the two agree.
    """
    if not settings.auto:
        return find_outliers(curve_for(settings, points), points)
    terms = 1 + _SCREENING_DEGREE * len(points.inputs) ** 2
    supple = settings.terms is None and len(points.inputs) < 4 and len(points) >= 4 * terms
    degree, tried = _SCREENING_DEGREE if supple else None, []
    while degree not in tried:
        tried.append(degree)
        wild = find_outliers(curve_for(replace(settings, degree=degree), points), points)
        degree = choose(settings, points.take(~wild)).chosen.settings.degree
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
