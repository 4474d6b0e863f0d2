"""The two ways to check a calibration against a log. Each gives pass or fail, and a sentence."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from calfit import CalibrationError, Fit, Model, PointFit
from calfit.derived.verdict import over_tolerance
from calfit.derived.weighing import cells_of
from calfit_host.analysis.calibration import calibrate
from calfit_host.analysis.cells import Cells, gauged, share_origins, with_references
from calfit_host.analysis.comparison import difference, difference_in_numbers
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.feeding import Fed, empty_fit, feed, prepared
from calfit_host.analysis.judging import errors_of, points_at
from calfit_host.analysis.settings import POLYNOMIALS, Settings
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
            "If it was made from other samples, check it with --tolerance T."
        )
    return True, f"PASS, bit for bit: replaying {count_of(count, 'sample')} gives this calibration."


def within_tolerance(model: Model, samples: Samples, tolerance: float) -> tuple[bool, str]:
    """As `calfit fit --tolerance` judges: a stepped log is pooled, and its points are compared."""
    fed = Fed(samples, samples)
    if not is_sphere(model):
        settings = Settings()
        if model.basis.recipe == "load-cell":
            settings = Settings(recipe="load-cell", cells=cells_of(model.fields))
        rows, jitter = prepared(settings, replace(samples, guessed=False))
        if jitter is not None:
            fed = feed(empty_fit(settings, rows, jitter), rows)
    fed = _without_clipped(fed, model.notes.get("rails", ""))
    points = fed.points
    if not len(points):
        return False, "FAIL, by tolerance: every reading is clipped."
    curve = Curve.of(model)
    if not is_sphere(model):  # the verdict measures the curve, so take the trim off the references
        trim = np.nan_to_num(curve.gross(points.x) - curve.predict(points.x))
        points = replace(points, y=points.y - trim)
        fed = replace(fed, cells=with_references(fed.cells, points))
    errors = errors_of(model, points).max(axis=1)
    suspects = points_at(fed, points, np.flatnonzero(~(errors <= tolerance)))
    over = len(over_tolerance(gauged(model), suspects, tolerance))
    counted = count_of(len(errors), "sample" if fed.cells is None else "point")
    lines = [
        f"{'FAIL' if over else 'PASS'}, by tolerance: {over} of {counted} over {tolerance:g}. "
        f"The largest error is {errors.max():.6g}, on line {points.lines[errors.argmax()]}."
    ]
    if curve.adjustments[2].any():
        lines.append("These are errors of the gross value, before the zero is taken off.")
    if over < len(suspects):
        lines.append("A lone reading is also allowed four times the calibration's scatter.")
    return not over, "\n".join([*lines, *points.notes])


def _without_clipped(fed: Fed, rails: str) -> Fed:
    """The calibration left out the points on these rails, and so must its check."""
    points = fed.points
    clipped = np.zeros(len(points), dtype=bool)
    for lane, bits in (rail.split(":") for rail in rails.split()):
        clipped |= points.x[:, int(lane)] == np.frombuffer(bytes.fromhex(bits))[0]
    cells = None if fed.cells is None else fed.cells[~clipped]
    return Fed(fed.rows, points.without(clipped, "as clipped"), cells)


def is_sphere(model: Model) -> bool:
    return model.basis.recipe == "ellipsoid"


def _refit(model: Model, samples: Samples) -> Model:
    """A plain log records no settings, so take them from the calibration."""
    basis = model.basis
    if "settings" in model.notes:  # `calfit fit` made it
        outputs = () if is_sphere(model) else tuple(basis.outputs)
        renamed = replace(samples, inputs=tuple(basis.inputs), outputs=outputs)
        return calibrate(renamed, *_noted_settings(model)).model
    if basis.recipe == "formula":
        raise UserError("a known curve was fitted to no log: use --tolerance T")
    if basis.recipe or {"ridge", "forgetting"} & set(basis.options):
        raise UserError("this calibration does not record all its settings: use --tolerance T")
    inputs, weighted = len(basis.inputs), "weighted" in basis.options
    ranges = Cells(model).ranges if "ranged" in basis.options else None
    terms = basis.fields["terms"]
    options: dict[str, Any] = {"terms": terms, "ranges": ranges, "weighted": weighted}
    fit = PointFit(inputs, len(basis.outputs), pool="points" in basis.options, **options)
    share_origins(fit, model)
    feed(fit, samples if weighted else replace(samples, weights=None))
    return fit.solve(force=True) if fit.table else Fit.solve(fit)


def _noted_settings(model: Model) -> tuple[Settings, float | None]:
    """And the tolerance, if that had a say in the choice of the curve."""
    noted, basis = json.loads(model.notes["settings"]), model.basis
    tolerance, pooled = noted.pop("tolerance", None), "points" in basis.options
    if "verdict" not in model.notes:  # calfit 0.1.0 made it
        if is_sphere(model):
            raise UserError("calfit 0.1.0 screened an ellipsoid in another way: use --tolerance T")
        if basis.recipe == "load-cell" and not pooled:
            raise UserError("calfit 0.1.0 pooled a load cell in another way: use --tolerance T")
        if noted.get("auto"):
            noted["auto"] = POLYNOMIALS
    if not (pooled or is_sphere(model)):
        noted["no_pool"] = True
    return Settings(**noted), tolerance
