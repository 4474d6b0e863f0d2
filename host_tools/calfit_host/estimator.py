"""The firmware's fit behind scikit-learn's estimator interface."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calfit import Model
from calfit.terms.parser import names
from calfit_host.analysis.calibration import least_squares
from calfit_host.analysis.curve import Curve
from calfit_host.analysis.settings import Settings
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples


@dataclass(eq=False)
class Regressor:
    """Needs only numpy. After `fit`, `model_` is the `Model` for a board."""

    degree: int = 1
    intercept: bool = True
    terms: str | None = None
    ridge: float = 0.0

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "Regressor":
        inputs, outputs = _table(X, "X"), _table(y, "y")
        weights = None if sample_weight is None else _table(sample_weight, "sample_weight")[:, 0]
        if len(outputs) != len(inputs) or (weights is not None and len(weights) != len(inputs)):
            raise ValueError("X, y and sample_weight must have as many rows as each other")
        samples = Samples(
            inputs,
            outputs,
            tuple(names(inputs.shape[1], "x")),
            tuple(names(outputs.shape[1], "y")),
            np.arange(1, len(inputs) + 1),
            weights,
        )
        if weights is not None:
            if weights.min() < 0 or not weights.any():
                raise ValueError("sample_weight must not be negative, nor all zero")
            samples = samples.take(weights > 0)
        degree = None if self.degree == 1 else self.degree
        settings = Settings(degree, not self.intercept, self.terms, ridge=self.ridge or None)
        model = least_squares(samples, settings)
        self._saved, self._flat = model.to_bytes(), np.ndim(y) == 1  # bytes can be pickled
        coefficients = np.array(model.coefficients())
        slopes = coefficients[:, int(model.basis.intercept) :]
        levels = coefficients[:, 0] * model.basis.intercept
        self.coef_ = slopes[0] if self._flat else slopes
        self.intercept_ = levels[0] if self._flat else levels
        self.n_features_in_ = inputs.shape[1]
        return self

    @property
    def model_(self) -> Model:
        return Model.from_bytes(self._saved)

    def predict(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "n_features_in_"):
            raise ValueError("this Regressor is not fitted yet: call fit first")
        inputs = _table(X, "X")
        if inputs.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {inputs.shape[1]} columns, not {self.n_features_in_}")
        outputs = Curve.of(self.model_).predict(inputs)
        return outputs[:, 0] if self._flat else outputs

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the outputs. A constant output scores 1 if it is met, or else 0."""
        outputs = _table(y, "y")
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        centre = np.average(outputs, axis=0, weights=weights)
        left, total = (
            np.average((outputs - guess) ** 2, axis=0, weights=weights)
            for guess in (self.predict(X).reshape(outputs.shape), centre)
        )
        return float(np.mean(1 - np.divide(left, total, out=1.0 * (left > 0), where=total > 0)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> "Regressor":
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"a Regressor has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True)
        return Tags("regressor", targets, regressor_tags=RegressorTags())


def _table(values: ArrayLike, name: str) -> Floats:
    table = np.asarray(values, dtype=float)
    if table.ndim not in (1, 2) or not table.size or not np.isfinite(table).all():
        raise ValueError(f"{name} must be a 1-D or 2-D array of finite numbers")
    return table.reshape(len(table), -1)
