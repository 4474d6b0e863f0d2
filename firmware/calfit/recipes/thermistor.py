"""Degrees Celsius from an NTC thermistor's resistance, or from an ADC's counts behind a divider."""

import math

from calfit.errors import CalibrationError
from calfit.points import PointFit
from calfit.recipes import expect

if False:
    from typing import Any

    from calfit.derived.verdict import Verdict
    from calfit.model import Model

# The logarithm is always of ohms: Steinhart-Hart has no square term, so the unit matters.
UNITS = {"ohm": "log(x1)", "kohm": "log(x1/0.001)", "megohm": "log(x1/0.000001)"}
_LEAST_BETA = 2600  # of common parts. Counts from a divider show about half of the true one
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

    def judge(self, model: "Model", points: "Any", *others: "Any") -> "Verdict":
        """The curve bends enough to go through an ADC's counts too, and is then wrong between."""
        from calfit.derived.verdict import failed

        verdict = super().judge(model, points, *others)
        curve = verdict.curve
        if (verdict.check and verdict.remedy != "degree") or "ridge" in curve.options:
            return verdict
        references = len({round(200 * point.y[0] / curve.spans[0]) for point in points})
        met = all(abs(curve.misses(point)[0]) < curve.spans[0] / 200 for point in points)
        if (
            met and not verdict.check and references > curve.size + 1
        ):  # whatever the sensor is, the curve is right
            return verdict
        low, high = sorted(_betas(model))
        wide = curve.spans[0] >= _WIDE
        if low + high < 2 * _LEAST_BETA or (wide and high > _MOST_BEND * low):
            verdict = failed("not ntc", curve, verdict.points, low, high)
            verdict.curve, verdict.model = curve, model
            verdict.record(model.notes)
        return verdict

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


def _betas(model: "Model") -> list[float]:
    """The slope of ln R against 1/T, at each end of the range."""
    values, betas = model.snapshot(), []
    ends = values[values.record.low[0]], values[values.record.high[0]]
    for end, other in (ends, (ends[1], ends[0])):
        (log, *_), (celsius,), _ = values.evaluate(end.bits)
        (next_log, *_), (next_celsius,), _ = values.evaluate((end + (other - end) / 4096).bits)
        change = float((celsius - next_celsius) / (celsius + 273.15) / (next_celsius + 273.15))
        betas.append(float(next_log - log) / change if change else 0)
    return betas
