"""The errors at a calibration's points under the one that it replaces, and under itself."""

from dataclasses import dataclass

import numpy as np

from calfit import Model
from calfit.recipes.ellipsoid import Ellipsoid
from calfit_host.analysis.curve import Curve
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples


@dataclass(frozen=True)
class Replaced:
    place: str  # such as `scale.cal`, or `scale on the board`
    model: Model | None  # None if it is damaged


@dataclass(frozen=True)
class AsFound:
    """Errors are indication less reference: a row for each point, a column for each of `names`."""

    replaced: Replaced
    names: tuple[str, ...]
    found: (
        Floats | None
    )  # None if the old one cannot take these readings; NaN where it has no value
    left: Floats

    @classmethod
    def of(cls, replaced: Replaced, model: Model, points: Samples) -> "AsFound":
        old, names = replaced.model, points.outputs or ("radius",)
        if old is None or _shape(old) != _shape(model):
            return cls(replaced, names, None, _errors(model, points))
        return cls(replaced, names, _errors(old, points), _errors(model, points))

    def was_within(self, tolerance: float | None) -> bool | None:
        if tolerance is None or self.found is None:
            return None
        return bool((np.abs(self.found) <= tolerance).all())


def largest(errors: Floats) -> list[float]:
    """Of each column, with its sign. NaN if any is NaN."""
    return [float(column[np.abs(column).argmax()]) for column in errors.T]


def _shape(model: Model) -> tuple[int, int, bool]:
    return len(model.basis.inputs), len(model.basis.outputs), model.basis.recipe == "ellipsoid"


@np.errstate(all="ignore")
def _errors(model: Model, points: Samples) -> Floats:
    """Of what the model shows, with its trim, zero and clamp. An ellipsoid's are of its radius."""
    shown = Curve.of(model).net(points.x[:, _order(model.basis.inputs, points.inputs)])
    if points.outputs:
        errors = shown[:, _order(list(points.outputs), tuple(model.basis.outputs))] - points.y
    else:
        lengths = np.linalg.norm(shown, axis=1, keepdims=True)
        errors = lengths - Ellipsoid.parameters(model)["radius"]
    return np.where(np.isfinite(errors), errors, np.nan)


def _order(wanted: list[str], held: tuple[str, ...]) -> list[int]:
    """By name if the names are the same, or else by position."""
    if sorted(wanted) == sorted(set(held)):
        return [held.index(name) for name in wanted]
    return list(range(len(held)))
