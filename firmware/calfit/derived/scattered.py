"""The verdict on a scattered log, whose noise is in its output and may rightly be large."""

from calfit.derived.gauge import in_order
from calfit.derived.snapshot import Snapshot
from calfit.derived.statistics import Statistics
from calfit.terms.parser import from_fields

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.derived.gauge import Curve, Point

    Refit = Callable[[list[Point]], Curve | None]
    Failure = tuple[Any, ...]  # the finding, the points that it names, and its other values

_WILD = 8  # robust standard deviations


def explained(
    curve: "Curve", points: "list[Point]", refit: "Refit | None", limited: bool, in_the_field: bool
) -> "Failure | None":
    """Unless `limited`, a tolerance says how far the fit may miss."""
    forgets = "forgetting" in curve.options
    if forgets:  # all but as many samples as it has weight
        points = [point for point in points if point.number > curve.samples - curve.weight]
    wild = _deciding(curve, points, refit) if refit and not in_the_field else []
    if wild:
        return "wild", wild
    values = Snapshot(from_fields(curve.fields), curve.cells)
    statistics, columns = Statistics(values), len(values.basis.terms) + 1
    spare = (curve.weight if forgets else curve.samples) - curve.size
    terms = len(values.basis.terms)
    left = []  # of each output's variance
    for at in range(len(curve.outputs)):
        rmse, variance = statistics.exact_rmse(at), values.covariance(columns + at, columns + at)
        left.append(float(rmse * rmse / variance) if variance > 0 else 0)
    # An F test, at about one in a thousand: this many samples must be to spare.
    needed = min(left) * (terms + 10 * terms**0.5) / max(1 - min(left), 1e-9)
    unrelated = "unrelated", (), ", ".join(curve.outputs), ", ".join(curve.inputs)
    if 0 < spare < needed:
        return unrelated
    if not refit or len(points) < 4:
        return ("unlisted", ()) if limited and not in_the_field and max(left) > 1 / 100 else None
    bend = _bent(curve, points) if limited else None
    return bend or (unrelated if spare > 0 and _independent(curve, points) < needed else None)


def _independent(curve: "Curve", points: "list[Point]") -> float:
    """How many samples the misses are worth, if each is much like the one before."""
    misses = [curve.misses(point)[0] / curve.spans[0] for point in points]
    steps = sum((a - b) ** 2 for a, b in zip(misses, misses[1:]))
    squares = sum(miss * miss for miss in misses)
    return max(len(misses) * steps / squares / 4, 2) if steps < squares else curve.samples


def _quantile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


def _deciding(curve: "Curve", points: "list[Point]", refit: "Refit") -> "list[Point]":
    """The wild samples, if the curve moves by over 0.5 % of the span without them, on average
    and beyond its noise.

    A wild reading pulls the fit so far that its own miss does not stand out, so the first fit
    leaves out whatever lies far beyond most samples.
    """
    kept = points
    for column in range(len(curve.low)):
        values = [(point.x + point.y)[column] for point in kept]
        low, high = _quantile(values, 0.1), _quantile(values, 0.9)
        reach = high - low or curve.ranges[column]
        kept = [p for p, value in zip(kept, values) if low - reach <= value <= high + reach]
    sound = curve
    for _ in range(3):
        sound = (refit(kept) if len(kept) < len(points) else None) or curve
        misses = [[abs(m) * point.weight**0.5 for m in sound.misses(point)] for point in points]
        noise = [_quantile(list(column), 0.8) / 1.28 for column in zip(*misses)]
        limits = [_WILD * size + span / 1000 for size, span in zip(noise, sound.spans)]
        count, kept = len(kept), []
        for point, row in zip(points, misses):
            excuse = (1 + min(sound.at(point.x)[1] * point.weight, 100)) ** 0.5
            if all(miss <= limit * excuse for miss, limit in zip(row, limits)):
                kept.append(point)
        if len(kept) == count:
            break
    if len(kept) == len(points):
        return []
    pairs = [(curve.at(point.x)[0], sound.at(point.x)[0]) for point in kept]
    for at, (size, span) in enumerate(zip(noise, sound.spans)):
        shift = (sum((a[at] - b[at]) ** 2 for a, b in pairs if a and b) / len(kept)) ** 0.5
        if shift > span / 200 + 2 * size * (sound.size / sound.weight) ** 0.5:
            numbers = {point.number for point in kept}
            return [point for point in points if point.number not in numbers]
    return []


def _bent(curve: "Curve", points: "list[Point]") -> "Failure | None":
    """Whether the fit misses a twentieth of the samples alike, by far more than they scatter."""
    size = max(len(points) // 20, 3)
    for at, name in enumerate(curve.outputs):
        for column in range(len(curve.inputs)):
            ordered = in_order(points, lambda point: point.x[column])  # noqa: B023
            misses = [curve.misses(point)[at] for point in ordered]
            noise = _quantile([abs(a - b) for a, b in zip(misses, misses[1:])], 0.5)
            for start in list(range(0, len(misses) - size, size)) + [len(misses) - size]:
                run = misses[start : start + size]
                miss, limit = abs(_quantile(run, 0.5)), curve.spans[at] / 15
                if ordered[start].y[at] == ordered[start + size - 1].y[at]:  # as a point may
                    spread = _quantile(run, 0.75) - _quantile(run, 0.25)
                    limit = min(limit, curve.spans[at] / 50 + 2 * spread)
                if miss > limit + 3 * noise:
                    return "bend", [ordered[start + size // 2]], miss, name
    return None
