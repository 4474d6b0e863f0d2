"""Read a log, fit it and compare calibrations, as a regression test would."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from calfit import CalibrationError, Model
from calfit_host.analysis import provenance
from calfit_host.analysis.advice import advised
from calfit_host.analysis.assessment import Assessment, assess
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.curve import Curve, is_bounded, probes
from calfit_host.analysis.settings import Settings
from calfit_host.errors import UserError
from calfit_host.logs.columns import Wanted
from calfit_host.logs.log import read_log
from calfit_host.logs.options import keywords_note
from calfit_host.logs.samples import Samples
from calfit_host.logs.selection import select_samples

Calibrated = Assessment | Model | str | Path  # a result of `fit`, a model, or a model's file

_LAYOUT_OPTIONS = ("separator", "decimal", "header_line", "sheet", "table", "lines")


@dataclass(frozen=True)
class Difference:
    """Where two calibrations lie furthest apart in one output."""

    output: str
    largest: float
    at: tuple[float, ...]  # the inputs there


def read_samples(
    path: str | Path, x: Wanted | None = None, y: Wanted | None = None, **options: Any
) -> Samples:
    """`options` are those of `read_log` and `select_samples`; `y_log` may be a path."""
    _require_known(options, {*_LAYOUT_OPTIONS, *signature(select_samples).parameters}, "calfit")
    note = keywords_note({"x": x, "y": y} | options)
    layout = {name: options.pop(name) for name in _LAYOUT_OPTIONS if name in options}
    if isinstance(options.get("y_log"), str | Path):
        options["y_log"] = read_log(
            options["y_log"], decimal=layout.get("decimal"), lines=layout.get("lines")
        )
    return replace(select_samples(read_log(path, **layout), x, y, **options), options=note)


def fit(
    samples: Samples | str | Path,
    tolerance: float | None = None,
    force: bool = False,
    clamp: Sequence[float | None] = (),
    notes: dict[str, str] | None = None,
    **options: Any,
) -> Assessment:
    """What `calfit fit` does. `options` are the fields of `Settings`, and with a path those of
    `read_samples` too.
    """
    if tolerance is not None and not 0 < tolerance < np.inf:
        raise UserError(f"the tolerance must be a number above 0, not {tolerance}")
    noted = provenance.checked((notes or {}).items())
    names = {field.name for field in fields(Settings)}
    settings = Settings(**{name: options.pop(name) for name in names & set(options)})
    if isinstance(samples, Samples):
        _require_known(options, set(), "fit() of samples that are already read")
    else:
        shape = {"has_output": settings.has_output, "square": settings.recipe == "affine"}
        samples = read_samples(samples, **shape | options)
    if bool(samples.outputs) != settings.has_output:
        raise UserError(f"this fit needs samples read with has_output={settings.has_output}")
    calibration = advised(samples, settings, tolerance, force)
    if calibration.verdict.check and not force:
        raise CalibrationError(calibration.verdict.message(samples.source))
    if samples.options != "[]":
        calibration.model.notes["log_options"] = samples.options
    assessment = assess(calibration)
    assessment.model.clamp(*clamp)
    provenance.stamp(assessment.model, noted)
    return assessment


def compare(actual: Calibrated, expected: Calibrated) -> list[Difference]:
    """Compares predictions over the range of `expected`, so the two may have different terms."""
    ours, theirs = _model(actual), _model(expected)
    shapes = [(len(model.basis.inputs), len(model.basis.outputs)) for model in (ours, theirs)]
    if shapes[0] != shapes[1]:
        raise UserError(f"the counts of inputs and outputs differ: {shapes[0]} and {shapes[1]}")
    x = probes(Cells(theirs if is_bounded(Cells(theirs).ranges) else ours).ranges)
    x = x[np.isfinite(Curve.of(theirs).predict(x)).all(axis=1)]
    gaps = np.abs(Curve.of(ours).net(x) - Curve.of(theirs).net(x))
    gaps[np.isnan(gaps)] = np.inf
    return [
        Difference(name, float(gap.max()), tuple(x[gap.argmax()].tolist()))
        for name, gap in zip(theirs.basis.outputs, gaps.T, strict=True)
    ]


def assert_close(
    actual: Calibrated, expected: Calibrated, tolerance: float | Sequence[float]
) -> None:
    """`tolerance` is in the outputs' own units: one for all, or one for each."""
    differences = compare(actual, expected)
    limits = np.broadcast_to(tolerance, len(differences))
    for difference, limit in zip(differences, limits, strict=True):
        if not difference.largest <= limit:
            inputs = ", ".join(f"{value:.7g}" for value in difference.at)
            raise AssertionError(
                f"{difference.output} differs by {difference.largest:.4g} at {inputs}, "
                f"where {limit:g} is allowed"
            )


def _require_known(options: dict[str, Any], known: set[str], taker: str) -> None:
    if unknown := options.keys() - known:
        raise UserError(f"{taker} takes no option {min(unknown)!r}")


def _model(calibrated: Calibrated) -> Model:
    if isinstance(calibrated, Assessment):
        return calibrated.model
    return calibrated if isinstance(calibrated, Model) else Model.load(str(calibrated))
