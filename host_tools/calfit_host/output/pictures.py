"""Which charts a report shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from calfit_host.analysis.assessment import Assessment, Evidence
from calfit_host.analysis.curve import Curve
from calfit_host.arrays import Floats
from calfit_host.output.charts import Chart, Series, chart

_CELLS = (18, 9)  # of equal area on the sphere, around it and from pole to pole


def pictures(assessment: Assessment, evidence: Evidence) -> Iterator[tuple[str, list[Chart]]]:
    """Groups of charts, each with its heading."""
    if assessment.recipe == "ellipsoid":
        yield from _of_ellipsoid(evidence, assessment.parameters["radius"])
        return
    points = evidence.points
    if assessment.recipe == "table":
        yield f"Table of {points.outputs[0]}", [_curve(assessment, evidence, 0)[0]]
        return
    for output, name in enumerate(points.outputs):
        residuals = evidence.residuals[:, output]
        curve, about_curve = _curve(assessment, evidence, output)
        charts = [curve, _before_and_after(assessment, evidence, output)]
        for label, x in zip(points.inputs, points.x.T, strict=True):
            charts.append(
                _residuals(f"Residuals against {label}", label, x, residuals, about_curve)
            )
        yield f"Fit of {name}", [*charts, _in_time(evidence, residuals)]


def _curve(assessment: Assessment, evidence: Evidence, output: int) -> tuple[Chart, list[Series]]:
    """With one input this is the curve itself; with more, the references against the fit.

    A good fit's bands are thinner than its line, so with one input they are returned as well,
    less the curve, to go behind the residuals.
    """
    points, curve = evidence.points, Curve.of(assessment.model)
    name, y = points.outputs[output], points.y[:, output]
    if len(points.inputs) == 1:
        x = np.linspace(*assessment.ranges[0], 300)[:, None]
        label, across, dots = points.inputs[0], x[:, 0], points.x[:, 0]
    else:
        dots = y - evidence.residuals[:, output]
        chosen = np.argsort(dots)[np.linspace(0, len(dots) - 1, 100).astype(int)]
        label, across, x = f"fitted {name}", dots[chosen], points.x[chosen]
    fitted = curve.predict(x)[:, output]
    series = [Series("dots", dots, y), Series("line", across, fitted, "fit")]
    if not evidence.uncertainty:
        return chart("Curve", label, name, series), []
    bands = []
    for style, of_reading in (("band wide", True), ("band", False)):
        low, high = evidence.uncertainty.band(x, of_reading=of_reading)
        # Where a reciprocal's band runs off to infinity, the data must stay visible.
        edge = _there_and_back(low, high)[:, output].clip(y.min() - np.ptp(y), y.max() + np.ptp(y))
        bands.append(Series("area", _there_and_back(across, across), edge, style))
    about_curve = [replace(band, y=band.y - _there_and_back(fitted, fitted)) for band in bands]
    title = "Curve, with 95 % bands for the fit and for one reading"
    return chart(title, label, name, bands + series), about_curve * (len(points.inputs) == 1)


def _there_and_back(there: Floats, back: Floats) -> Floats:
    return np.concatenate([there, back[::-1]])


def _before_and_after(assessment: Assessment, evidence: Evidence, output: int) -> Chart:
    """Before is as found; or else the raw reading if it is in the reference's units; or else a
    two-point line. As in the tables, an error is the reading less the reference.
    """
    points, after = evidence.points, -evidence.residuals[:, output]
    y, as_found = points.y[:, output], assessment.findings and assessment.findings.as_found
    if as_found and as_found.found is not None and np.isfinite(as_found.found).all():
        kind, before = "as found", as_found.found[:, output]
    elif points.x.shape == points.y.shape and np.abs(y - points.x[:, output]).mean() < y.std():
        kind, before = "raw", points.x[:, output] - y
    else:
        x = max(points.x.T, key=lambda x: abs(np.mean((x - x.mean()) * y)) / (x.std() or 1))
        low, high = x.argmin(), x.argmax()
        slope = (y[high] - y[low]) / (np.ptp(x) or 1)
        kind, before = "two-point line", y[low] + slope * (x - x[low]) - y
    sizes = [np.sqrt(np.average(errors**2, weights=points.weights)) for errors in (before, after)]
    title = f"RMSE before ({kind}, orange) {sizes[0]:.3g}, after {sizes[1]:.3g}"
    series = [_zero_line(y), Series("dots", y, before, "before"), Series("dots", y, after)]
    return chart(title, points.outputs[output], "error", series)


def _residuals(
    title: str, label: str, x: Floats, residuals: Floats, bands: Sequence[Series] = ()
) -> Chart:
    return chart(title, label, "residual", [*bands, _zero_line(x), Series("dots", x, residuals)])


def _in_time(evidence: Evidence, residuals: Floats) -> Chart:
    lines = evidence.points.lines.astype(float)
    if len(np.unique(lines)) < len(lines):  # a wide log has several samples a line
        return _residuals("Residuals in time", "sample", np.arange(1.0, len(lines) + 1), residuals)
    return _residuals("Residuals in time", "line of the log", lines, residuals)


def _zero_line(x: Floats) -> Series:
    return Series("line", np.array([x.min(), x.max()]), np.zeros(2), "guide")


def _of_ellipsoid(evidence: Evidence, radius: float) -> Iterator[tuple[str, list[Chart]]]:
    points = evidence.points
    names, raw, corrected = points.inputs, points.x, points.y - evidence.residuals
    turn = np.linspace(0, 2 * np.pi, 120)
    circle = Series("line", radius * np.cos(turn), radius * np.sin(turn), "fit")
    views = []
    for i, j in combinations(range(len(names)), 2):
        before = Series("dots", raw[:, i], raw[:, j], "before")
        series = [before, Series("dots", corrected[:, i], corrected[:, j]), circle]
        views.append(chart("Before (orange) and after", names[i], names[j], series, to_scale=True))
    yield "Point cloud", [*views, _coverage(points.y / radius, names)]
    misses = evidence.lengthwise
    against = zip(names, raw.T, strict=True)
    charts = [_residuals(f"Residuals against {name}", name, x, misses) for name, x in against]
    yield "Residuals of the radius", [*charts, _in_time(evidence, misses)]


def _coverage(directions: Floats, names: tuple[str, ...]) -> Chart:
    """Bearing against height is an equal-area map, so empty space is what was never covered."""
    bearing = np.degrees(np.arctan2(directions[:, 1], directions[:, 0]))
    if len(names) == 2:  # a circle has no height, so show the readings in their order
        height, upwards = np.linspace(-1, 1, len(bearing)), "first reading to last"
    else:
        height, upwards = directions[:, 2], f"share along {names[2]}"
    cells = (_CELLS[0], _CELLS[1] if len(names) == 3 else 1)
    visits = np.histogram2d(bearing, height, cells, [(-180, 180), (-1, 1)])[0]
    corners = np.array([-180.0, 180, 180, -180, -180]), np.array([-1.0, -1, 1, 1, -1])
    return chart(
        f"Coverage: {np.count_nonzero(visits)} of {visits.size} directions visited",
        f"degrees from {names[0]} towards {names[1]}",
        upwards,
        [Series("line", *corners, "guide"), Series("dots", bearing, height)],
    )
