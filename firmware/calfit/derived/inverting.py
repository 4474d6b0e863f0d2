"""The reading at which a curve of one input gives a value, found by bisection."""

from calfit.errors import CalibrationError
from calfit.programs.layout import BEYOND

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.derived.snapshot import Snapshot

    Miss = Callable[[float], float | None]  # the curve less the value, where it has one

_PROBES = 32
_REACHES = (1 / 64, 1 / 16, 1 / 4, 1, 4, 16)  # beyond the range, in its widths
_EIGHTHS = range(-6 * 8, 12 * 8 + 1)  # of decades, that are searched if there is no range


def invert(values: "Snapshot", net: "Callable[[float], Any]", y: float, adjusted: "Any") -> float:
    """`net` predicts with no clamp."""
    record, cells = values.record, values.cells
    if len(record.low) > 2:
        raise CalibrationError("only a model of one input and one output has an inverse")
    if not cells[record.samples]:
        raise CalibrationError("the model is unsolved")
    if not adjusted[3] <= y <= adjusted[4]:
        raise CalibrationError(f"{y:.7g} lies outside the clamp, so no reading gives it")

    def miss(x: float) -> float | None:
        try:
            return float(net(x)[0] - y)
        except CalibrationError:
            return None

    high = cells[record.high[0]]
    return _reading_at(miss, cells[record.low[0]], high, high < BEYOND)


def _reading_at(miss: "Miss", low: float, high: float, bounded: bool) -> float:
    """Beyond a range, the curve is followed only as far as it keeps its direction."""
    if bounded:
        places = [low + (high - low) * at / _PROBES for at in range(_PROBES)] + [high]
    else:
        places = [10 ** (power / 8) for power in _EIGHTHS]
        places = [-x for x in reversed(places)] + [0.0] + places
    probes = [(x, miss(x)) for x in places]
    if bounded:
        probes = _extended(probes, miss)
    roots: list[float] = []
    for one, other in zip(probes, probes[1:]):
        within = bounded and low <= one[0] and other[0] <= high
        root = _root(miss, one, other, within)
        if within and root is not None:
            return root
        if root is not None and not (roots and abs(root - roots[-1]) <= abs(root) / 1e5):
            roots.append(root)
    if len(roots) > 1:
        raise CalibrationError(
            f"the curve gives that value at {roots[0]:.6g} and at {roots[1]:.6g}: give it a range"
        )
    if not roots:
        hint = "" if bounded else " where it was searched: give it a range"
        raise CalibrationError("the curve does not reach that value" + hint)
    return roots[0]


def _extended(
    probes: "list[tuple[float, float | None]]", miss: "Miss"
) -> "list[tuple[float, float | None]]":
    values = [value for _, value in probes if value is not None]
    rise = values[-1] - values[0] if values else 0
    if not rise or any((a - b) / rise > 1 / 1000 for a, b in zip(values, values[1:])):
        raise CalibrationError("the curve turns back within its range, so it has no inverse")
    width = probes[-1][0] - probes[0][0]
    for side in (1, -1):
        end = probes[-1][0]
        for reach in _REACHES:
            last, x = probes[-1][1], end + side * reach * width
            value = miss(x)
            if last is None or (value is not None and (value - last) / rise * side <= 0):
                break
            probes.append((x, value))
        probes.reverse()
    return probes


def _root(
    miss: "Miss",
    one: "tuple[float, float | None]",
    other: "tuple[float, float | None]",
    jumps: bool,
) -> float | None:
    """Between two probes, one of which may lie where the curve has no value. Unless it may have
    `jumps`, a change of sign that grows as it is closed in on is a pole.
    """
    (near, first), (far, value) = (one, other) if one[1] else (other, one)
    if not first or (value and (value < 0) == (first < 0)):
        return None
    closest = first
    for _ in range(200):
        middle = near + (far - near) / 2
        if middle in (near, far):
            break
        found = miss(middle)
        if found and (found < 0) == (first < 0):
            near, closest = middle, found
        else:
            far, value = middle, found
    if value == 0:  # on a flat stretch, as a table may have, this is its edge
        return far
    return near if value and (jumps or abs(closest) < abs(first) / 1000) else None
