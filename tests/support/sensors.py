"""Calibrations whose true predictions are known in closed form, with awkward names and notes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfit import Fit, Model
from calfit.recipes.table import Table

# The first two are one word once their punctuation has gone.
INPUTS = ['*/ #error ??/ """ $x ${y} id(a.b) \\', "error\u2028x: 'y\x85id !a b\x7f"]
OUTPUTS = ["return", "x /* <% 1 %> {{ 7 }} °C\\"]
NOTES = {
    "made": "2027-01-02T10:00:00Z",
    "operator": "\r#error Zoë\u2028import os\x0c\x00 \\",
    "# coding: rot13 */": "!secret $wifi_password ??/",
}
LEVELS, LITRES = [120, 300, 310, 700, 1500, 3900], [0, 2, 11, 30, 31, 95]


@dataclass(frozen=True)
class Sensor:
    curve: Callable  # of a column for each input, giving one for each output
    ranges: list[tuple[float, float]]
    terms: str

    def inputs(self, count=60):
        """Whole, so that a float holds them."""
        lows, highs = np.transpose(self.ranges)
        return np.rint(np.random.default_rng(1).uniform(lows, highs, (count, len(lows))))

    def true(self, x):
        return np.column_stack(self.curve(*x.T))

    def model(self):
        if self.terms == "table":
            fit = Table(INPUTS[0], OUTPUTS[0])
            x = np.c_[LEVELS]
        elif "=" in self.terms:
            return Model.from_formula(self.terms)
        else:
            x = self.inputs()
            fit = Fit(INPUTS[: x.shape[1]], OUTPUTS[: self.true(x).shape[1]], terms=self.terms)
        for row, y in zip(x.tolist(), self.true(x).tolist(), strict=True):
            assert fit.add(row, y)
        return fit.solve()

    def adjusted(self):
        """Trimmed, zeroed and clamped, with notes. Gives its true prediction too."""
        model, x = self.model(), self.inputs()
        y = self.true(x)
        model.trim(*((x[at].tolist(), (1.25 * y[at] + 3).tolist()) for at in (0, 1)))
        model.tare(x[2].tolist(), 1)

        def net(x):
            return 1.25 * (self.true(x) - y[2]) + 1

        low, high = np.quantile(net(x), [0.15, 0.85], axis=0)
        model.clamp(low.tolist(), high.tolist())
        model.notes |= NOTES
        return model, lambda x: net(x).clip(low, high)


def _mixture(a, t):
    bends = 4 * np.maximum(t - 20, 0) - 9 * (a >= 50) + np.exp(-t / 10) * 30
    return [2 + 300 * a / (t + 273.15) + 5 * np.sqrt(t) * np.log(a) + a**1.5 / 10 + bends]


SENSORS = {
    "expressions": Sensor(
        _mixture,
        [(1, 100), (0, 40)],
        "x1/(x2+273.15) + sqrt(x2)*log(x1) + x1^1.5 + hinge(x2,20) + step(x1,50) + exp(-x2/10)",
    ),
    "table": Sensor(lambda level: [np.interp(level, LEVELS, LITRES)], [(0, 4095)], "table"),
    "thermistor": Sensor(
        lambda raw: [1 / (1 / 298.15 + np.log(raw / (4095 - raw)) / 3950) - 273.15],
        [(300, 3800)],
        "1/(y+273.15) ~ log(x1/(4095-x1))",
    ),
    "known curve": Sensor(
        lambda ohms: [3383.8 - np.sqrt(1.3181e7 - 17316 * ohms)],
        [(90, 260)],
        "celsius = 3383.8 - sqrt(1.3181e7 - 17316*ohms)",
    ),
    "two outputs": Sensor(
        lambda a, b: [(a - 8e6) / 420 + b, (a - 8e6) * b / 1e5 - 2 * b],
        [(8e6, 8.1e6), (-20, 60)],
        "x1 + x2 + x1*x2",
    ),
}
