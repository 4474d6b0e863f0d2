"""A voltage, or any other reference, from an ADC's counts."""

from calfit import CalibrationError, formula
from calfit.fit import Fit
from calfit.kernel import FLAG, ZERO
from calfit.recipes import expect
from calfit.refusals import RECIPE

if False:
    from typing import Any

    from calfit.basis import Record
    from calfit.kernel.program import Program

_CLIPPED = RECIPE
_TOO_WIDE = RECIPE + 1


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

    def _terms(self, degree: int, bits: int) -> str:
        steps = (f"+step(x1,{eighths << bits - 3})" for eighths in (1, 3, 5, 7))
        return formula.polynomial(1, degree) + "".join(steps)
