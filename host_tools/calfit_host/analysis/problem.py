"""The least-squares problem that a calibration answers, set up again with numpy alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calfit import Fit
from calfit_host.analysis.calibration import Calibration
from calfit_host.analysis.cells import Cells, FitOptions
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.folds import Folds, FoldTriangles
from calfit_host.analysis.linear import Triangle
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples


def fading(fit: Fit, count: int) -> Floats:
    """What a forgetting factor has left of each sample's weight."""
    return np.asarray(FitOptions(fit).forget ** np.arange(count, 0, -1.0))


@dataclass(frozen=True)
class Problem:
    curve: Curve
    points: Samples  # their weights include any forgetting
    remembered: float  # their number, less what was forgotten
    ridge: float
    prior: tuple[Floats, Floats] | None  # the penalties, and the slopes that they pull towards
    components: int | None

    @classmethod
    def of(cls, calibration: Calibration) -> "Problem":
        fit, points = Fit.from_bytes(calibration.empty_fit), calibration.points
        basis, count = fit.basis, float(len(points))
        if "forgetting" in basis.options:
            faded = fading(fit, len(points))
            weights = faded * (1 if points.weights is None else points.weights)
            points = replace(points, weights=np.maximum(weights, 1e-250))
            count = float(faded.sum())
        prior = None
        if "prior" in basis.options:
            prior = Cells(calibration.model).penalties, FitOptions(fit).prior.T[basis.intercept :]
        curve, ridge = Curve.of(calibration.model), FitOptions(fit).ridge
        return cls(curve, points, count, ridge, prior, calibration.components)

    @property
    def size(self) -> int:
        return (self.components or len(self.curve.basis.terms)) + self.curve.basis.intercept

    @property
    def freedom(self) -> float:
        """Samples to spare."""
        return self.remembered - self.size

    @cached_property
    def folds(self) -> Folds:
        return Folds.of(self.points)

    @cached_property
    def triangles(self) -> FoldTriangles:
        return self.folds.triangles(self.curve, self.points)

    def penalties(self, triangle: Triangle) -> Floats:
        return self.prior[0] if self.prior else self.ridge * triangle.variances[: triangle.terms]

    def solve(self, triangle: Triangle) -> Curve:
        if self.components:
            return replace(self.curve, coefficients=triangle.solve_components(self.components))
        towards = self.prior[1] if self.prior else None
        solved = triangle.solve(penalties=self.penalties(triangle), towards=towards)
        return replace(self.curve, coefficients=solved)

    def held_out_rmse(self) -> Floats | None:
        """In the outputs' own units. None if the samples are too few to hold any out."""
        if not self.folds.can_test(self.size, len(self.points.inputs)):
            return None
        misses = np.empty_like(self.points.y)
        for rows, rest in zip(self.folds.rows, self.triangles.training, strict=True):
            misses[rows] = self.points.y[rows] - self.solve(rest).predict(self.points.x[rows])
        return np.asarray(np.sqrt(np.average(misses**2, axis=0, weights=self.points.weights)))
