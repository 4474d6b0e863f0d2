"""Weight from a bridge's counts, and if wanted from its temperature too."""

from calfit.errors import CalibrationError
from calfit.points import PointFit
from calfit.programs.steps import Steps
from calfit.recipes import count, expect, powers
from calfit.refusals import RECIPE, Refusal

if False:
    from typing import Any

    from calfit.model import Model
    from calfit.programs.layout import Record
    from calfit.programs.script import Script
    from calfit.programs.state import State

BAND = 3  # degrees
_ONE_TEMPERATURE = RECIPE


class _Climates(Steps):
    def check(self, do: "Script", state: "State", frozen: "Record") -> None:
        if len(frozen.scatter) > 1 and not frozen.spreads:
            do("subtract", do.flag, frozen.high[1], frozen.low[1])
            do.require(do.flag, state.band[1], _ONE_TEMPERATURE)


class LoadCell(PointFit):
    """A second input is the temperature, which compensates both zero and span. Readings within
    `band` of one temperature make one point.
    """

    recipe = "load-cell"
    steps = _Climates()

    def __init__(
        self,
        inputs: "Any" = "counts",
        outputs: "Any" = "weight",
        degree: int = 1,
        *,
        band: float = BAND,
        **options: "Any",
    ) -> None:
        if degree not in (1, 2, 3, 4):
            raise CalibrationError("the load-cell recipe takes a degree from 1 to 4")
        if not 0 < band < 1e18:
            raise CalibrationError("the band must be a number of degrees above 0")
        compensated = count(inputs) == 2
        terms = powers(degree) + "+x2+x1*x2" * compensated
        if compensated and options.get("pool", True):
            self.settings = {"band": (1 << 63, band)}  # counts end no point
        super().__init__(inputs, outputs, terms=terms, **options)
        expect(self.fields, (1, 2), "counts, or counts and temperature, and gives one weight")

    @staticmethod
    def parameters(model: "Model") -> "dict[str, Any]":
        """At a temperature of 0, for a straight line."""
        terms = [()] * model.basis.intercept + model.basis.terms
        if (0, 0) in terms:
            return {}
        by_term = dict(zip(terms, model.coefficients()[0]))
        slope = by_term[0,]
        return {"counts_per_unit": 1 / slope, "zero_counts": -by_term.get((), 0) / slope}

    def explain(self, refusal: Refusal) -> str:
        if refusal.status == _ONE_TEMPERATURE:
            return (
                f"'{self.basis.inputs[1]}' varied by less than the band of one point: repeat the"
                " weights at another temperature, or leave it out"
            )
        return super().explain(refusal)
