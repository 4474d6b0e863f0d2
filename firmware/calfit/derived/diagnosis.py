"""What the samples can tell apart. It works on a fit that the solver refuses too."""

from calfit.derived.double import ZERO, System
from calfit.errors import CalibrationError

if False:
    from calfit.derived.snapshot import Snapshot

_NEGLIGIBLE = 1e-8  # as a share of a dependent term's sum of squares


class Diagnosis:
    """`rank` counts the terms that the solver can tell apart, the intercept included.

    `dependencies` maps each of the other terms to the earlier ones that it is made of.
    `correlations` maps each pair of first-order terms to Pearson's r, or None for a constant.
    """

    def __init__(self, values: "Snapshot") -> None:
        self._values, basis = values, values.basis
        if not values.sum(0, 0) > 0:
            raise CalibrationError("there are no samples to diagnose")
        names = ["1"] * (not basis.intercept) + basis.labels()
        kept: list[int] = []
        self.dependencies: dict[str, list[str]] = {}
        for term in range(1 - basis.intercept, len(names)):
            if self._system(kept + [term]).solve([ZERO] * (len(kept) + 1)):
                kept.append(term)
            else:
                self.dependencies[names[term]] = [names[at] for at in self._parts(term, kept)]
        self.rank = len(kept)

        linear = [at for at, term in enumerate(basis.terms, 1) if len(term) == 1]
        self.correlations = {
            (names[i], names[j]): self._correlation(i, j) for i in linear for j in linear if i < j
        }

    def _system(self, terms: list[int]) -> System:
        return System(len(terms), lambda i, j: self._values.sum(terms[i], terms[j]))

    def _parts(self, term: int, kept: list[int]) -> list[int]:
        """The terms that take part when this one is regressed on those kept."""
        total = self._values.sum
        weights = self._system(kept).solve([total(at, term) for at in kept]) if kept else None
        parts = [
            at
            for at, weight in zip(kept, weights or ())
            if at and weight * weight * total(at, at) > total(term, term) * _NEGLIGIBLE
        ]
        return parts or [at for at in kept if not at]  # a constant is made of the intercept

    def _correlation(self, i: int, j: int) -> float | None:
        covariance = self._values.covariance
        spread = covariance(i, i).sqrt() * covariance(j, j).sqrt()
        return float(covariance(i, j) / spread) if spread > 0 else None
