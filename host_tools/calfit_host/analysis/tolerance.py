"""Refuses a calibration that misses its own points by too much."""

import numpy as np

from calfit import Model
from calfit.bench.accuracy import default_tolerance
from calfit_host.arrays import Floats
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples


def require_within(
    tolerance: float | None, model: Model, points: Samples, residuals: Floats
) -> None:
    advice = "check that row, or the model"
    if tolerance is None:
        if not _has_default(model):
            return
        tolerance = default_tolerance([points.y.min(axis=0), points.y.max(axis=0)])
        order = ", and that -x names the counts first" if len(points.inputs) > 1 else ""
        advice = f"check the weights{order}, or allow more with --tolerance"
    errors = np.abs(residuals).max(axis=1)
    if not errors.max() <= tolerance:
        raise UserError(
            f"{points.source}, line {points.lines[errors.argmax()]}: an error of "
            f"{errors.max():.4g} is over the tolerance, {tolerance:.4g}; {advice}"
        )


def _has_default(model: Model) -> bool:
    """A load cell's pooled points lie close to its curve, unless it forgets or has a prior."""
    in_the_field = {"forgetting", "prior"} & set(model.basis.options)
    return model.basis.recipe == "load-cell" and not in_the_field
