"""The shapes that `--auto` tries for one input and one output, and whether they turn back."""

from dataclasses import replace
from itertools import product

import numpy as np

from calfit_host.analysis.curve import Curve
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples

_SLACK = 1 / 200  # of the span, as in the verdict
_PROBES = 200


def transforms(samples: Samples) -> list[tuple[str, str]]:
    """Each pair of an output and a variable that has a value at all samples, but for y and x."""
    if len(samples.inputs) + len(samples.outputs) > 2:
        return []
    return list(product(_forms("y", samples.y), _forms("x", samples.x)))[1:]


def _forms(name: str, values: Floats) -> list[str]:
    positive, negative = bool(values.min() > 0), bool(values.max() < 0)
    return [name] + [f"log({name})"] * positive + [f"1/{name}"] * (positive or negative)


def formula(output: str, variable: str, degree: int) -> str:
    powers = (f" + {variable}^{power}" for power in range(2, degree + 1))
    return f"{output} ~ {variable}{''.join(powers)}"


def is_monotonic(points: Samples) -> bool:
    """Whether no output steps back as the one input rises."""
    if len(points.inputs) > 1:
        return False
    steps, slack = np.diff(points.y[np.argsort(points.x[:, 0])], axis=0), _slack(points)
    return bool(((steps >= -slack).all(axis=0) | (steps <= slack).all(axis=0)).all())


@np.errstate(all="ignore")
def turns_back(curve: Curve, coefficients: Floats, points: Samples) -> bool:
    """Whether a curve of one input both rises and falls within the points' range."""
    if len(points.inputs) > 1:
        return False
    low, high = points.x.min(), points.x.max()
    x = np.linspace(low, high, _PROBES)
    if low > 0 or high < 0:  # a logarithm or a reciprocal does its turning near zero
        x = np.union1d(x, np.geomspace(low, high, _PROBES))
    y = replace(curve, coefficients=coefficients).predict(x[:, None])
    fall, rise = np.maximum.accumulate(y) - y, y - np.minimum.accumulate(y)
    return not (np.minimum(fall.max(axis=0), rise.max(axis=0)) <= _slack(points)).all()


def _slack(points: Samples) -> Floats:
    return np.asarray(_SLACK * np.ptp(points.y, axis=0))
