"""Standard errors, with the noise measured on the points and not from sums that may cancel."""

from dataclasses import dataclass

import numpy as np

from calfit import Model
from calfit_host.analysis import serial
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.curve import Curve, blocks
from calfit_host.analysis.problem import Problem
from calfit_host.analysis.student import critical_value
from calfit_host.arrays import Floats

_MOST_BLOCKS = 2048  # of rows, whose means show the slow noise of a longer log


@dataclass(frozen=True)
class Uncertainty:
    curve: Curve
    roots: list[Floats]  # for each output, C such that C Cᵀ is the coefficients' covariance
    noise: Floats  # of one sample in each output, as it was fitted
    freedom: float
    scatter: Floats | None  # of one reading of each input, if readings were pooled
    widening: float = 1  # the most by which slow noise widens an error

    @classmethod
    def of(cls, problem: Problem, model: Model) -> "Uncertainty | None":
        """None where ridge or dropped components bias the fit, or nothing shows the noise."""
        curve, points, cells = problem.curve, problem.points, Cells(model)
        if problem.components or problem.ridge or (problem.freedom <= 0 and not cells.repeats):
            return None
        whole = problem.triangles.whole
        root, scatter = whole.covariance_root(), cells.scatter if cells.repeats else None
        if problem.freedom <= 0:
            noise = _carried(curve, points.x, np.sqrt(cells.doubts / cells.samples))
            noise = np.sqrt(np.mean(noise**2, axis=0) * whole.weight / problem.remembered)
            return cls(curve, [root * size for size in noise], noise, cells.repeats, scatter)
        misses = curve.targets(points.y) - curve.predict_targets(points.x)
        total = np.average(misses**2, axis=0, weights=points.weights) * whole.weight
        noise = np.sqrt(total / problem.freedom)
        roots, widening = [root * size for size in noise], 1.0
        if scatter is None and "forgetting" not in curve.basis.options:
            for output, slow in enumerate(_slow_noise(problem, root, misses, noise)):
                if slow is not None:
                    values, vectors = np.linalg.eigh(slow)
                    roots[output] = root @ vectors * np.sqrt(np.maximum(values, 0))
                    widening = max(widening, float(np.sqrt(values.max()) / noise[output]))
        return cls(curve, roots, noise, problem.freedom, scatter, widening)

    def of_coefficients(self, model: Model) -> Floats:
        """In the user's units, laid out as `Model.coefficients()`."""
        conversion, first = Cells(model).conversion, 1 - model.basis.intercept
        return np.array([np.linalg.norm(conversion @ root[first:], axis=1) for root in self.roots])

    @property
    def coverage_factor(self) -> float:
        """How many standard errors a 95 % interval reaches."""
        return critical_value(0.95, max(1, round(self.freedom)))

    def band(self, x: Floats, *, of_reading: bool = False) -> tuple[Floats, Floats]:
        """The two edges of the 95 % interval of the curve, or of one more reading."""
        reach = self.coverage_factor * self._of_targets(x)
        if of_reading and self.scatter is None:
            reach = np.hypot(reach, self.coverage_factor * self.noise)
        elif of_reading and self.scatter is not None:
            reach = np.hypot(reach, 1.96 * _carried(self.curve, x, self.scatter))
        middle = self.curve.predict_targets(x)
        return self.curve.outputs(middle - reach), self.curve.outputs(middle + reach)

    def of_curve(self, x: Floats) -> Floats:
        """The standard error of each prediction, in the outputs' own units."""
        middle, errors = self.curve.predict_targets(x), self._of_targets(x)
        return np.abs(self.curve.outputs(middle + errors) - self.curve.outputs(middle - errors)) / 2

    def _of_targets(self, x: Floats) -> Floats:
        terms = self.curve.terms(x)
        errors = [np.linalg.norm(root[0] + terms @ root[1:], axis=1) for root in self.roots]
        return np.column_stack(errors)


def _carried(curve: Curve, x: Floats, sizes: Floats) -> Floats:
    """What independent noise of these sizes in the inputs comes to in each fitted output."""
    here = curve.predict_targets(x)
    sides = [
        [curve.predict_targets(x + sign * step) - here for sign in (1, -1)]
        for step in np.diag(sizes)
    ]
    # Of the two sides, the gentler has no step of the curve in it.
    return np.asarray(np.linalg.norm(np.fmin.reduce(np.abs(sides), axis=1), axis=0))


def _slow_noise(
    problem: Problem, root: Floats, misses: Floats, noise: Floats
) -> list[Floats | None]:
    """For each output, the covariance of the coefficients in the orthonormal basis of `root`."""
    points = problem.points
    size = len(points) // _MOST_BLOCKS + 1
    sums = np.zeros((len(points) // size + 1, len(root) + misses.shape[1]))
    for rows in blocks(len(points)):
        part = np.hstack([root[0] + problem.curve.terms(points.x[rows]) @ root[1:], misses[rows]])
        if points.weights is not None:
            part *= np.sqrt(points.weights[rows])[:, None]
        groups = (rows.start + np.arange(len(part))) // size
        for column, values in enumerate(part.T):
            sums[:, column] += np.bincount(groups, values, len(sums))
    design, residuals = np.hsplit(sums[: len(points) // size] / np.sqrt(size), [len(root)])
    # What varies within a block meets at most the whole of the noise.
    quick = np.diag(root.any(axis=0) * 1.0) - design.T @ design
    found = [serial.covariance(design, column) for column in residuals.T]
    return [
        None if slow is None else slow + quick * size_**2
        for slow, size_ in zip(found, noise, strict=True)
    ]
