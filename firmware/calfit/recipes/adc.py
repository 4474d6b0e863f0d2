"""A voltage, or any other reference, from an ADC's counts."""

from calfit.errors import CalibrationError
from calfit.kernel import ZERO
from calfit.points import PointFit
from calfit.programs.steps import Steps
from calfit.recipes import expect, powers
from calfit.refusals import DEPENDENT, RECIPE, Refusal

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.programs.layout import Record
    from calfit.programs.script import Script
    from calfit.programs.state import State

_CLIPPED = RECIPE
_TOO_WIDE = RECIPE + 1
_TOO_NARROW = RECIPE + 2
_USUAL_RAIL = 4095


class _Rails(Steps):
    def take(
        self, do: "Script", state: "State", x: range, y: range, accept: "Callable[[], None]"
    ) -> None:
        do("load", x)
        do("load", y, 1)
        clearance = do.cell()
        for operation, rail in (("max", ZERO), ("subtract", state.full_scale)):
            do(operation, clearance, x, rail)
            with do.unless(clearance):
                do("halt", _CLIPPED)
        accept()

    def check(self, do: "Script", state: "State", frozen: "Record") -> None:
        do.require(state.full_scale, frozen.high[0], _TOO_WIDE)
        do("subtract", do.flag, frozen.high[0], do.memory.constant(_USUAL_RAIL))
        with do.unless(do.flag):
            do("halt", _TOO_NARROW)


class Adc(PointFit):
    """A polynomial. `add` rejects a reading at either rail, where the ADC has clipped."""

    recipe = "adc"
    steps = _Rails()

    def __init__(
        self,
        inputs: "Any" = "counts",
        outputs: "Any" = "voltage",
        degree: int = 3,
        *,
        bits: int = 12,
        **options: "Any",
    ) -> None:
        if bits not in range(8, 33):
            raise CalibrationError("an ADC's readings have 8 to 32 bits")
        self.settings = {"full_scale": (1 << bits) - 1}
        super().__init__(inputs, outputs, terms=self._terms(degree, bits), **options)
        expect(self.fields, (1,), "one column of counts and one reference")

    def explain(self, refusal: Refusal) -> str:
        if refusal.status == _TOO_WIDE:
            full_scale = self.memory.count(self.state.full_scale)
            return (
                f"some readings are above the full scale of {full_scale}:"
                " give their width in bits, which is 16 for read_u16()"
            )
        if refusal.status == _TOO_NARROW:
            return f"the readings stop at {_USUAL_RAIL}, where 12 bits clip: give bits=12"
        return super().explain(refusal)

    def explain_rejection(self, status: int) -> str:
        if status == _CLIPPED:
            return "lying at a rail of the ADC"
        return super().explain_rejection(status)

    def _terms(self, degree: int, bits: int) -> str:
        return powers(degree)


class Rp2040Adc(Adc):
    """A line plus a step at each of the four codes where this chip's ADC is too wide."""

    recipe = "rp2040-adc"

    def __init__(
        self,
        inputs: "Any" = "counts",
        outputs: "Any" = "voltage",
        degree: int = 1,
        **options: "Any",
    ) -> None:
        super().__init__(inputs, outputs, degree, **options)

    def explain(self, refusal: Refusal) -> str:
        term = self.basis.labels()[refusal.status & 63] if refusal.status & -64 == DEPENDENT else ""
        if term.startswith("step"):
            return f"the samples do not decide {term}: add references just below and above it"
        return super().explain(refusal)

    def _terms(self, degree: int, bits: int) -> str:
        steps = (f"+step(x1,{eighths << bits - 3})" for eighths in (1, 3, 5, 7))
        return powers(degree) + "".join(steps)
