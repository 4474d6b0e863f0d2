"""Generated sensors with a known truth, for `benches.py`."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Sensor:
    """`read` takes rows of conditions to noiseless readings, and `true` to what they should give.

    `points` are the conditions of a sound calibration. The first `outputs` of each are the
    reference, and the rest are others, such as a temperature.
    """

    read: Callable
    points: np.ndarray
    noise: np.ndarray
    options: dict = field(default_factory=dict)
    outputs: int = 1
    whole: bool = True  # whether the first input is counts

    def probes(self, rng):
        """Conditions in between the points."""
        shares = rng.dirichlet(np.full(len(self.points), 0.3), 60)
        return np.vstack([self.points, shares @ self.points])


def _levels(rng, top, count):
    inner = (np.arange(1, count - 1) + rng.uniform(-0.3, 0.3, count - 2)) / (count - 1)
    return np.concatenate([[0], inner, [1]])[:, None].round(2) * top


def scale(rng):
    zero, gain = rng.uniform(-2e5, 2e5), rng.choice([-1, 1]) * rng.uniform(100, 800)
    top, bow = rng.choice([500, 1000, 5000]), rng.uniform(-0.004, 0.004)
    return Sensor(
        lambda c: zero + gain * c * (1 + bow * c / top),
        _levels(rng, top, rng.integers(4, 8)),
        np.array([abs(gain) * top * 10 ** rng.uniform(-4.3, -2.7)]),
        {"recipe": "load-cell"} if rng.random() < 0.5 else {},
    )


def compensated_scale(rng):
    gain, drift, span = rng.uniform(100, 800), rng.uniform(100, 900), rng.uniform(1e-3, 3e-3)
    points = np.array([(g, t) for t in (8, 21, 36)[: rng.integers(2, 4)] for g in (0, 400, 1000)])
    return Sensor(
        lambda c: np.column_stack(
            [8000 + drift * c[:, 1] + gain * c[:, 0] * (1 + span * (c[:, 1] - 20)), c[:, 1]]
        ),
        points if rng.random() < 0.5 else points[np.lexsort(points.T[::-1])],
        np.array([gain * rng.uniform(0.05, 0.5), 0.1]),
        {"recipe": "load-cell"},
    )


def platform(rng):
    gains, zeros = rng.uniform(18, 24, 4), rng.uniform(-1e5, 1e5, 4)
    shares = np.vstack([np.full((2, 4), 0.25), 0.08 + 0.68 * np.eye(4), np.full((1, 4), 0.25)])
    grams = np.array([0, 5000, 10000, 10000, 10000, 10000, 20000])[:, None]
    return Sensor(
        lambda c: zeros + gains * c[:, 1:], np.hstack([grams, grams * shares]), np.full(4, 25)
    )


def adc(rng):
    bend = rng.uniform(0.01, 0.04)
    return Sensor(
        lambda v: 60 + 1180 * v * (1 + bend * (v / 3) ** 2),
        0.15 + _levels(rng, 2.8, rng.integers(8, 13)),
        np.array([rng.uniform(1, 8)]),
        {"recipe": "adc"} if rng.random() < 0.5 else {"degree": 3},
    )


def thermistor(rng):
    beta = rng.uniform(3300, 4200)
    return Sensor(
        lambda c: 1e4 * np.exp(beta * (1 / (c + 273.15) - 1 / 298.15)),
        _levels(rng, 70, rng.integers(6, 9)),
        np.array([rng.uniform(1, 5)]),
        {"recipe": "thermistor", "unit": "ohm"},
        whole=False,
    )


def thermometer(rng):
    gain, offset = rng.uniform(0.9, 1.1), rng.uniform(-3, 3)
    points = 5 + _levels(rng, 80, rng.integers(4, 7))
    return Sensor(lambda c: offset + gain * c, points, rng.uniform(0.01, 0.2, 1), whole=False)


def accelerometer(rng):
    matrix, offset = 208 * (np.eye(3) + rng.normal(0, 0.02, (3, 3))), rng.normal(0, 60, 3)
    points = 9.81 * np.vstack([np.eye(3), -np.eye(3)])
    return Sensor(lambda g: g @ matrix + offset, points, np.full(3, 6), {"recipe": "affine"}, 3)


LINES = (scale, thermometer)
ONE_INPUT = (*LINES, adc, thermistor)
ALL = (*ONE_INPUT, compensated_scale, platform, accelerometer)
