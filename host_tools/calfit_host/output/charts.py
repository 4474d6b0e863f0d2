"""Lays out the report's charts in page units; the template turns them into SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calfit_host.arrays import Floats

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 360, 58, 14, 10, 40


@dataclass(frozen=True)
class Series:
    shape: Literal["dots", "line", "area"]
    x: Floats
    y: Floats
    style: str = "main"  # a class in the report's style sheet


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    start: float  # where `low` and `high` fall on the page
    end: float

    def place(self, values: Floats) -> Floats:
        return self.start + (values - self.low) / (self.high - self.low) * (self.end - self.start)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """About four round values, each with its place and just enough digits."""
        rough = (self.high - self.low) / 6
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough)
        values = np.arange(math.ceil(self.low / step), self.high / step, dtype=np.float64) * step
        digits = max(6, 1 + math.ceil(math.log10(max(abs(self.low), abs(self.high)) / step)))
        labels = [f"{value + 0.0:.{digits}g}" for value in values]
        return list(zip(self.place(values).round(1).tolist(), labels, strict=True))


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    paths: list[tuple[str, str]]  # each one's classes and SVG path data
    width: int
    height: int


def chart(
    title: str, x_label: str, y_label: str, series: Sequence[Series], *, to_scale: bool = False
) -> Chart:
    """`to_scale` gives both axes one scale, so that a circle looks like one."""
    height = WIDTH - LEFT - RIGHT + TOP + BOTTOM if to_scale else 230
    x_middle, x_reach = _extent([one.x for one in series])
    y_middle, y_reach = _extent([one.y for one in series])
    if to_scale:
        x_reach = y_reach = max(x_reach, y_reach)
    x = Axis(x_label, x_middle - x_reach, x_middle + x_reach, LEFT, WIDTH - RIGHT)
    y = Axis(y_label, y_middle - y_reach, y_middle + y_reach, height - BOTTOM, TOP)
    return Chart(title, x, y, [_path(one, x, y) for one in series], WIDTH, height)


def _extent(parts: Sequence[Floats]) -> tuple[float, float]:
    """The middle of the values, and how far to draw on each side of it."""
    values = np.concatenate([part[np.isfinite(part)] for part in parts])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    middle = (low + high) / 2
    return middle, max(0.54 * (high - low), 1e-12 * abs(middle)) or 1.0


def _path(series: Series, x: Axis, y: Axis) -> tuple[str, str]:
    points = np.column_stack([x.place(series.x), y.place(series.y)])
    points = points[np.isfinite(points).all(axis=1)]
    if series.shape != "dots":
        data = "M" + " ".join(f"{across:.1f},{up:.1f}" for across, up in points)
        return f"{series.shape} {series.style}", data
    crowded = len(points) > 500
    if crowded:  # one dot for each spot that is hit: no outlier is lost, and the page stays small
        spots = np.unique(np.rint(points / 1.5).astype(np.int64) @ [1000, 1])
        points = 1.5 * np.column_stack(np.divmod(spots, 1000))
    data = "".join(f"M{across:.5g},{up:.5g}h0" for across, up in points.round(1))
    return f"dots {series.style}{' crowded' * crowded}", data
