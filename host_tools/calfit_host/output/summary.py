"""A calibration as plain text for the terminal, or as one JSON object."""

import sys
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from calfit import Model
from calfit.programs.layout import BEYOND
from calfit_host.analysis import provenance
from calfit_host.analysis.assessment import Assessment, Evidence, assess_model
from calfit_host.analysis.curve import Curve
from calfit_host.output import findings, record
from calfit_host.output.data import as_data
from calfit_host.output.sketch import sketch
from calfit_host.wording import printable

_WIDTH = 100


def model_summary(model: Model) -> str:
    """For a calibration whose log is not at hand."""
    return summary(assess_model(model))


def summary(assessment: Assessment, board: str | None = None) -> str:
    """`board` names the one that verified the result, if any did."""
    evidence = assessment.evidence
    notes = evidence.calibration.points.notes if evidence else ()
    paragraphs = [
        [record.headline(assessment), *_wrapped(notes, "  ")],
        _wrapped(record.equations(assessment)),
        _wrapped([f"{name}: {text}" for name, text in _facts(assessment)]),
        *map(_section, record.sections(assessment)),
        _residual_plot(assessment, evidence) if evidence and assessment.recipe != "table" else [],
        *map(_section, findings.sections(assessment)),
        _wrapped([f"Warning: {caution}" for caution in assessment.cautions]),
        _wrapped(
            [
                findings.condition(assessment.findings),
                record.verification(assessment, board),
                f"Verdict: {record.verdict(assessment)}.",
            ]
        ),
    ]
    return _joined(paragraphs)


def laid_out(sections: Iterable[record.Section]) -> str:
    return _joined(map(_section, sections))


def _facts(assessment: Assessment) -> list[tuple[str, str]]:
    """Where the points are not at hand, the notes still have the largest errors."""
    facts, notes = record.facts(assessment.model), assessment.model.notes
    keys = [] if assessment.findings else [key for key in ("as_found", "as_left") if key in notes]
    return facts + [(f"Largest error {key.replace('_', ' ')}", notes[key]) for key in keys]


def _section(section: record.Section) -> list[str]:
    return [section.title, *_table(section.table), *_wrapped(section.text, "  ")]


def _joined(paragraphs: Iterable[list[str]]) -> str:
    text = "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)
    encoding = sys.stdout.encoding or "utf-8"  # a Windows pipe cannot carry every name
    return text.encode(encoding, "replace").decode(encoding)


def as_json(assessment: Assessment) -> dict[str, Any]:
    model, evidence = assessment.model, assessment.evidence
    result = {
        "recipe": assessment.recipe or None,
        "inputs": model.basis.inputs,
        "outputs": model.basis.outputs,
        "transform": model.basis.fitted("y") if model.basis.transform else None,
        "terms": model.terms(),
        "degree": max(map(len, model.basis.terms)),
        "coefficients": None if model.basis.knots else model.coefficients(),
        "standard_errors": assessment.standard_errors,
        "samples": assessment.samples,
        **assessment.figures,
        "condition": assessment.condition,
        "ranges": assessment.ranges,
        **assessment.parameters,
        **_adjustments_as_json(model),
        "solved_on_host": "solved" in model.notes,
        "warnings": assessment.cautions,
        "pooled": "points" in model.basis.options,
        "verdict": _verdict_as_json(assessment),
        "made": model.notes.get("made"),
        "user_notes": provenance.users_notes(model),
    }
    if evidence and assessment.findings:
        result |= as_data(assessment.findings, evidence.points)
    return result | (_evidence_as_json(evidence) if evidence else {})


def _adjustments_as_json(model: Model) -> dict[str, Any]:
    gain, offset, zero, *limits = Curve.of(model).adjustments.tolist()
    low, high = ([value if abs(value) < BEYOND else None for value in row] for row in limits)
    return {
        "trim": {"gain": gain, "offset": offset},
        "zero": zero,
        "clamp": {"low": low, "high": high},
    }


def _verdict_as_json(assessment: Assessment) -> dict[str, Any] | None:
    notes, evidence = assessment.model.notes, assessment.evidence
    if "verdict" not in notes:
        return None
    why = notes.get("reason")
    result: dict[str, Any] = {
        "passed": not why,
        "forced": bool(why) and not assessment.refused,
        "message": why,
        "dropped": notes.get("dropped"),
    }
    if evidence:
        verdict = evidence.calibration.verdict
        result |= {"check": verdict.check or None, "lines": verdict.lines}
    return result


def _evidence_as_json(evidence: Evidence) -> dict[str, Any]:
    calibration = evidence.calibration
    result: dict[str, Any] = {
        "skipped": calibration.points.skipped,
        "notes": calibration.points.notes,
        "log_sha256": calibration.points.sha256,
        "numpy_difference": evidence.agreement,
    }
    if evidence.uncertainty:
        result["coverage_factor"] = evidence.uncertainty.coverage_factor
    if calibration.outliers is not None:
        result["outliers"] = calibration.outliers.lines.tolist()
    if choice := calibration.choice:
        result["compared"] = [
            {"model": c.label, "held_out_rmse": c.rmse, "chosen": c is choice.chosen}
            for c in choice.candidates
        ]
    return result


def _wrapped(sentences: list[str] | tuple[str, ...], indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, indent, indent + "    ", break_long_words=False, break_on_hyphens=False
    )
    return [line for sentence in sentences for line in wrapper.wrap(sentence)]


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in rows
    ]


def _residual_plot(assessment: Assessment, evidence: Evidence) -> list[str]:
    """Of the output that is fitted least well."""
    points, residuals = evidence.points, evidence.residuals
    if assessment.recipe == "ellipsoid":
        misses = evidence.lengthwise
        return ["Residuals of the radius", *sketch(points.lines.astype(float), misses, "line")]
    output = int(np.argmin([r2 or 0 for r2 in assessment.figures["r2"]]))
    name, misses = points.outputs[output], residuals[:, output]
    if len(points.inputs) == 1:
        return [f"Residuals of {name}", *sketch(points.x[:, 0], misses, points.inputs[0])]
    return [f"Residuals of {name}", *sketch(points.y[:, output] - misses, misses, f"fitted {name}")]
