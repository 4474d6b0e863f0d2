"""Degrees Celsius from an NTC thermistor's resistance."""

import math

from calfit.errors import CalibrationError
from calfit.points import PointFit
from calfit.recipes import expect

if False:
    from typing import Any

    from calfit.model import Model

# The logarithm is always of ohms: Steinhart-Hart has no square term, so the unit matters.
UNITS = {"ohm": "log(x1)", "kohm": "log(x1/0.001)", "megohm": "log(x1/0.000001)"}


class Thermistor(PointFit):
    """Steinhart-Hart, 1/T = a + b ln R + c (ln R)^3, or with `beta` its first two terms."""

    recipe = "thermistor"

    def __init__(
        self,
        inputs: "Any" = "resistance",
        outputs: "Any" = "celsius",
        *,
        unit: str = "",
        beta: bool = False,
        **options: "Any",
    ) -> None:
        if unit not in UNITS:
            raise CalibrationError("state the resistance's unit: ohm, kohm or megohm")
        if not options.get("intercept", True):
            raise CalibrationError("the thermistor recipe needs its intercept")
        terms = UNITS[unit] if beta else f"{UNITS[unit]} + {UNITS[unit]}^3"
        super().__init__(inputs, outputs, terms="1/(y+273.15) ~ " + terms, **options)
        expect(self.fields, (1,), "one resistance and one temperature")

    @staticmethod
    def parameters(model: "Model") -> "dict[str, Any]":
        coefficients = model.coefficients()[0]
        if len(coefficients) == 3:
            return dict(zip("abc", coefficients))
        a, b = coefficients
        return {"beta": 1 / b, "r25_ohms": math.exp(min((1 / 298.15 - a) / b, 88))}
