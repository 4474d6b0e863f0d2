"""A calibration in words and tables, for the terminal and the report to lay out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from calfit import Model
from calfit.derived.describing import adjustments
from calfit_host.analysis import provenance
from calfit_host.analysis.assessment import Assessment, Evidence
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.choice import Choice
from calfit_host.analysis.curve import is_bounded
from calfit_host.logs.samples import Samples
from calfit_host.wording import count_of

_WORST_POINTS = 3
_LISTED_OUTLIERS = 50
_FIGURES = {  # the caption, and the digits shown
    "rmse": ("RMSE", 4),
    "held_out_rmse": ("held-out RMSE", 4),
    "residual_error": ("residual standard error", 4),
    "scatter": ("scatter of one reading", 4),
    "r2": ("R²", 9),
    "adjusted_r2": ("adjusted R²", 9),
}


@dataclass(frozen=True)
class Section:
    title: str
    table: list[list[str]] = field(default_factory=list)  # its first row holds the headings
    text: list[str] = field(default_factory=list)
    wide: bool = False  # in a report, it has the page's whole width


def number(value: float | None, digits: int = 10) -> str:
    return "unknown" if value is None or math.isnan(value) else f"{value:.{digits}g}"


def equations(assessment: Assessment) -> list[str]:
    """Then the trim, the zero and the clamp, if it has them."""
    model = assessment.model
    return Cells(model).equations(10) + adjusted(model)


def adjusted(model: Model) -> list[str]:
    return adjustments(model.basis.outputs, model.adjustments())


def facts(model: Model) -> list[tuple[str, str]]:
    """When it was made, and its maker's notes."""
    notes, made = provenance.users_notes(model), provenance.when_made(model)
    if days := provenance.days_overdue(model):
        notes["due"] += f", OVERDUE by {count_of(days, 'day')}"
    return [*([("Made", made)] if made else []), *notes.items()]


def sections(assessment: Assessment, worst_points: bool = True) -> Iterator[Section]:
    evidence, notes = assessment.evidence, assessment.model.notes
    if evidence and evidence.calibration.choice:
        yield _comparison(evidence.calibration.choice)
    if assessment.is_regression:
        yield _coefficients(assessment)
    if assessment.parameters:
        yield _parameters(assessment)
    if assessment.is_regression:
        yield _statistics(assessment)
    ranges = zip(assessment.model.basis.inputs, assessment.ranges, strict=True)
    rows = [[name, number(low), number(high)] for name, (low, high) in ranges]
    dropped = [f"Left out, since {notes['dropped']}."] if "dropped" in notes else []
    if is_bounded(assessment.ranges):
        yield Section("Valid range", [["input", "from", "to"], *rows], dropped)
    if evidence and assessment.recipe != "table":
        if worst_points:
            yield _worst_points(assessment, evidence)
        if evidence.calibration.outliers is not None:
            yield _outliers(evidence.calibration.outliers)


def headline(assessment: Assessment) -> str:
    if assessment.recipe == "formula":
        return "A known curve"
    unit = "point" if "points" in assessment.model.basis.options else "sample"
    recipe = f", by the {assessment.recipe} recipe" if assessment.recipe else ""
    source = (
        f" of {PurePath(assessment.evidence.points.source).name}" if assessment.evidence else ""
    )
    return f"Calibration from {count_of(assessment.samples, unit)}{source}{recipe}"


def verdict(assessment: Assessment) -> str:
    """Whether the calibration is good, as far as its points can show."""
    notes = assessment.model.notes
    if not (why := notes.get("reason")):
        return notes.get("verdict", "none was given")
    return f"FAILED, {'so nothing was saved' if assessment.refused else 'and kept by force'}: {why}"


def verification(assessment: Assessment, board: str | None) -> str:
    """Where the model was solved, and what it was checked against."""
    solved, evidence = assessment.model.notes.get("solved"), assessment.evidence
    if solved:
        return f"Solved {solved}. A board runs this model, but cannot solve it."
    if evidence is None:
        return ""
    check = "It meets its points" if assessment.recipe == "table" else "A numpy fit agrees"
    agrees = f"{check} to {max(evidence.agreement, 1e-16):.0e} of the span."
    if board:
        return f"Arithmetic verified: solved on {board}, equal bit for bit to the host's. {agrees}"
    return f"Arithmetic not checked on a board. {agrees}"


