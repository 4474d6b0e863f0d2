"""The verdict on a scattered log, whose noise is in its output and may rightly be large."""

from calfit.derived.snapshot import Snapshot
from calfit.derived.statistics import Statistics
from calfit.terms.parser import from_fields

if False:
    from collections.abc import Callable

    from calfit.derived.gauge import Curve, Point

    Refit = Callable[[list[Point]], Curve | None]
    # The check, its text in pieces between which points are named, those points, and the remedy.
    Failure = tuple[str, list[str], list[Point], str]

_WILD = 8  # robust standard deviations


def explained(
    curve: "Curve", points: "list[Point]", refit: "Refit | None", limited: bool
) -> "Failure | None":
    """Unless `limited`, a tolerance says how far the fit may miss."""
    wild = _deciding(curve, points, refit) if refit else []
    if wild:
        text = ["a few wild samples decide the fit, at ", ": correct them, or leave them out"]
        return "explained", text, wild, "robust"
    values = Snapshot(from_fields(curve.fields), curve.cells)
    statistics, columns = Statistics(values), len(values.basis.terms) + 1
    spare, terms = curve.samples - curve.size, len(values.basis.terms)
    left = []  # of each output's variance
    for at in range(len(curve.outputs)):
        rmse, variance = statistics.exact_rmse(at), values.covariance(columns + at, columns + at)
        left.append(float(rmse * rmse / variance) if variance > 0 else 0)
    # An F test, at about one in a thousand.
    if spare > 0 and min(left) * (terms + 10 * terms**0.5) > (1 - min(left)) * spare:
        return (
            "explained",
            [
                f"{', '.join(curve.outputs)} does not depend on {', '.join(curve.inputs)} in these"
                " samples: check the sensor, and which columns were chosen"
            ],
            [],
            "",
        )
    if limited and not refit and max(left) > 1 / 100:
        return (
            "agreed",
            [
                "the fit misses its samples by over a tenth of their deviation, and they are too"
                " many to tell which is wrong: check for spikes, raise the degree, or hold each"
                " reference for several readings"
            ],
            [],
            "degree",
        )
    return _bent(curve, points) if limited and refit else None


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
            ordered = sorted(points, key=lambda point: (point.x[column], point.number))
            misses = [curve.misses(point)[at] for point in ordered]
            noise = _quantile([abs(a - b) for a, b in zip(misses, misses[1:])], 0.5)
            for start in list(range(0, len(misses) - size, size)) + [len(misses) - size]:
                miss = abs(_quantile(misses[start : start + size], 0.5))
                if miss > curve.spans[at] / 10 + 3 * noise:
                    return (
                        "agreed",
                        [
                            f"the fit misses a bend, by {miss:.3g} in {name} near ",
                            ": raise the degree",
                        ],
                        [ordered[start + size // 2]],
                        "degree",
                    )
    return None
