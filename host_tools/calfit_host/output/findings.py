"""What the points say of the sensor, in tables for the terminal and the report."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from calfit_host.analysis import provenance
from calfit_host.analysis.as_found import AsFound, rms
from calfit_host.analysis.assessment import Assessment, Findings
from calfit_host.analysis.budget import Budget, K
from calfit_host.analysis.performance import LISTED, Performance
from calfit_host.analysis.visits import SIDES
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples
from calfit_host.output.record import Section, adjusted, number
from calfit_host.wording import count_of

_LISTED_IN_A_TERMINAL = 40
_SOURCES = {  # of each part of a budget: its type of evaluation, and its distribution
    "reference": ("B", "normal"),
    "repeatability": ("A", "normal"),
    "resolution": ("B", "rectangular"),
    "hysteresis": ("B", "rectangular"),
    "curve": ("A", "normal"),
    "lack_of_fit": ("B", "uncorrected bias"),
}


def sections(assessment: Assessment, every_point: bool = False) -> Iterator[Section]:
    """Without `every_point`, the points are listed only if they are few and have news."""
    findings, evidence = assessment.findings, assessment.evidence
    if not (findings and evidence):
        return
    points = evidence.calibration.points
    if findings.as_found:
        yield _as_found(findings.as_found, points)
    if findings.limits.ranges:
        yield _limits(findings)
    news = findings.as_found or findings.reference_uncertainty
    for at, performance in enumerate(findings.performance):
        if performance.figures():
            yield _figures(performance)
        if performance.budget:
            yield _budget(performance, performance.budget, findings)
        if len(points) <= (LISTED if every_point else _LISTED_IN_A_TERMINAL if news else 0):
            yield _points(performance, points, findings.found(at))
        if every_point:
            yield from _references(performance)
    if every_point and points.outputs and len(points) > LISTED:
        yield Section("Points", text=[f"The charts show all {len(points)}, too many to list."])


def condition(findings: Findings | None) -> str:
    """Whether the sensor had been reading right, if that is known."""
    if not (findings and findings.as_found and (found := findings.as_found.largest_found())):
        return ""
    as_found, tolerance = findings.as_found, findings.tolerance
    errors = zip(found, as_found.names, strict=True)
    off = ", ".join(f"{_signed(error)} in {name}" for error, name in errors)
    if tolerance is None:
        return f"As found, its largest error was {off}."
    state = "within" if as_found.was_within(tolerance) else "OUTSIDE"
    return f"As found, it was {state} the tolerance of {tolerance:g}, with an error of {off}."


def _signed(error: float) -> str:
    return "no value" if math.isnan(error) else f"{error:+.4g}"


def _rounded(size: float) -> str:
    """To two digits, as uncertainties are given."""
    return f"{size:#.2g}" if 0 < size < 9.95 else f"{float(f'{size:.2g}'):g}"


def _places(performance: Performance) -> Callable[..., str]:
    """Writes an output's figures all to one decimal place, and nothing for an unknown one."""
    sizes = np.abs([*performance.errors, performance.repeatability, performance.full_scale / 1e5])
    places = max(0, 2 - math.floor(math.log10(sizes[np.isfinite(sizes)].max())))
    form = f".{places}f" if places < 9 and performance.full_scale < 1e12 else ".3g"

    def written(value: float, sign: str = "") -> str:
        if math.isnan(value):
            return ""
        text = format(value, sign + (form if abs(value) < 1e9 else ".3g"))
        return text if float(text) else text.lstrip("+-")

    return written


def _as_found(as_found: AsFound, points: Samples) -> Section:
    title, old, place = "As found and as left", as_found.replaced.model, as_found.replaced.place
    if as_found.replaced.same_log:
        kept = "its largest error as found is kept" if as_found.largest_found() else ""
        why = f"{place} was made from this same log"
        return Section(title, text=[f"Since {why}, {kept or 'the errors as found are unknown'}."])
    if old is None or as_found.found is None:
        why = "is damaged" if old is None else "is of another kind of sensor"
        return Section(title, text=[f"The errors as found are unknown: {place} {why}."])
    rows = [["", "of", "largest error", "at reference", "RMS"]]
    for at, name in enumerate(as_found.names):
        for state, errors in (
            ("as found", as_found.found[:, at]),
            ("as left", as_found.left[:, at]),
        ):
            worst = np.abs(errors).argmax()
            where = number(points.y[worst, at], 7) if points.outputs else ""
            size = float(rms(errors))
            rows.append([state, name, _signed(errors[worst]), where, _signed(size).lstrip("+")])
    made = provenance.when_made(old)
    text = [f"As found is under {place}{f', made {made}' if made else ''}."]
    if {*old.basis.inputs, *old.basis.outputs} != {*points.inputs, *points.outputs}:
        text.append(f"It gave {', '.join(old.basis.outputs)} from {', '.join(old.basis.inputs)}.")
    if adjusted(old):
        text.append("Its errors include its trim, zero and clamp.")
    return Section(title, rows, text)


