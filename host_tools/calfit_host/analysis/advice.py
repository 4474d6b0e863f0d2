"""Finds an option that makes a refused calibration pass, by trying it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from calfit import CalibrationError
from calfit_host.analysis.calibration import Calibration, calibrate
from calfit_host.analysis.settings import Settings
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples

_MOST_ROWS = 50_000  # beyond which a second fit would keep the user waiting
_MOST_KNOTS = 12


def advised(
    samples: Samples, settings: Settings, tolerance: float | None, force: bool
) -> Calibration:
    """The calibration, with advice in its verdict if it is going to be refused."""
    calibration = calibrate(samples, settings, tolerance)
    verdict = calibration.verdict
    if force or not verdict.check:
        return calibration

    def passes(**changes: object) -> Calibration | None:
        with suppress(CalibrationError, UserError):
            tried = calibrate(samples, replace(settings, **changes), tolerance)  # type: ignore[arg-type]
            return None if tried.verdict.check else tried
        return None

    advice = ""
    if verdict.remedy == "robust" and not settings.robust:
        if len(samples) > _MOST_ROWS or passes(robust=True):
            advice = "--robust leaves them out"
    elif verdict.remedy == "degree" and len(samples) <= _MOST_ROWS:
        if not settings.auto and (tried := passes(auto=True, degree=None)):
            option = f"--degree {max(map(len, tried.model.basis.terms))}"
            if tried.choice and tried.choice.chosen.transformed:
                option = f"--terms '{tried.choice.chosen.label}'"
            advice = f"{option}, which --auto finds, passes"
        elif (terms := _table(calibration.points)) and not settings.recipe:
            advice = (
                "No curve that --auto tries passes. If every point is right, a table of straight "
                f"lines goes through them: --terms '{terms}'"
            )
    return replace(calibration, verdict=replace(verdict, advice=advice))


def _table(points: Samples) -> str:
    """The terms of one, for a few points that keep rising or falling."""
    if points.x.shape[1] + points.y.shape[1] > 2 or not 3 < len(points) <= _MOST_KNOTS + 2:
        return ""
    ordered = points.take(np.argsort(points.x[:, 0]))
    steps, x = np.diff(ordered.y[:, 0]), ordered.x[:, 0]
    if not ((steps > 0).all() or (steps < 0).all()) or np.diff(x).min() < np.ptp(x) / 100:
        return ""
    knots = (np.format_float_positional(knot, 6, fractional=False, trim="-") for knot in x[1:-1])
    return "x" + "".join(f" + hinge(x,{knot})" for knot in knots)
