"""The calibration record: one HTML page that needs nothing else, and prints."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

import calfit
from calfit import saving
from calfit_host.analysis.assessment import Assessment
from calfit_host.analysis.performance import LISTED
from calfit_host.output import findings, record
from calfit_host.output.pictures import pictures


def write_report(
    path: str, assessment: Assessment, board: str | None = None, sha256: str | None = None
) -> None:
    """`board` names the one that verified the result, if any did. `sha256` is that of the log, if
    it has grown since it was read.
    """
    evidence, found = assessment.evidence, assessment.findings
    if evidence is None or found is None:
        raise ValueError("a report needs the rows that the model was fitted to")
    points, notes = evidence.calibration.points, assessment.model.notes
    facts = record.facts(assessment.model)
    if found.tolerance is not None:
        facts.append(("Tolerance", f"±{found.tolerance:g}"))
    facts += [
        ("Board", board or notes.get("board", "none")),
        ("Log", points.source),
        ("SHA-256 of the log", sha256 or points.sha256 or "unknown"),
        ("Software", f"calfit {calfit.__version__}. {record.verification(assessment, board)}"),
    ]
    pages = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files("calfit_host.output").joinpath("report.html.jinja").read_text("utf-8")
    page = pages.from_string(template).render(
        title=record.headline(assessment),
        made=notes["made"],
        passed="reason" not in notes,
        verdict=record.verdict(assessment),
        condition=findings.condition(found),
        facts=facts,
        equations=record.equations(assessment),
        cautions=assessment.cautions,
        findings=findings.sections(assessment, every_point=True),
        sections=record.sections(
            assessment, worst_points=not found.performance or len(points) > LISTED
        ),
        pictures=pictures(assessment, evidence),
        notes=points.notes,
    )
    saving.write(path, page.encode(errors="replace"))
