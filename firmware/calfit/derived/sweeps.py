"""Recognises a slow sweep whose reference is only rounded into steps, and so is never held."""

if False:
    from calfit.derived.gauge import Curve, Point

SWEEP = 50  # steps in the span, from which rounding does no harm
_FEWEST = 10  # points


def step_of_sweep(curve: "Curve", points: "list[Point]") -> float:
    """As a share of the span, if each point's readings drift by about one step; or else 0."""
    along = squares = 0.0
    for before, point, after in zip(points, points[1:], points[2:]):
        step = (after.y[0] - before.y[0]) / (after.number - before.number) / curve.spans[0]
        drift = sum(curve.effects(point, lambda lane: point.drift[lane])[0])  # noqa: B023
        along, squares = along + step * drift / curve.spans[0], squares + step * step
    swept = len(points) >= _FEWEST and along > 0.6 * squares
    return float((squares / len(points)) ** 0.5) if swept else 0


def without_ramps(points: "list[Point]") -> "list[Point]":
    """The scatter of a point that only ramps is no sign of spikes."""
    return [point for point in points if point.drift[0] ** 2 <= 6 * point.variance[0]]
