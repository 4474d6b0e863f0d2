"""Waiting for a sensor to settle, with no need to know its scale, its noise or how slow it is."""

import time

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

    Reading = Sequence[float]

# What `watch` finds.
STEADY = "steady"
MOVING = "settling"
RESTLESS = "not yet steady"
SAME = "steady, but as at another reference"

_READINGS = 30  # in a point
_BURST_MS = 130  # ten readings at the default interval
_LEVELS = 8  # the fewest bursts that can show a reading to be still
_LONGEST_S = 10  # that a reading which shows no movement is watched
_SILENT_S = 4  # that one which shows no noise either is, since a sensor may hold its last value


def as_tuple(values: "Any") -> "tuple[Any, ...]":
    return (values,) if isinstance(values, (int, float)) else tuple(values)


def _middle(values: "Sequence[float]") -> float:
    """The mean of the middle ones, which spikes do not reach."""
    cut = (len(values) + 2) // 4
    kept = sorted(values)[cut : len(values) - cut] or values
    return kept[0] + sum(value - kept[0] for value in kept) / len(kept)


class Sensor:
    """`read()` returns a number, or a sequence with one for each axis.

    The noise is judged from the steps between successive readings, so a drift does not hide in
    it. A sensor that filters its own output takes smaller steps than it wanders, and so needs
    its `noise` stated. The default interval is in step with neither 50 nor 60 Hz mains.
    """

    def __init__(self, read: "Callable[[], Any]", noise: float = 0, interval_ms: int = 13) -> None:
        self._read = read
        self._least_noise = noise
        self._interval_ms = interval_ms
        self.restart()

    def read(self) -> "tuple[float, ...]":
        time.sleep_ms(self._interval_ms)
        return as_tuple(self._read())

    def restart(self) -> None:
        """Begin to watch for a new point."""
        self.readings: list[Reading] = []  # the latest, which make the point
        self._levels: list[Reading] = []  # since the start, each the mean of `_stride` bursts
        self._bursts: list[Reading] = []
        self._stride, self._seconds = 1, 0.0

    def level(self) -> list[float]:
        return [_middle(axis) for axis in zip(*self.readings)]

    def watch(self, others: "Sequence[Reading]" = (), margin: float = 3, seconds: float = 2) -> str:
        """Read on for about that long, or until the reading is steady, and `margin` times its noise
        away from the `others`.
        """
        started = time.ticks_ms()
        while True:
            self._take_burst()
            found = self._judge(others, margin)
            if found == STEADY or time.ticks_diff(time.ticks_ms(), started) > 1000 * seconds:
                return found
            if found == SAME:  # what comes next is a new start
                self._levels, self._stride = self._levels[-_LEVELS:], 1

    def _take_burst(self) -> None:
        started = time.ticks_ms()
        burst: list[Reading] = []
        while len(burst) < 10:
            reading = self.read()
            elapsed = time.ticks_diff(time.ticks_ms(), started)
            if all(value - value == 0 for value in reading):  # neither NaN nor infinite
                burst.append(reading)
            if elapsed > _BURST_MS and (len(burst) >= 4 or not burst):
                break
        if not burst:
            return
        self._seconds = max(elapsed, _BURST_MS) / 1000
        self.readings = (self.readings + burst)[-_READINGS:]
        self._bursts.append([_middle(axis) for axis in zip(*burst)])
        if len(self._bursts) >= self._stride:
            self._levels.append([sum(axis) / len(axis) for axis in zip(*self._bursts)])
            self._bursts = []
        if len(self._levels) == 6 * _LEVELS:
            pairs = zip(self._levels[::2], self._levels[1::2])
            self._levels = [[(a + b) / 2 for a, b in zip(*pair)] for pair in pairs]
            self._stride *= 2

    def _judge(self, others: "Sequence[Reading]", margin: float) -> str:
        """The longer it has moved, the longer it must stay still: for a third of the whole time."""
        size, found = len(self._levels), RESTLESS
        if size < _LEVELS:
            return found
        level = self.level()
        noises = [
            sorted(abs(a - b) for a, b in zip(axis, axis[1:]))[len(axis) // 2]
            for axis in zip(*self.readings)
        ]
        # What an error would be a share of: the way to the nearest other point, or else to zero.
        gaps = [[abs(a - b) for a, b in zip(level, other)] for other in others]
        limits = [margin * max(noise, self._least_noise) for noise in noises]
        same = any(all(gap <= limit for gap, limit in zip(row, limits)) for row in gaps)
        scales = min(gaps, key=sum) if gaps and not same else [abs(value) for value in level]
        while size >= max(_LEVELS, len(self._levels) // 3):
            found = self._stillness(self._levels[-size:], noises, scales)
            if found == STEADY:
                return SAME if same else found
            size -= size // 8
        return found

    def _stillness(self, levels: "list[Reading]", noises: list[float], scales: list[float]) -> str:
        size, seconds = len(levels), len(levels) * self._stride * self._seconds
        found, watched = STEADY, seconds >= _LONGEST_S
        for axis, noise, scale in zip(zip(*levels), noises, scales):
            rise, scatter = _trend(axis)
            unseen = 3 * max(scatter, noise / 3 / self._stride**0.5) * (12 / size) ** 0.5
            # A creep of 0.5 % in a minute is let through.
            if abs(rise) > max(unseen, scale / 200 * min(seconds / 60, 1), self._least_noise):
                return MOVING
            if max(axis) - min(axis) > max(3 * noise, scale / 300, self._least_noise):
                found = RESTLESS
            if not scatter and seconds < _SILENT_S:
                found = RESTLESS
            # Could a movement too slow to see yet come to 2 % in ten seconds?
            watched = watched or unseen / seconds * 10 <= scale / 50
        return found if watched else RESTLESS


def _trend(values: "Sequence[float]") -> tuple[float, float]:
    """How far a line through them rises, and how far they scatter about it."""
    size = len(values)
    values = [value - values[0] for value in values]
    mean, middle = sum(values) / size, (size - 1) / 2
    slope = sum((at - middle) * value for at, value in enumerate(values)) * 12 / (size**3 - size)
    squares = sum((value - mean - slope * (at - middle)) ** 2 for at, value in enumerate(values))
    return slope * size, (squares / (size - 2)) ** 0.5
