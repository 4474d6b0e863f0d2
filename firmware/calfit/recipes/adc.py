"""A voltage, or any other reference, from an ADC's counts."""

from calfit import CalibrationError, formula
from calfit.fit import Fit
from calfit.kernel import FLAG, ZERO
from calfit.recipes import expect
from calfit.refusals import DEPENDENT, RECIPE, TOO_FEW_SAMPLES

if False:
    from typing import Any

    from calfit.basis import Record
    from calfit.kernel.program import Program

_CLIPPED = RECIPE
_TOO_WIDE = RECIPE + 1
_TOO_NARROW = RECIPE + 2
_USUAL_RAIL = 4095


class Adc(Fit):
    """A polynomial. `add` rejects a reading at either rail, where the ADC has clipped."""

    recipe = "adc"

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
        super().__init__(inputs, outputs, terms=self._terms(degree, bits), **options)
        expect(self, (1,), 1, "one column of counts and one reference")
        self.memory.write(self._full_scale, (1 << bits) - 1)

    def explain(self, status: int) -> str:
        if status == _TOO_WIDE:
            return (
                f"some readings are above the full scale of {self.memory.count(self._full_scale)}:"
                " give their width in bits, which is 16 for read_u16()"
            )
        if status == _TOO_NARROW:
            return f"the readings stop at {_USUAL_RAIL}, where 12 bits clip: give bits=12"
        if status == TOO_FEW_SAMPLES and self.rejection == _CLIPPED:
            return super().explain(status) + ", the last for lying at a rail of the ADC"
        return super().explain(status)

    def _terms(self, degree: int, bits: int) -> str:
        return formula.polynomial(1, degree)

    def _reserve(self) -> None:
        self._full_scale = self.memory.take(1)[0]

    def _accumulate(self, do: "Program", x: range, y: range) -> None:
        for operation, rail in (("max", ZERO), ("subtract", self._full_scale)):
            do(operation, FLAG, x, rail)
            with do.unless(FLAG):
                do("halt", _CLIPPED)
        super()._accumulate(do, x, y)

    def _check(self, do: "Program", frozen: "Record") -> None:
        do.require(self._full_scale, frozen.high[0], _TOO_WIDE)
        do("subtract", do.flag, frozen.high[0], do.memory.constant(_USUAL_RAIL))
        with do.unless(do.flag):
            do("halt", _TOO_NARROW)
        super()._check(do, frozen)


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

    def explain(self, status: int) -> str:
        term = formula.labels(self.basis)[status & 63] if status & -64 == DEPENDENT else ""
        if term.startswith("step"):
            return f"the samples do not decide {term}: add references just below and above it"
        return super().explain(status)

    def _terms(self, degree: int, bits: int) -> str:
        steps = (f"+step(x1,{eighths << bits - 3})" for eighths in (1, 3, 5, 7))
        return formula.polynomial(1, degree) + "".join(steps)
