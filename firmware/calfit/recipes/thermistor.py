"""Degrees Celsius from an NTC thermistor's resistance, or from an ADC's counts behind a divider."""

import math

from calfit.errors import CalibrationError
from calfit.points import PointFit
from calfit.recipes import expect
from calfit.refusals import Verdict

if False:
    from collections.abc import Sequence
    from typing import Any

    from calfit.derived.gauge import Curve, Point
    from calfit.model import Model

# The logarithm is always of ohms: Steinhart-Hart has no square term, so the unit matters.
UNITS = {"ohm": "log(x1)", "kohm": "log(x1/0.001)", "megohm": "log(x1/0.000001)"}
_LEAST_BETA = 2600  # of common parts. Counts from a divider show about half of the true one
_LEAST_LONE_BETA = 3150  # through two points, which cannot show such counts by their bend
_MOST_BEND = 1.35  # by which a part's beta grows from its cold end to its hot one
_WIDE = 30  # degrees, below which errors in the references hide that


class Thermistor(PointFit):
    """Steinhart-Hart, 1/T = a + b ln R + c (ln R)^3, or with `beta` its first two terms.

    For counts of so many `bits`, give the divider's other resistor in ohms: `pullup` if the
    thermistor goes to ground, and `pulldown` if it goes to the ADC's reference.
    """

    recipe = "thermistor"

    def __init__(
        self,
        inputs: "Any" = "resistance",
        outputs: "Any" = "celsius",
        *,
        unit: str = "",
        beta: bool = False,
        pullup: float = 0,
        pulldown: float = 0,
        bits: int = 12,
        **options: "Any",
    ) -> None:
        if bool(unit) + bool(pullup) + bool(pulldown) != 1 or (unit and unit not in UNITS):
            raise CalibrationError(
                "state the resistance's unit: ohm, kohm or megohm. For counts, give pullup or"
                " pulldown"
            )
        log = UNITS[unit] if unit else _divider(pullup, pulldown, bits)
        if not options.get("intercept", True):
            raise CalibrationError("the thermistor recipe needs its intercept")
        terms = log if beta else f"{log} + {log}^3"
        super().__init__(inputs, outputs, terms="1/(y+273.15) ~ " + terms, **options)
        expect(self.fields, (1,), "one resistance and one temperature")

    def check(self, curve: "Curve", points: "list[Point]", *others: "Any") -> None:
        """The curve bends enough to go through an ADC's counts too, and is then wrong between."""
        try:
            super().check(curve, points, *others)
        except Verdict as failure:
            if failure.remedy == "degree":
                _check_beta(curve, failure.points, _LEAST_BETA)
            raise
        spare = len({round(200 * point.y[0] / curve.spans[0]) for point in points}) - curve.size
        met = all(abs(curve.misses(point)[0]) < curve.spans[0] / 200 for point in points)
        if not met or spare < 2:  # or else the curve is right, whatever the sensor is
            _check_beta(curve, (), _LEAST_LONE_BETA if curve.samples == 2 else _LEAST_BETA)

    @staticmethod
    def parameters(model: "Model") -> "dict[str, Any]":
        coefficients = model.coefficients()[0]
        if len(coefficients) == 3:
            return dict(zip("abc", coefficients))
        a, b = coefficients
        return {"beta": 1 / b, "r25_ohms": math.exp(min((1 / 298.15 - a) / b, 88))}


def _divider(pullup: float, pulldown: float, bits: int) -> str:
    """The logarithm of the thermistor's ohms."""
    if not 1 <= (pullup or pulldown) < 1e9 or bits not in range(8, 25):
        raise CalibrationError("a divider has a resistor of 1 ohm to 1 gigohm, and 8 to 24 bits")
    rest = f"({(1 << bits) - 1}-x1)"
    return f"log({round(pullup)}*x1/{rest})" if pullup else f"log({round(pulldown)}*{rest}/x1)"


def _check_beta(curve: "Curve", suspects: "Sequence[Point]", least: int) -> None:
    from calfit.derived.verdict import failed

    if "ridge" not in curve.options:
        low, high = sorted(_betas(curve))
        if low + high < 2 * least or (curve.spans[0] >= _WIDE and high > _MOST_BEND * low):
            raise failed("not ntc", curve, suspects, low, high)


def _betas(curve: "Curve") -> list[float]:
    """The slope of ln R against 1/T, at each end of the range."""
    from calfit.derived.snapshot import Snapshot
    from calfit.terms.parser import from_fields

    values, betas = Snapshot(from_fields(curve.fields), curve.cells), []
    ends = values[values.record.low[0]], values[values.record.high[0]]
    for end, other in (ends, (ends[1], ends[0])):
        (log, *_), (celsius,), _ = values.evaluate(end.bits)
        (next_log, *_), (next_celsius,), _ = values.evaluate((end + (other - end) / 4096).bits)
        change = float((celsius - next_celsius) / (celsius + 273.15) / (next_celsius + 273.15))
        betas.append(float(next_log - log) / change if change else 0)
    return betas
