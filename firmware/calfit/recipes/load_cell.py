"""Weight from the counts of one bridge or several, and if wanted from their temperature too."""

from calfit.errors import CalibrationError
from calfit.points import PointFit
from calfit.programs.steps import Steps
from calfit.recipes import count, expect, powers
from calfit.refusals import RECIPE, Refusal

if False:
    from typing import Any

    from calfit.derived.gauge import Curve
    from calfit.model import Model
    from calfit.programs.layout import Record
    from calfit.programs.script import Script
    from calfit.programs.state import State

BAND = 3  # degrees
_ONE_TEMPERATURE = RECIPE


class _Climates(Steps):
    def check(self, do: "Script", state: "State", frozen: "Record") -> None:
        if len(frozen.scatter) > 1 and not frozen.spreads:  # a cell's band is 0, so it passes
            do("subtract", do.flag, frozen.high[-2], frozen.low[-2])
            do.require(do.flag, state.band[-1], _ONE_TEMPERATURE)


class LoadCell(PointFit):
    """The inputs are the counts of up to eight `cells` under one platform, and then perhaps their
    temperature. That compensates zero and span, or the `zero_only`. Readings within `band` of one
    temperature make one point.

    Unless `cells` says otherwise, the second of two inputs is a temperature, and so is the last
    with `zero_only`.
    """

    recipe = "load-cell"
    steps = _Climates()

    def __init__(
        self,
        inputs: "Any" = "counts",
        outputs: "Any" = "weight",
        degree: int = 1,
        *,
        cells: int | None = None,
        zero_only: bool = False,
        band: float = BAND,
        **options: "Any",
    ) -> None:
        if degree not in (1, 2, 3, 4):
            raise CalibrationError("the load-cell recipe takes a degree from 1 to 4")
        if not 0 < band < 1e18:
            raise CalibrationError("the band must be a number of degrees above 0")
        size, terms = count(inputs), powers(degree)
        if size != 1 or cells is not None or zero_only:  # a lone cell needs none of that code
            from calfit.derived.weighing import arrange

            terms, self.features, bands = arrange(size, terms, cells, zero_only, band)
            if options.get("pool", True):
                self.settings = {"band": bands}
        super().__init__(inputs, outputs, terms=terms, **options)
        expect(self.fields, (size,), "counts and gives one weight")

    def check(self, curve: "Curve", *others: "Any") -> None:
        from calfit.derived.verdict import failed

        for name, low, high in zip(curve.inputs, curve.low, curve.high):
            if 0 <= low < 1 << 22 and 15 << 20 < high < 1 << 24:  # no cell spans so much
                raise failed("wrapped", curve, (), name)
        super().check(curve, *others)
        if len(curve.inputs) > 1:
            from calfit.derived.weighing import check_last_input

            check_last_input(curve)

    @staticmethod
    def parameters(model: "Model", temperature: float | None = None) -> "dict[str, Any]":
        """For a straight line, at this temperature or else in the middle of those calibrated."""
        from calfit.derived.weighing import parameters

        return parameters(model, temperature)

    def explain(self, refusal: Refusal) -> str:
        if refusal.status == _ONE_TEMPERATURE:
            return (
                f"'{self.basis.inputs[-1]}' varied by less than the band of one point: repeat the"
                " weights at another temperature, or leave it out"
            )
        return super().explain(refusal)
