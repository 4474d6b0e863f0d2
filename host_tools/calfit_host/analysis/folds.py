"""Splits samples for cross-validation so that no reading is tested on its own twin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfit_host.analysis.curve import Curve, blocks
from calfit_host.analysis.linear import Triangle
from calfit_host.arrays import Floats, Ints
from calfit_host.logs.samples import Samples

REFERENCE_LEVELS = "reference levels"

_MOST_FOLDS = 20
_FEW_LEVELS = 50


@dataclass(frozen=True)
class Folds:
    rows: list[Ints]  # those of each fold
    kind: str
    fewest_levels: int  # distinct set points that are left when any one fold is held out

    @classmethod
    def of(cls, samples: Samples) -> "Folds":
        """Whole levels if readings repeat at set points, or else blocks of time."""
        count, references = len(samples), levels_of(samples.y)
        if _are_set_points(references):
            kind, levels, fold = REFERENCE_LEVELS, references, references % _MOST_FOLDS
        elif _may_be_set_points(samples.x) and _are_set_points(inputs := levels_of(samples.x)):
            kind, levels, fold = "levels of the input", inputs, inputs % _MOST_FOLDS
        else:
            kind = "blocks of time" if count > _MOST_FOLDS else "single samples"
            levels, fold = references, np.arange(count) * min(count, _MOST_FOLDS) // count
        rows = [np.flatnonzero(fold == number) for number in range(fold.max() + 1)]
        return cls(rows, kind, min(_fewest_left(ranks, rows) for ranks in (levels, references)))

    @property
    def description(self) -> str:
        return f"{self.kind}, in {len(self.rows)} folds"

    def can_test(self, coefficients: int, inputs: int) -> bool:
        """Whether what is left of the samples still decides a model of this size."""
        left = sum(map(len, self.rows)) - max(map(len, self.rows))
        return coefficients <= (self.fewest_levels if inputs == 1 else left)

    def triangles(self, curve: Curve, samples: Samples) -> "FoldTriangles":
        return FoldTriangles([triangle_of(curve, samples.take(rows)) for rows in self.rows])


@dataclass(frozen=True)
class FoldTriangles:
    held_out: list[Triangle]

    @cached_property
    def whole(self) -> Triangle:
        return Triangle.joined(self.held_out)

    @cached_property
    def training(self) -> list[Triangle]:
        """For each fold, all the others."""
        parts = self.held_out
        return [Triangle.joined(parts[:at] + parts[at + 1 :]) for at in range(len(parts))]


def triangle_of(curve: Curve, samples: Samples) -> Triangle:
    return Triangle.joined(
        Triangle.of(curve.terms(part.x), curve.targets(part.y), part.weights, curve.basis.intercept)
        for part in map(samples.take, blocks(len(samples)))
    )


def levels_of(values: Floats) -> Ints:
    """For each row, its rank among the distinct rows."""
    levels = np.zeros(len(values), dtype=np.int64)
    for column in values.T:
        ranks = np.unique(column, return_inverse=True)[1]
        if levels.any():
            ranks = np.unique(levels * len(values) + ranks, return_inverse=True)[1]
        levels = ranks
        if levels.max() + 1 == len(values):
            break
    return levels


def _fewest_left(levels: Ints, folds: list[Ints]) -> int:
    totals = np.bincount(levels)
    left = (totals - np.bincount(levels[held], minlength=len(totals)) for held in folds)
    return int(min(map(np.count_nonzero, left)))


def _may_be_set_points(values: Floats) -> bool:
    """Spares sorting a long log whose first column alone has too many levels and runs."""
    column = values[:, 0]
    few = len(np.unique(column[: 20 * _FEW_LEVELS])) <= _FEW_LEVELS
    return bool(few or 4 * np.count_nonzero(np.diff(column)) <= 3 * len(column))


def _are_set_points(levels: Ints) -> bool:
    """A few levels that recur, or many that are each held a while; not just rounded values."""
    distinct, runs = levels.max() + 1, 1 + np.count_nonzero(np.diff(levels))
    visits = distinct if distinct <= _FEW_LEVELS else runs
    return bool(distinct > 2 and 4 * visits <= 3 * len(levels))
