"""A sensor's gain, zero and noise, and the limits that a production line holds them to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calfit.derived.weighing import cells_of
from calfit_host.analysis.calibration import Calibration
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.feeding import Fed
from calfit_host.analysis.visits import pooled_deviation, short_runs
from calfit_host.arrays import Floats

Range = tuple[float | None, ...]  # the low and the high limit, either of which may be open

_CAUSES = {
    "gain": "check the sensor's type, its wiring and the amplifier's gain",
    "zero": "check for a preload, or for a sensor that was overloaded",
    "noise": "check the connections and the supply, and that nothing shakes",
}


class Response(NamedTuple):
    """Of one input, in its own units. The noise is NaN unless readings were pooled."""

    input: str
    gain: float  # for each unit of the reference
    zero: float  # at a reference of zero
    noise: float


@np.errstate(all="ignore")
def responses(calibration: Calibration) -> list[Response]:
    """Of the inputs that feel the reference: a load cell's cells, or else one for each output.
    They come from a straight line through the points, so that any two models compare.
    """
    model, points = calibration.model, calibration.points
    outputs, cells = len(points.outputs), Cells(model)
    sensing = cells_of(model.fields) if model.basis.recipe == "load-cell" else outputs
    centred = np.ptp(points.y, axis=0).any()  # a lone reference needs a line through zero
    if not 0 < sensing <= len(points.inputs) or (model.basis.intercept and not centred):
        return []
    x, y = (values - centred * values.mean(axis=0) for values in (points.x, points.y))
    sizes = np.maximum(np.abs(x).max(axis=0), 1e-300)
    slopes = (np.linalg.lstsq(x / sizes, y, rcond=None)[0].T / sizes)[:, :sensing]
    gains = 1 / (slopes[0] if outputs == 1 else np.diag(slopes))
    nearest = np.abs(points.y).sum(axis=1).argmin()
    zeros = points.x[nearest, :sensing] - np.linalg.pinv(slopes) @ points.y[nearest]
    noises = _noises(calibration.fed, cells.scatter) if cells.repeats else np.full(sensing, np.nan)
    rows = zip(points.inputs, gains.tolist(), zeros.tolist(), noises.tolist(), strict=False)
    return [Response(*row) for row in rows]


def _noises(fed: Fed, scatter: Floats) -> Floats:
    """The scatter of a point that was put together from several visits holds their hysteresis
    and drift too. Then the noise is that within each visit, unless those are of one reading.
    """
    if not (runs := short_runs(fed)):
        return scatter
    within = np.array([pooled_deviation(column, runs.of_readings) for column in runs.readings.T])
    return np.where(np.isnan(within), scatter, within)


@dataclass(frozen=True)
class Limits:
    ranges: dict[str, Range]  # by the name of a field of `Response`

    def in_words(self, figure: str) -> str:
        low, high = self.ranges[figure]
        if low is not None and high is not None:
            return f"{low:.10g} to {high:.10g}"
        return f"at most {high:.10g}" if low is None else f"at least {low:.10g}"

    def failure(self, found: list[Response]) -> str:
        """Every limit that is broken, and the likely cause of the first. Empty on a pass."""
        if self.ranges and not found:
            return "the limits need an input for each output, and two references"
        broken = list(self._broken(found))
        return f"{'; '.join(text for text, _ in broken)}: {broken[0][1]}" if broken else ""

    def _broken(self, found: list[Response]) -> Iterator[tuple[str, str]]:
        for figure, (low, high) in self.ranges.items():
            for response in found:
                value, named = getattr(response, figure), f"the {figure} of {response.input}"
                if np.isnan(value):
                    yield f"{named} is unknown", "hold each reference for five readings or more"
                elif (low is not None and value < low) or (high is not None and value > high):
                    backwards = figure == "gain" and value * (low or high or 0) < 0
                    yield (
                        f"{named} is {value:.7g}, and must be {self.in_words(figure)}",
                        "it reads backwards, so " * backwards + _CAUSES[figure],
                    )
