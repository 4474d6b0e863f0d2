"""Decides whether the points that lie at a rail are clipped."""

from calfit.errors import CalibrationError

if False:
    from collections.abc import Callable

    from calfit.derived.gauge import Curve, Point


def without_clipped(
    curve: "Curve",
    points: "list[Point]",
    suspects: "list[Point]",
    refit: "Callable[[list[Point]], Curve | None] | None",
) -> "tuple[Curve, list[Point], list[Point]]":
    """The curve, its points, and those that were dropped. Raises if too few would be left."""
    rest = [point for point in points if point not in suspects]
    other = refit(rest) if refit else None
    if other is None:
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


def _surely_clipped(curve: "Curve", suspects: "list[Point]") -> bool:
    """With no fit to compare with: two references gave one reading, or a run of readings stood
    stiller than the noise elsewhere allows.
    """
    for a in suspects:
        if any(bytes(a.x) == bytes(b.x) and bytes(a.y) != bytes(b.y) for b in suspects):
            return True
        for value, variance, scatter in zip(a.x, a.variance, curve.scatter):
            # A whole reading's lowest bit bounds the converter's step.
            step = min(int(value) & -int(value) or 1, 64) if value == int(value) else 0
            if a.count > 1 and not variance and scatter > step / 2:
                return True
    return False
