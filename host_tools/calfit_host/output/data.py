"""A calibration's findings as plain data, for `--json`. What is unknown is None."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from calfit_host.analysis.as_found import AsFound, largest, rms
from calfit_host.analysis.assessment import Findings
from calfit_host.analysis.performance import LISTED, Performance
from calfit_host.analysis.visits import SIDES
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples


def as_data(findings: Findings, points: Samples) -> dict[str, Any]:
    as_found = findings.as_found
    result = {
        "as_found": as_found and _as_found(as_found, findings.tolerance),
        "as_left": as_found and {"largest": largest(as_found.left), "rms": rms(as_found.left)},
        "response": [response._asdict() for response in findings.responses],
        "performance": [
            _performance(performance, points, findings.found(at))
            for at, performance in enumerate(findings.performance)
        ],
    }
    return {key: _plain(value) for key, value in result.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_found(as_found: AsFound, tolerance: float | None) -> dict[str, Any]:
    old = as_found.replaced.model
    return {
        "calibration": as_found.replaced.place,
        "made": old and old.notes.get("made"),
        "largest": as_found.largest_found(),
        "rms": None if as_found.found is None else rms(as_found.found),
        "within_tolerance": as_found.was_within(tolerance),
    }


def _performance(performance: Performance, points: Samples, found: Floats | None) -> dict[str, Any]:
    return {
        "output": performance.output,
        "full_scale": performance.full_scale,
        **dict.fromkeys(("linearity", "repeatability", "hysteresis", "uncertainty")),
        **performance.figures(),
        "points": list(_points(performance, points, found)) if len(points) <= LISTED else None,
    }


def _points(
    performance: Performance, points: Samples, found: Floats | None
) -> Iterator[dict[str, Any]]:
    budget = performance.budget
    expanded = budget.expanded if budget else None
    for at in range(len(points)):
        yield {
            "line": points.lines[at],
            "reference": performance.references[at],
            "going": SIDES.get(performance.sides[at]),
            "inputs": points.x[at],
            "readings": performance.counts[at],
            "scatter": performance.scatter[at],
            "as_found": None if found is None else found[at],
            "as_left": performance.errors[at],
            "uncertainty": None if expanded is None else expanded[at],
            "budget": budget and {name: part[at] for name, part in budget.parts.items()},
        }
