"""Decides whether the points that lie at a rail are clipped."""

from calfit.derived.gauge import RUN, is_rail
from calfit.errors import CalibrationError

if False:
    from collections.abc import Callable

    from calfit.derived.gauge import Curve, Point

_UNTOLD = 1000  # the leverage at which the others say nothing of a point


def without_clipped(
    curve: "Curve",
    points: "list[Point]",
    suspects: "list[Point]",
    refit: "Callable[[list[Point]], Curve | None] | None",
) -> "tuple[Curve, list[Point], list[Point]]":
    """The curve, its points, and those that were dropped. Raises if too few would be left."""
    rest = [point for point in points if point not in suspects]
    other = refit(rest) if refit else None
    if other is None or any(other.at(point.x)[1] * point.weight > _UNTOLD for point in suspects):
        if _surely_clipped(curve, suspects):
            raise CalibrationError
        return curve, points, []
    # A reading may lie on a rail by chance. Then the others put it at its reference.
    for at, span in enumerate(other.spans):
        usual = sorted(abs(other.misses(point)[at]) for point in rest)[len(rest) * 9 // 10]
        for point in suspects:
            limit = span / 500 if point.count > 1 else span / 100
            if abs(other.misses(point)[at]) > limit + 3 * usual * (len(rest) > 30):
                return other, rest, suspects
    return curve, points, []


def record(notes: dict[str, str], curve: "Curve", dropped: "list[Point]") -> None:
    """In a model's notes: the points in words, and exactly where each input clipped."""
    from calfit.derived.findings import named

    notes["dropped"] = "the reading is clipped at " + named(curve, dropped)
    rails = {
        f"{lane}:{bytes(point.x[lane : lane + 1]).hex()}"
        for point in dropped
        for lane, value in enumerate(point.x)
        if not curve.low[lane] <= value <= curve.high[lane]
    }
    notes["rails"] = " ".join(sorted(rails))


def _surely_clipped(curve: "Curve", suspects: "list[Point]") -> bool:
    """With no fit to compare with: two references gave one reading, or a run of readings stood on a
    rail, or stiller than the noise elsewhere allows. A typed table may well end at 4095.
    """
    for a in suspects:
        if any(bytes(a.x) == bytes(b.x) and bytes(a.y) != bytes(b.y) for b in suspects):
            return True
        for value, variance, scatter in zip(a.x, a.variance, curve.scatter):
            measured = a.count >= RUN or curve.fields["recipe"] == "load-cell" or abs(value) > 65535
            if measured and is_rail(value) and not variance:
                return True
            # A reading's lowest bit bounds the converter's step, which for a thermometer is 1/16.
            bits = int(16 * value)
            step = min(bits & -bits or 16, 1024) / 16 if bits == 16 * value else len(a.x) > 1
            if a.count > 1 and not variance and scatter > step / 2:
                return True
    return False
