"""Student's t distribution, which is too little to import scipy for."""

import math

import numpy as np

_NEARLY_NORMAL = 2000  # degrees of freedom past which the distribution no longer changes


def critical_value(coverage: float, freedom: int) -> float:
    """The t for which the interval from -t to t has this probability."""
    freedom = min(freedom, _NEARLY_NORMAL)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _coverage(angle, freedom) < coverage else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _coverage(angle: float, freedom: int) -> float:
    """The finite series for whole degrees of freedom, where t = sqrt(freedom) tan(angle)."""
    steps = np.arange(1 + freedom % 2, freedom - 2, 2)
    series = 1 + float(np.cumprod(steps / (steps + 1) * math.cos(angle) ** 2).sum())
    if freedom % 2 == 0:
        return math.sin(angle) * series
    return (angle + (freedom > 1) * math.sin(angle) * math.cos(angle) * series) * 2 / math.pi
