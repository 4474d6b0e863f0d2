"""Standard errors, with the noise measured on the rows and not from sums that may cancel."""

from dataclasses import dataclass

import numpy as np

from calfit import Model
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.problem import Problem
from calfit_host.analysis.student import critical_value
from calfit_host.arrays import Floats


@dataclass(frozen=True)
class Uncertainty:
    curve: Curve
    root: Floats  # see `Triangle.covariance_root`
    noise: Floats  # the residual standard error of each output, as it was fitted
    freedom: float

    @classmethod
    def of(cls, problem: Problem) -> "Uncertainty | None":
        """None with no samples to spare, or if components were dropped, which biases the fit."""
        if problem.freedom <= 0 or problem.components:
            return None
        curve, points, whole = problem.curve, problem.points, problem.triangles.whole
        squares = (curve.targets(points.y) - curve.predict_targets(points.x)) ** 2
        total = np.average(squares, axis=0, weights=points.weights) * whole.weight
        root = whole.covariance_root(problem.penalties(whole))
        return cls(curve, root, np.sqrt(total / problem.freedom), problem.freedom)

    def of_coefficients(self, model: Model) -> Floats:
        """In the user's units, laid out as `Model.coefficients()`."""
        root = Cells(model).conversion @ self.root[1 - model.basis.intercept :]
        return np.outer(self.noise, np.linalg.norm(root, axis=1))

    def band(self, x: Floats, *, of_reading: bool = False) -> tuple[Floats, Floats]:
        """The two edges of the 95 % interval of the curve, or of one more reading."""
        leverage = ((self.root[0] + self.curve.terms(x) @ self.root[1:]) ** 2).sum(axis=1)
        reach = np.outer(np.sqrt(leverage + of_reading), self.noise)
        reach *= critical_value(0.95, max(1, round(self.freedom)))
        middle = self.curve.predict_targets(x)
        return self.curve.outputs(middle - reach), self.curve.outputs(middle + reach)
