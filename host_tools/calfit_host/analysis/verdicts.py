"""The two ways to check a calibration against a log. Each gives pass or fail, and a sentence."""

import json
from dataclasses import replace

import numpy as np

from calfit import CalibrationError, Fit, Model
from calfit.recipes.ellipsoid import Ellipsoid
from calfit_host.analysis.calibration import calibrate, replay
from calfit_host.analysis.cells import Cells, share_origins
from calfit_host.analysis.comparison import difference, difference_in_numbers
from calfit_host.analysis.curve import predictions
from calfit_host.analysis.settings import Settings
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples
from calfit_host.logs.session_log import Session
from calfit_host.wording import count_of


def bit_for_bit(model: Model, log: Session | Samples, name: str) -> tuple[bool, str]:
    """Fit the log again, from the same origin."""
    try:
        if isinstance(log, Session):
            count, where = len(log.points), difference(model, log.replay())
        else:
            count, where = len(log), difference_in_numbers(model, _refit(model, log))
    except CalibrationError as error:
        where = f"that it cannot be fitted ({error})"
    if where:
        return False, (
            f"FAIL, bit for bit: the calibration and a replay of {name} differ in {where}. "
            "If it was made from other samples, or tared since, check it with --tolerance T."
        )
    return True, f"PASS, bit for bit: replaying {count_of(count, 'sample')} gives this calibration."


def within_tolerance(model: Model, samples: Samples, tolerance: float) -> tuple[bool, str]:
    predicted = predictions(model, samples.x)
    if is_sphere(model):
        errors = np.abs(np.linalg.norm(predicted, axis=1) - Ellipsoid.parameters(model)["radius"])
    else:
        errors = np.abs(predicted - samples.y).max(axis=1)
    errors[np.isnan(errors)] = np.inf  # a reading that the model has no value for is a failure
    worst, over = errors.argmax(), int((errors > tolerance).sum())
    verdict = (
        f"{'FAIL' if over else 'PASS'}, by tolerance: {over} of {count_of(len(errors), 'sample')} "
        f"over {tolerance:g}. The largest error is {errors[worst]:.6g}, "
        f"on line {samples.lines[worst]}."
    )
    return not over, "\n".join([verdict, *samples.notes])


def is_sphere(model: Model) -> bool:
    return model.basis.recipe == Ellipsoid.recipe


def _refit(model: Model, samples: Samples) -> Model:
    """A plain log records no settings, so take them from the calibration."""
    basis = model.basis
    if "settings" in model.notes:  # `calfit fit` made it
        named = replace(samples, inputs=tuple(basis.inputs), outputs=_outputs(model))
        return calibrate(named, Settings(**json.loads(model.notes["settings"]))).model
    if basis.recipe or {"ridge", "forgetting"} & set(basis.options):
        raise UserError("this calibration does not record all its settings: use --tolerance T")
    inputs, weighted = len(basis.inputs), "weighted" in basis.options
    ranges = Cells(model).ranges if "ranged" in basis.options else None
    terms = basis.fields["terms"]
    fit = Fit(inputs, len(basis.outputs), terms=terms, ranges=ranges, weighted=weighted)
    share_origins(fit, model)
    return replay(fit, samples if weighted else replace(samples, weights=None)).model


def _outputs(model: Model) -> tuple[str, ...]:
    return () if is_sphere(model) else tuple(model.basis.outputs)