def _limits(findings: Findings) -> Section:
    rows = [
        [
            f"{figure} of {one.input}",
            number(getattr(one, figure), 7),
            findings.limits.in_words(figure),
        ]
        for figure in findings.limits.ranges
        for one in findings.responses
    ]
    return Section("Limits", [["", "measured", "allowed"], *rows])


def _figures(performance: Performance) -> Section:
    rows, written = [["", performance.output, "% of full scale", ""]], _places(performance)
    for name, figure in performance.figures().items():
        place = f"at {figure['at']:.7g}" if "at" in figure else f"between {figure['between']}"
        if "cycles" in figure:
            place += f", over {count_of(figure['cycles'], 'cycle')}"
        caption = f"U (k = {K})" if name == "uncertainty" else name
        rows.append(
            [caption, written(figure["value"]), _rounded(round(figure["percent"], 9)), place]
        )
    return Section("Performance", rows, [f"Full scale is {performance.full_scale:.7g}."])


def _budget(performance: Performance, budget: Budget, findings: Findings) -> Section:
    at, name = budget.expanded.argmax(), performance.output
    rows, unknown = [["source", "type", "distribution", name]], []
    for source, sizes in budget.parts.items():
        if math.isnan(sizes[at]):
            unknown.append(source)
        else:
            rows.append([source.replace("_", " "), *_SOURCES[source], _rounded(sizes[at])])
    rows.append(["combined", "", "", _rounded(budget.combined[at])])
    rows.append([f"expanded, U (k = {K})", "", "", _rounded(budget.expanded[at])])
    text = [
        f"Standard uncertainties at {performance.references[at]:.7g}, where U is largest. The "
        f"references are good to {findings.reference_uncertainty} (k = {K})."
    ]
    if unknown:
        text.append(f"Not measured there, and so not in U: {', '.join(unknown)}.")
    return Section("Uncertainty budget", rows, text)


def _points(performance: Performance, points: Samples, found: Floats | None) -> Section:
    written, budget = _places(performance), performance.budget
    pooled = bool(performance.counts.max() > 1)
    columns = [
        ["point", *map(str, range(1, len(points) + 1))],
        ["reference", *(number(value, 7) for value in performance.references)],
        ["going", *(SIDES.get(side, "") for side in performance.sides)],
        *(
            [name, *(number(v, 7) for v in x)]
            for name, x in zip(points.inputs, points.x.T, strict=True)
        ),
        [
            "readings",
            *(str(count) * pooled for count in performance.counts),
        ],
        ["scatter", *map(written, performance.scatter)],
        ["as found", *(written(e, "+") or "no value" for e in (() if found is None else found))],
        ["error" if found is None else "as left", *(written(e, "+") for e in performance.errors)],
        [f"U (k = {K})", *map(written, budget.expanded if budget else ())],
    ]
    text = "An error is the calibrated reading less the reference."
    return Section(
        f"Errors of {performance.output} at each point", _rows(columns), [text], wide=True
    )


def _references(performance: Performance) -> Iterator[Section]:
    levels, written = performance.levels, _places(performance)
    if levels is None or levels.visits.max() < 2:
        return
    columns = [
        ["reference", *(number(value, 7) for value in levels.references)],
        ["visits", *map(str, levels.visits)],
        ["off the line", *(written(value, "+") for value in levels.deviations)],
        ["error going up", *(written(value, "+") for value in levels.rising)],
        ["going down", *(written(value, "+") for value in levels.falling)],
        ["hysteresis", *map(written, levels.hysteresis)],
        ["repeatability", *map(written, levels.repeatability)],
    ]
    yield Section(f"Means of {performance.output} at each reference", _rows(columns), wide=True)


def _rows(columns: list[list[str]]) -> list[list[str]]:
    """Without the columns that hold nothing but a heading."""
    return [list(row) for row in zip(*(c for c in columns if any(c[1:])), strict=True)]