def _comparison(choice: Choice) -> Section:
    """Of the strengths of ridge at one degree, only the best is worth a row."""
    shown = {}
    for candidate in sorted(choice.candidates, key=lambda c: (c is choice.chosen, -c.error)):
        shown[replace(candidate.settings, ridge=1 if candidate.settings.ridge else None)] = (
            candidate
        )
    rows = [
        [
            c.label,
            *(number(rmse, 4) for rmse in c.rmse),
            "chosen" if c is choice.chosen else "turns back" * c.turns,
        ]
        for c in choice.candidates
        if c in shown.values()
    ]
    why = "passes the verdict" if choice.passed else "is within the noise of the best"
    return Section(
        "Models compared",
        [["model", *(f"held-out RMSE of {name}" for name in choice.measured), ""], *rows],
        [f"Held out {choice.held_out}; chose the simplest that {why}."],
    )


def _coefficients(assessment: Assessment) -> Section:
    model = assessment.model
    columns = [["term", *model.terms()]]
    for at, (name, values) in enumerate(
        zip(model.basis.outputs, model.coefficients(), strict=True)
    ):
        errors = assessment.standard_errors[at] if assessment.standard_errors else None
        columns.append([name, *map(number, values)])
        columns.append(["std error", *(number(e, 3) for e in errors or [None] * len(values))])
    return Section("Coefficients", [list(row) for row in zip(*columns, strict=True)])


def _parameters(assessment: Assessment) -> Section:
    if points := assessment.parameters.get("points"):
        basis = assessment.model.basis
        cells = [[number(value, 7) for value in point] for point in points]
        return Section("Points", [basis.inputs + basis.outputs, *cells])
    rows = [["parameter", "value"]]
    for name, value in assessment.parameters.items():
        if name != "spread":
            rows += _parameter_rows(name.replace("_", " "), value)
        else:
            rows.append(["spread of the radius", f"{100 * value:.3g} %"])
    width = max(map(len, rows))
    return Section("Parameters", [row + [""] * (width - len(row)) for row in rows])


def _parameter_rows(name: str, value: Any) -> list[list[str]]:
    lines = enumerate(np.atleast_2d(value).tolist())
    return [["" if at else name, *(number(item, 7) for item in line)] for at, line in lines]


def _statistics(assessment: Assessment) -> Section:
    rows = [
        [caption, *(number(value, digits) for value in assessment.figures[name])]
        for name, (caption, digits) in _FIGURES.items()
        if name in assessment.figures
    ]
    text = []
    if assessment.evidence and assessment.evidence.held_out:
        text.append(f"Held out {assessment.evidence.held_out}.")
    if widening := assessment.model.notes.get("widening"):
        text.append(
            f"The noise carries over from row to row, which widens errors up to {widening} times."
        )
    if assessment.condition:
        text.append(f"Condition number of the normal equations: about {assessment.condition:.2g}.")
    return Section("Statistics", [["", *assessment.model.basis.outputs], *rows], text)


def _worst_points(assessment: Assessment, evidence: Evidence) -> Section:
    points, residuals = evidence.points, evidence.residuals
    if assessment.recipe == "ellipsoid":
        names, references = ["radius"], np.full((len(points), 1), assessment.parameters["radius"])
        residuals = evidence.lengthwise[:, None]
    else:
        names, references = list(points.outputs), points.y
    sizes = np.abs(residuals) / np.maximum(np.abs(residuals).mean(axis=0), 1e-300)
    rows = [["line", "of", "reference", "fitted", "residual"]]
    worst = np.flatnonzero(~(sizes.max(axis=1) < np.sort(sizes.max(axis=1))[-_WORST_POINTS:][0]))
    for row in worst[np.argsort(-sizes[worst].max(axis=1), kind="stable")][:_WORST_POINTS]:
        output = sizes[row].argmax()
        reference, residual = references[row, output], residuals[row, output]
        values = [number(reference, 7), number(reference - residual, 7), f"{residual:+.3g}"]
        rows.append([str(points.lines[row]), names[output], *values])
    return Section("Worst points", rows)


def _outliers(outliers: Samples) -> Section:
    lines = [str(line) for line in outliers.lines[:_LISTED_OUTLIERS]]
    more = f"; --json lists all {len(outliers)}" if len(outliers) > len(lines) else ""
    return Section(
        "Outliers left out", text=[f"Lines {', '.join(lines)}{more}." if lines else "None."]
    )
