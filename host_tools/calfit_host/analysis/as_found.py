"""The errors at a calibration's points under the one that it replaces, and under itself."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calfit import Model
from calfit.programs.layout import BEYOND
from calfit.recipes.ellipsoid import Ellipsoid
from calfit_host.analysis.curve import Curve
from calfit_host.arrays import Floats
from calfit_host.logs.samples import Samples


@dataclass(frozen=True)
class Replaced:
    place: str  # such as `scale.cal`, or `scale on the board`
    model: Model | None  # None if it is damaged
    same_log: bool = False  # whether it was fitted to the log that is now fitted again


@dataclass(frozen=True)
class AsFound:
    """Errors are indication less reference: a row for each point, a column for each of `names`."""

    replaced: Replaced
    names: tuple[str, ...]
    found: Floats | None  # None if the old one cannot show it; NaN where it has no value
    left: Floats

    @classmethod
    def of(cls, replaced: Replaced, model: Model, points: Samples) -> "AsFound":
        old, names = replaced.model, points.outputs or ("radius",)
        if old is None or _shape(old) != _shape(model):
            return cls(replaced, names, None, _errors(model, points))
        if replaced.same_log or _of_one_log(old, model):
            return cls(replace(replaced, same_log=True), names, None, _errors(model, points))
        return cls(replaced, names, _errors(old, points), _errors(model, points))

    def largest_found(self) -> list[float] | None:
        """A fit of the same log knows how the sensor was found only from its own record."""
        if self.found is not None:
            return largest(self.found)
        if self.replaced.same_log and self.replaced.model:
            with suppress(ValueError):
                noted = [*map(float, self.replaced.model.notes.get("as_found", "").split())]
                return noted if len(noted) == len(self.names) else None
        return None

    def was_within(self, tolerance: float | None) -> bool | None:
        if tolerance is None or (errors := self.largest_found()) is None:
            return None
        return all(abs(error) <= tolerance for error in errors)


def largest(errors: Floats) -> list[float]:
    """Of each column, with its sign. NaN if any is NaN."""
    return [float(column[np.abs(column).argmax()]) for column in errors.T]


def rms(errors: Floats) -> Floats:
    """Of each column."""
    return np.asarray(np.sqrt(np.mean(errors**2, axis=0)))


def _of_one_log(old: Model, new: Model) -> bool:
    """Other options may have picked other rows or columns of it."""
    same = all(old.notes.get(key) == new.notes.get(key) for key in ("log_sha256", "log_options"))
    return same and "log_sha256" in old.notes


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
    return np.where(np.abs(errors) < BEYOND, errors, np.nan)


def _order(wanted: list[str], held: tuple[str, ...]) -> list[int]:
    """By name if the names are the same, or else by position."""
    if sorted(wanted) == sorted(set(held)):
        return [held.index(name) for name in wanted]
    return list(range(len(held)))
