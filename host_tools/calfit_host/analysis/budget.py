"""Each point's uncertainty, after the GUM. docs/record.md derives every line of the budget."""

import re
from dataclasses import dataclass

import numpy as np

from calfit_host.analysis.curve import Curve
from calfit_host.analysis.feeding import Fed
from calfit_host.arrays import Floats
from calfit_host.errors import UserError

K = 2  # the coverage factor
RECTANGULAR = 12**-0.5  # the standard deviation of a rectangular distribution, over its width

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_STATED = re.compile(rf"(?:({_NUMBER})(?:$|\+(?=.)))?(?:({_NUMBER})%)?")
_DECIMALS = 12


@dataclass(frozen=True)
class ReferenceUncertainty:
    """Expanded, as a certificate states it: a fixed part, and a percentage of the value."""

    fixed: float
    percent: float

    @classmethod
    def parse(cls, stated: str | float) -> "ReferenceUncertainty":
        match = _STATED.fullmatch(str(stated).replace(" ", ""))
        if not match or not match[0]:
            raise UserError(
                f"{stated!r} is no uncertainty of a reference: write it as 0.02, 0.1% or 0.02+0.1%"
            )
        return cls(float(match[1] or 0), float(match[2] or 0))

    def standard(self, references: Floats) -> Floats:
        return (self.fixed + self.percent / 100 * np.abs(references)) / K

    def __str__(self) -> str:
        share = f"{self.percent:g} % of the value"
        if self.fixed and self.percent:
            return f"{self.fixed:g} + {share}"
        return share if self.percent else f"{self.fixed:g}"


@dataclass(frozen=True)
class Budget:
    parts: dict[str, Floats]  # the standard uncertainty at each point; NaN where it is not known

    @property
    def combined(self) -> Floats:
        return np.asarray(np.sqrt(np.nansum(np.square(list(self.parts.values())), axis=0)))

    @property
    def expanded(self) -> Floats:
        return K * self.combined


def in_outputs(curve: Curve, x: Floats, sizes: Floats) -> Floats:
    """What independent changes of these sizes in the inputs come to in each output."""
    here, steps = curve.predict(x), 1e-6 * np.where(np.ptp(x, axis=0), np.ptp(x, axis=0), 1)
    parts = []
    for step, size in zip(np.diag(steps), np.broadcast_to(sizes, x.shape).T, strict=True):
        sides = np.abs([curve.predict(x + step) - here, curve.predict(x - step) - here])
        # The gentler side has no step of the curve in it, but a table is flat beyond its ends.
        rise = np.fmin.reduce(sides) if curve.knots is None else np.fmax.reduce(sides)
        parts.append(rise / step.sum() * size[:, None])
    return np.asarray(np.linalg.norm(parts, axis=0))


def resolutions(fed: Fed) -> Floats:
    """Of each input: its least step within a point, or else its last decimal place."""
    within = np.zeros(len(fed.rows) - 1, bool) if fed.owners is None else np.diff(fed.owners) == 0
    found = []
    for readings in fed.rows.x.T:
        steps = np.abs(np.diff(readings))[within]
        steps = steps[steps > 0]
        # A few steps may all be spikes.
        found.append(steps.min() if len(steps) > len(fed.points) else _last_place(readings))
    return np.array(found)


def _last_place(readings: Floats) -> float:
    places = (at for at in range(_DECIMALS) if (readings.round(at) == readings).all())
    return 10.0 ** -next(places, np.inf)
