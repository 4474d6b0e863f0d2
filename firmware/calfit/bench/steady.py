"""Waiting for a sensor to settle, with no need to know its scale or its noise."""

import time
from array import array

from calfit.robust import Burst

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

_BURST = 10  # readings; the medians of three bursts in a row must agree


def as_tuple(values: "Any") -> "tuple[Any, ...]":
    return (values,) if isinstance(values, (int, float)) else tuple(values)


def _median(values: "Sequence[float]") -> float:
    return sorted(values)[len(values) // 2]


class Sensor:
    """`read()` returns a number, or a sequence with one for each axis.

    The noise is judged from the steps between successive readings, so a drift does not hide in
    it. A sensor that filters its own output takes smaller steps than it wanders, and so needs
    its `noise` stated. The default interval is in step with neither 50 nor 60 Hz mains.
    """

    def __init__(self, read: "Callable[[], Any]", noise: float = 0, interval_ms: int = 13) -> None:
        self._read = read
        self._burst = Burst()
        self._least_noise = noise
        self._interval_ms = interval_ms

    def read(self) -> "tuple[float, ...]":
        time.sleep_ms(self._interval_ms)
        return as_tuple(self._read())

    def steady(
        self, avoid: "Sequence[Sequence[float]]" = (), margin: float = 3, timeout_s: float = 20
    ) -> "array[float] | None":
        """The next steady reading that is `margin` times the noise away from all in `avoid`."""
        started = time.ticks_ms()
        window = [self.read() for _ in range(2 * _BURST)]
        while True:
            window = window[-2 * _BURST :] + [self.read() for _ in range(_BURST)]
            axes = list(zip(*window))
            noises = [self._noise(axis) for axis in axes]
            if all(_is_level(axis, noise) for axis, noise in zip(axes, noises)):
                reading = self._reduce(axes)
                if all(_is_apart(reading, other, noises, margin) for other in avoid):
                    return reading
            if time.ticks_diff(time.ticks_ms(), started) > 1000 * timeout_s:
                return None

    def _reduce(self, axes: "Sequence[Sequence[float]]") -> "array[float]":
        reading = array("d")
        for axis in axes:
            for value in axis:
                self._burst.add(value)
            reading.extend(self._burst.reduce())
        return reading

    def _noise(self, axis: "Sequence[float]") -> float:
        return max(_median([abs(a - b) for a, b in zip(axis, axis[1:])]), self._least_noise)


def _is_level(axis: "Sequence[float]", noise: float) -> bool:
    if any(value - value != 0 for value in axis):  # NaN or infinite
        return False
    levels = [_median(axis[at : at + _BURST]) for at in range(0, len(axis), _BURST)]
    return max(levels) - min(levels) <= noise


def _is_apart(
    reading: "Sequence[float]", other: "Sequence[float]", noises: list[float], margin: float
) -> bool:
    return any(abs(a - b) > margin * noise for a, b, noise in zip(reading, other, noises))
