"""What a production line's results come to: yield, spread, and the boards that stand out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calfit_host.analysis.student import critical_value

_CHANCE = 0.02  # that in one figure some board of a uniform batch stands out
_FEWEST = 3  # boards, among which one can be told from the rest
_MAD = 1.4826  # a normal distribution's standard deviation over its median absolute deviation
_EITHER_WAY = ("gain", "zero", "as_found_error")
_IF_HIGH = ("noise", "worst_error")


class Attempt(NamedTuple):
    board: str
    name: str
    result: str
    reason: str
    figures: dict[str, float]  # by column, without the empty ones


class Spread(NamedTuple):
    boards: int
    mean: float
    deviation: float | None
    lowest: float
    median: float
    highest: float


class Outlier(NamedTuple):
    board: str
    result: str
    figure: str
    value: float
    median: float


@dataclass(frozen=True)
class Batch:
    """The attempts at one named calibration. A board's last attempt is the one that counts."""

    name: str
    attempts: int
    first_time: int  # boards that passed at their first attempt
    latest: list[Attempt]

    def ending(self, result: str) -> list[Attempt]:
        return [attempt for attempt in self.latest if attempt.result == result]

    def spreads(self) -> dict[str, Spread]:
        """Among the boards that passed."""
        found = {}
        for figure, attempts in _by_figure(self.ending("PASS")).items():
            values = np.array([attempt.figures[figure] for attempt in attempts])
            deviation = float(values.std(ddof=1)) if len(values) > 1 else None
            ranks = np.quantile(values, [0, 0.5, 1]).tolist()
            found[figure] = Spread(len(values), float(values.mean()), deviation, *ranks)
        return found

    def outliers(self) -> Iterator[Outlier]:
        """By the median and its absolute deviation, which the outliers themselves cannot move."""
        for figure, attempts in _by_figure(self.latest).items():
            kind, count = figure.partition(":")[0], len(attempts)
            if count < _FEWEST or kind not in _EITHER_WAY + _IF_HIGH:
                continue
            values = np.array([attempt.figures[figure] for attempt in attempts])
            median = float(np.median(values))
            usual = _MAD * np.median(np.abs(values - median)) or abs(median) / 1000
            # That deviation is about as sure as an ordinary one of half as many boards.
            reach = usual * critical_value(1 - _CHANCE / count, count // 2)
            for attempt, value in zip(attempts, values.tolist(), strict=True):
                if value - median > reach or (kind in _EITHER_WAY and median - value > reach):
                    yield Outlier(attempt.board, attempt.result, figure, value, median)


def batches(attempts: list[Attempt]) -> Iterator[Batch]:
    for name in dict.fromkeys(attempt.name for attempt in attempts):
        own = [attempt for attempt in attempts if attempt.name == name]
        first = {attempt.board: attempt.result for attempt in reversed(own)}
        latest = {attempt.board: attempt for attempt in own}
        yield Batch(name, len(own), list(first.values()).count("PASS"), list(latest.values()))


def _by_figure(attempts: list[Attempt]) -> dict[str, list[Attempt]]:
    found: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        for figure in attempt.figures:
            found.setdefault(figure, []).append(attempt)
    return found
