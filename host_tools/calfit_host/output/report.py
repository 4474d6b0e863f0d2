"""The calibration record: one HTML page that needs nothing else, and prints."""

from datetime import datetime, timezone
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

import calfit
from calfit_host.analysis.assessment import Assessment
from calfit_host.output import record
from calfit_host.output.pictures import pictures


def report(assessment: Assessment, board: str | None = None) -> str:
    """`board` names the one that verified the result, if any did."""
    evidence = assessment.evidence
    if evidence is None:
        raise ValueError("a report needs the rows that the model was fitted to")
    points = evidence.calibration.points
    facts = {
        "Verdict": record.verdict(assessment),
        "Log": points.source,
        "SHA-256 of the log": points.sha256 or "unknown",
        "Board": board or assessment.model.notes.get("board", "none"),
        "Arithmetic": record.verification(assessment, board),
        "Made": f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC, by calfit {calfit.__version__}",
    }
    pages = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files("calfit_host.output").joinpath("report.html.jinja").read_text("utf-8")
    return pages.from_string(template).render(
        title=record.headline(assessment),
        facts=facts,
        equations=record.equations(assessment),
        cautions=assessment.cautions,
        sections=record.sections(assessment),
        pictures=pictures(assessment, evidence),
        notes=points.notes,
    )
