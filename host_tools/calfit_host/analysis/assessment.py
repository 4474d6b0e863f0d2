"""How good a calibration is: from its rows where the host has them, or else from its sums."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from calfit import Model, recipes
from calfit_host.analysis.as_found import AsFound
from calfit_host.analysis.budget import ReferenceUncertainty
from calfit_host.analysis.calibration import Calibration
from calfit_host.analysis.cautions import cautions_on_rows, not_monotonic, out_of_order
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.check import check_ellipsoid, check_fit, check_table
from calfit_host.analysis.curve import Curve, is_bounded
from calfit_host.analysis.limits import Limits, Response
from calfit_host.analysis.performance import Performance
from calfit_host.analysis.problem import Problem
from calfit_host.analysis.uncertainty import Uncertainty
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples

Figures = list[float | None]  # one for each output, or for each coefficient; None if unknown


@dataclass(frozen=True)
class Evidence:
    """What only the rows can show."""

    calibration: Calibration
    points: Samples  # for an ellipsoid, every row, with the nearest point of the sphere as y
    residuals: Floats  # reference minus prediction
    agreement: float  # with the independent fit, as a share of the span
    uncertainty: Uncertainty | None = None
    held_out: str | None = None

    @property
    def lengthwise(self) -> Floats:
        """For an ellipsoid: the radius less the length of each corrected reading."""
        lengths = [
            np.linalg.norm(y, axis=1) for y in (self.points.y, self.points.y - self.residuals)
        ]
        return np.asarray(lengths[0] - lengths[1])


@dataclass(frozen=True)
class Findings:
    """What a calibration's points say of the sensor, and what it was held to."""

    performance: list[Performance]
    responses: list[Response]
    as_found: AsFound | None
    tolerance: float | None
    limits: Limits
    reference_uncertainty: ReferenceUncertainty | None

    def found(self, output: int) -> Floats | None:
        """The error as found at each point, if that is known."""
        errors = self.as_found.found if self.as_found else None
        return None if errors is None else errors[:, output]


@dataclass(frozen=True)
class Assessment:
    model: Model
    samples: int
    ranges: list[tuple[float, float]]
    parameters: dict[str, Any]  # a recipe's own
    cautions: list[str]
    figures: dict[str, Figures] = field(default_factory=dict)
    standard_errors: list[Figures] | None = None
    condition: float | None = None
    evidence: Evidence | None = None
    findings: Findings | None = None
    refused: bool = False  # by its verdict, and shown only as evidence

    @property
    def recipe(self) -> str:
        return self.model.basis.recipe

    @property
    def is_regression(self) -> bool:
        """Whether it has coefficients that were fitted to references, and so has statistics."""
        return self.recipe not in ("ellipsoid", "table", "formula")


def assess_model(model: Model) -> Assessment:
    """For a calibration whose log is not at hand."""
    assessment = _outline(model)
    if not assessment.is_regression:
        return assessment
    statistics = model.statistics()
    names = ("rmse", "residual_error", "r2", "adjusted_r2", "scatter")
    return replace(
        assessment,
        figures={name: getattr(statistics, name) for name in names},
        standard_errors=statistics.standard_errors(),
        condition=_condition(model),
    )


def assess(calibration: Calibration) -> Assessment:
    """Raises UserError unless an independent fit agrees."""
    model = calibration.model
    outline = _outline(model)
    if outline.recipe == "ellipsoid":
        return _assess_ellipsoid(calibration, outline)
    if outline.recipe == "table":
        points = calibration.points
        residuals = points.y - Curve.of(model).predict(points.x)
        return replace(
            outline, evidence=Evidence(calibration, points, residuals, check_table(calibration))
        )
    problem = Problem.of(calibration)
    agreement, points = check_fit(model, problem), problem.points
    residuals = points.y - problem.curve.predict(points.x)
    uncertainty, held_out = Uncertainty.of(problem, model), problem.held_out_rmse()
    figures = _figures(points, residuals, problem.freedom, problem.remembered, model)
    figures["held_out_rmse"] = _known(held_out, len(points.outputs))
    figures["scatter"] = (
        model.statistics().scatter if Cells(model).repeats else figures["residual_error"]
    )
    if uncertainty and uncertainty.widening > 1:
        model.notes["widening"] = f"{uncertainty.widening:.3g}"
    folds = None if held_out is None else problem.folds.description
    return replace(
        outline,
        cautions=(outline.cautions or out_of_order(points)) + cautions_on_rows(problem, residuals),
        figures=figures,
        standard_errors=uncertainty.of_coefficients(model).tolist() if uncertainty else None,
        condition=_condition(model),
        evidence=Evidence(calibration, points, residuals, agreement, uncertainty, folds),
    )


def _outline(model: Model) -> Assessment:
    cells, recipe = Cells(model), model.basis.recipe
    describe = recipes.find(recipe).parameters if recipe in recipes.RECIPES else None
    bounded = is_bounded(cells.ranges)
    return Assessment(
        model,
        samples=cells.samples,
        ranges=cells.ranges,
        parameters=describe(model) if describe else {},
        cautions=list(not_monotonic(Curve.of(model), cells.ranges)) if bounded else [],
    )


def _condition(model: Model) -> float | None:
    """Of the equations that the library solved, if it did."""
    return None if "solved" in model.notes else model.statistics().condition()


def _assess_ellipsoid(calibration: Calibration, outline: Assessment) -> Assessment:
    model, radius = calibration.model, outline.parameters["radius"]
    agreement = check_ellipsoid(calibration, radius)
    corrected = Curve.of(model).predict(calibration.fed.rows.x)
    lengths = np.linalg.norm(corrected, axis=1, keepdims=True)
    on_sphere = corrected * radius / np.maximum(lengths, 1e-300)
    points = replace(calibration.fed.rows, y=on_sphere, outputs=calibration.fed.rows.inputs)
    residuals = on_sphere - corrected
    figures = _figures(points, residuals, 0, len(points), model)
    return replace(
        outline,
        figures={name: figures[name] for name in ("rmse", "r2")},
        evidence=Evidence(calibration, points, residuals, agreement),
    )


@np.errstate(all="ignore")
def _figures(
    points: Samples, residuals: Floats, freedom: float, count: float, model: Model
) -> dict[str, Figures]:
    """Without an intercept, R² compares with zero and not with the mean."""
    weights, intercept, outputs = points.weights, model.basis.intercept, residuals.shape[1]
    mean_square = np.average(residuals**2, axis=0, weights=weights)
    centre = np.average(points.y, axis=0, weights=weights) * intercept
    unexplained = mean_square / np.average((points.y - centre) ** 2, axis=0, weights=weights)
    total = len(points) if weights is None else weights.sum()
    spare = np.float64(freedom if freedom > 0 else np.nan)
    figures = {
        "rmse": np.sqrt(mean_square),
        "residual_error": np.sqrt(mean_square * total / spare),
        "r2": 1 - unexplained,
        "adjusted_r2": 1 - unexplained * (count - intercept) / spare,
    }
    return {name: _known(values, outputs) for name, values in figures.items()}


def _known(values: Floats | None, count: int) -> Figures:
    if values is None:
        return [None] * count
    return [float(value) if np.isfinite(value) else None for value in values]
