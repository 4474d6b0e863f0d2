"""Finds an option that makes a refused calibration pass, by trying it."""

from contextlib import suppress
from dataclasses import replace

from calfit import CalibrationError
from calfit.derived.verdict import TYPED
from calfit_host.analysis.calibration import Calibration, calibrate
from calfit_host.analysis.settings import Settings
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples

_MOST_ROWS = 50_000  # beyond which a second fit would keep the user waiting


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
        elif not settings.recipe and _is_a_table(samples, calibration):
            advice = (
                "No curve that --auto tries passes. If every point is right, --recipe table joins "
                "them by straight lines"
            )
    return replace(calibration, verdict=replace(verdict, advice=advice))


def _is_a_table(samples: Samples, calibration: Calibration) -> bool:
    """More points than a person would type are a scattered log, whose noise a table would keep."""
    with suppress(CalibrationError, UserError):
        if 3 < len(calibration.points) <= TYPED:
            return not calibrate(samples, Settings(recipe="table")).verdict.check
    return False
