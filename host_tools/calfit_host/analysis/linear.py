"""Least squares by QR, on a summary of the rows that is no larger than the count of terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfit_host.arrays import Floats

# Of standardised terms, a direction this much weaker than the strongest counts as dependent.
# The board's solver gives up at about the same point.
DEPENDENT = 1e-4


@dataclass(frozen=True)
class Triangle:
    """R of the QR factorisation of [1 | terms | outputs], each row times its weight's root.

    R keeps every sum of squares that the rows have, and unlike XᵀX it costs no digits.
    Coefficients are an array of 1 + terms by outputs, whose first row is the intercept.
    """

    r: Floats
    terms: int
    intercept: bool

    @classmethod
    def of(cls, terms: Floats, y: Floats, weights: Floats | None, intercept: bool) -> "Triangle":
        block = np.column_stack([np.ones(len(y)), terms, y])
        if weights is not None:
            block *= np.sqrt(weights)[:, None]
        return cls(_factor(block), terms.shape[1], intercept)

    @classmethod
    def joined(cls, parts: Iterable["Triangle"]) -> "Triangle":
        first, *rest = parts
        if not rest:
            return first
        r = _factor(np.vstack([part.r for part in (first, *rest)]))
        return cls(r, first.terms, first.intercept)

    @property
    def weight(self) -> float:
        return float(self.r[0, 0] ** 2)

    @cached_property
    def variances(self) -> Floats:
        """Of the terms, then the outputs: without its first row, R is that of centred data."""
        return np.asarray((self.r[1:, 1:] ** 2).sum(axis=0) / self.weight)

    @cached_property
    def standardised(self) -> tuple[Floats, Floats, Floats]:
        """Stand-ins for the terms, each of length 1, and for the outputs; then the lengths."""
        terms, outputs = np.hsplit(self.r[int(self.intercept) :, 1:], [self.terms])
        lengths = np.linalg.norm(terms, axis=0)
        lengths[lengths <= 1e-14 * np.linalg.norm(self.r[:, 1 : 1 + self.terms], axis=0)] = np.inf
        return terms / lengths, outputs, lengths

    def solve(
        self,
        chosen: Sequence[int] | None = None,
        penalties: Floats | None = None,
        towards: Floats | None = None,
    ) -> Floats:
        """Fits the `chosen` terms, with a penalty on each slope's distance from `towards`."""
        used = list(range(self.terms) if chosen is None else chosen)
        system, targets, lengths = self._penalised(penalties, towards)
        slopes = np.zeros((self.terms, targets.shape[1]))
        slopes[used] = np.linalg.lstsq(system[:, used], targets, rcond=None)[0]
        return self._with_intercept(slopes / lengths[:, None])

    def solve_components(self, count: int) -> Floats:
        """Fits only the strongest principal components of the standardised terms."""
        terms, outputs, lengths = self.standardised
        u, strengths, vt = np.linalg.svd(terms, full_matrices=False)
        count = min(count, _rank(strengths))
        slopes = vt[:count].T @ (u[:, :count].T @ outputs / strengths[:count, None])
        return self._with_intercept(slopes / lengths[:, None])

    def rank(self, chosen: Sequence[int] | None = None) -> int:
        """How many of the terms can be told apart, not counting the intercept."""
        used = list(range(self.terms) if chosen is None else chosen)
        return _rank(np.linalg.svd(self.standardised[0][:, used])[1])

    def covariance_root(self, penalties: Floats | None = None) -> Floats:
        """C such that C Cᵀ times the noise's variance is the coefficients' covariance."""
        system, _, lengths = self._penalised(penalties, None)
        slopes = np.linalg.pinv(_factor(system), 0) / lengths[:, None]
        root = np.zeros((1 + self.terms, 1 + self.terms))
        root[1:, 1:] = slopes
        if self.intercept:
            root[0] = np.append(1, -self.r[0, 1 : 1 + self.terms] @ slopes) / self.r[0, 0]
        return root

    def squared_errors(self, coefficients: Floats) -> Floats:
        """The weighted sum of squared residuals of each output."""
        terms, outputs = np.hsplit(self.r, [1 + self.terms])
        return np.asarray(((outputs - terms @ coefficients) ** 2).sum(axis=0))

    def _penalised(
        self, penalties: Floats | None, towards: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        """A penalty is one more row for each term."""
        terms, outputs, lengths = self.standardised
        roots = np.zeros(self.terms) if penalties is None else np.sqrt(penalties)
        lengths = np.where(np.isinf(lengths) & (roots > 0), roots, lengths)
        pull = roots[:, None] * (np.zeros(outputs.shape[1]) if towards is None else towards)
        return np.vstack([terms, np.diag(roots / lengths)]), np.vstack([outputs, pull]), lengths

    def _with_intercept(self, slopes: Floats) -> Floats:
        terms, outputs = np.split(self.r[0, 1:] / self.r[0, 0], [self.terms])
        return np.vstack([(outputs - terms @ slopes) * self.intercept, slopes])


def _factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _rank(strengths: Floats) -> int:
    return int(np.sum(strengths > DEPENDENT * strengths.max(initial=0)))
