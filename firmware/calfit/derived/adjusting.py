"""Works out a model's trim and clamp, which lie beside its curve in its `adjustments`."""

from calfit.derived.double import ONE, Double, pack, unpack
from calfit.errors import CalibrationError
from calfit.kernel import array
from calfit.kernel.program import doubles

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

_WORST_GAIN = 4  # more than this either way is another sensor, or a slip


def trimmed(
    values: "array[float]",
    points: "Sequence[tuple[Any, Any]]",
    curve: "Callable[[Any], array[float]]",
    neutral: "array[float]",
) -> "array[float]":
    """The adjustments with a trim through none, one or two points (x, y), and no zero."""
    count = len(values) // 5
    values[: 3 * count] = neutral[: 3 * count]
    if len(points) > 2 or not all(isinstance(p, (tuple, list)) and len(p) == 2 for p in points):
        raise CalibrationError("a trim takes one or two points, each as (reading, reference)")
    found = [unpack(curve(x)) for x, _ in points]
    wanted = [_each(y, count, "a trim's reference") for _, y in points]
    for at in range(count if points else 0):
        gain = ONE
        if len(points) == 2:
            rise, run = wanted[1][at] - wanted[0][at], found[1][at] - found[0][at]
            if not (run.bits[0] and 1 / _WORST_GAIN < float(rise / run) < _WORST_GAIN):
                raise CalibrationError(
                    f"the references differ by {float(rise):.4g} where the curve gives"
                    f" {float(run):.4g}: check the two points, or calibrate afresh"
                )
            gain = rise / run
        values[at : at + 1] = gain.bits
        values[count + at : count + at + 1] = (wanted[0][at] - gain * found[0][at]).bits
    return values


def clamped(
    values: "array[float]", low: "Any", high: "Any", neutral: "array[float]"
) -> "array[float]":
    count = len(values) // 5
    for start, limit in ((3 * count, low), (4 * count, high)):
        part = (
            neutral[start : start + count]
            if limit is None
            else pack(_each(limit, count, "a limit"))
        )
        values[start : start + count] = part
    limits = unpack(values[3 * count :])
    if not all(limits[at] < limits[count + at] for at in range(count)):
        raise CalibrationError("a clamp's low limit must lie below its high one")
    return values


def _each(given: "Any", count: int, what: str) -> list[Double]:
    try:
        values = doubles(given if isinstance(given, (list, tuple, array)) else [given] * count)
    except ValueError:
        values = array("d")
    if len(values) != count:
        raise CalibrationError(what + " must be a finite number, or one for each output")
    return unpack(values)
