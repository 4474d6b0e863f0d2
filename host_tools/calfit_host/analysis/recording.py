"""Completes a calibration's record: its limits, its figures, what it replaces, and its notes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from calfit import refusals
from calfit_host.analysis import provenance
from calfit_host.analysis.as_found import AsFound, Replaced, largest
from calfit_host.analysis.assessment import Assessment, Findings, assess
from calfit_host.analysis.budget import ReferenceUncertainty
from calfit_host.analysis.calibration import Calibration
from calfit_host.analysis.judging import Verdict
from calfit_host.analysis.limits import Limits, responses
from calfit_host.analysis.performance import performances


@dataclass(frozen=True)
class Procedure:
    """What the user asks of a calibration, besides its model."""

    tolerance: float | None = None
    clamp: Sequence[Any] = ()  # the arguments of `Model.clamp`
    notes: dict[str, str] = field(default_factory=dict)
    reference_uncertainty: ReferenceUncertainty | None = None
    limits: Limits = field(default_factory=lambda: Limits({}))


def held_to(limits: Limits, calibration: Calibration) -> Calibration:
    """A broken limit fails the verdict, as any of the library's checks does."""
    if calibration.verdict.check or not limits.ranges:
        return calibration
    if not (text := limits.failure(responses(calibration))):
        return calibration
    refusals.Verdict("limits", text).record(calibration.model.notes)
    return replace(calibration, verdict=Verdict("limits", text))


def recorded(
    calibration: Calibration, procedure: Procedure, replaced: Replaced | None = None
) -> Assessment:
    """The assessment with its findings. The model gets its clamp and notes, ready to be saved."""
    assessment, model = assess(calibration), calibration.model
    assert assessment.evidence
    stated = procedure.reference_uncertainty
    found = AsFound.of(replaced, model, calibration.points) if replaced else None
    if found and (before := found.largest_found()):
        for key, errors in (("as_found", before), ("as_left", largest(found.left))):
            model.notes[key] = " ".join(f"{error:+.4g}" for error in errors)
    model.clamp(*procedure.clamp)
    provenance.stamp(model, procedure.notes)
    findings = Findings(
        performances(calibration, assessment.evidence.uncertainty, stated),
        responses(calibration),
        found,
        procedure.tolerance,
        procedure.limits,
        stated,
    )
    return replace(assessment, findings=findings)
