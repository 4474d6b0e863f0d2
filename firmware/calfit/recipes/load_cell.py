"""Weight from a bridge's counts, and if wanted from its temperature too."""

from calfit import CalibrationError, formula
from calfit.fit import Fit
from calfit.kernel import FLAG, ZERO
from calfit.recipes import expect
from calfit.refusals import RECIPE
from calfit.robust import RobustMean, load_readings

if False:
    from typing import Any

    from calfit.basis import Record
    from calfit.kernel.program import Program
    from calfit.model import Model

BAND = 3  # degrees
_ONE_TEMPERATURE = RECIPE
_LONG_RUN = 5  # readings


class LoadCell(Fit):
    """Readings in a row at one weight, and within `band` of one temperature, make one point.

    A second input is the temperature, which compensates both zero and span.
    """

    recipe = "load-cell"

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
        if options.get("weighted"):
            raise CalibrationError("the load-cell recipe weighs every point alike")
        terms = formula.polynomial(1, degree)
        if len(formula.names(inputs, "x", formula.MAX_TERMS)) == 2:
            terms += "+x2+x1*x2"
        super().__init__(inputs, outputs, terms=terms, **options)
        expect(self, (1, 2), 1, "counts, or counts and temperature, and gives one weight")
        self.memory.write(self._band, band)

    @property
    def samples(self) -> int:
        """Points, the one still being taken included."""
        self._refresh()
        return self.memory.count(self._points)

    def progress(self) -> tuple[int, int]:
        """The finished points, and the readings in the one still being taken."""
        return int(self.memory.cells[self._count]), int(self.memory.cells[self._mean.readings])

    @property
    def dropped(self) -> int:
        """Readings left out as spikes, the point still being taken included."""
        self._refresh()
        return self.memory.count(self._dropped)

    @staticmethod
    def parameters(model: "Model") -> "dict[str, Any]":
        """At a temperature of 0, for a straight line."""
        terms = [()] * model.basis.intercept + model.basis.terms
        if (0, 0) in terms:
            return {}
        by_term = dict(zip(terms, model.coefficients()[0]))
        slope = by_term[0,]
        return {"counts_per_unit": 1 / slope, "zero_counts": -by_term.get((), 0) / slope}

    def explain(self, status: int) -> str:
        if status == _ONE_TEMPERATURE:
            return (
                f"'{self.basis.inputs[1]}' varied by less than the band of one point: repeat the"
                " weights at another temperature, or leave it out"
            )
        return super().explain(status)

    def _references_needed(self) -> int:
        return max(term.count(0) for term in self.basis.terms) + self.basis.intercept

    def _reserve(self) -> None:
        self._band, self._reference, self._temperatures, self._before = self.memory.take(4)
        self._mean = RobustMean(self.memory)

    def _take(self, do: "Program", x: range, y: range) -> None:
        self._mean.prepare(do.memory)
        reading, weight = do.memory.take(len(x)), do.memory.take(1)
        temperature = reading[1] if len(x) > 1 else ZERO
        load_readings(do, reading)
        load_readings(do, weight, 1)

        same_weight, same = do.memory.take(2)
        do("step", FLAG, weight, self._reference)
        do("step", same_weight, self._reference, weight)
        do("min", same_weight, same_weight, FLAG)
        # Within the band of the point's mean temperature? Both sides are times its readings.
        do("copy", FLAG, self._temperatures)
        do("subtract_product", FLAG, temperature, self._mean.readings)
        do("multiply", FLAG, FLAG, FLAG)
        do("multiply", same, self._band, self._mean.readings)
        do("multiply", same, same, same)
        do("step", same, same, FLAG)
        do("min", same, same, same_weight)
        with do.unless(same):
            self._close_point(do)
            do("multiply", self._before, self._before, same_weight)
            do("copy", self._reference, weight)
            do("copy", self._temperatures, ZERO)
        do("add", self._temperatures, self._temperatures, temperature)
        self._mean.add(do, reading[0])

    def _close_point(self, do: "Program") -> None:
        """One or two readings after a long run at the same weight are a stray of the thermometer.
        They could not outvote a spike, so they are dropped.
        """
        x, y, mean = self._sample[:-1], self._sample[-1:], self._mean
        readings, stray = do.memory.take(2)
        do("step", FLAG, ZERO, mean.readings)
        with do.unless(FLAG):
            do("copy", readings, mean.readings)
            do("divide", x[1:], self._temperatures, readings)
            mean.finish(do, x[0])
            do("step", FLAG, self._before, do.memory.constant(_LONG_RUN))
            do("step", stray, do.memory.constant(2), readings)
            do("min", stray, stray, FLAG)
            do("add_product", mean.dropped, stray, readings)
            with do.unless(stray):
                do("max", self._before, self._before, readings)
                do("copy", y, self._reference)
                self._accumulate(do, x, y)

    def _check(self, do: "Program", frozen: "Record") -> None:
        super()._check(do, frozen)
        if len(self.basis.inputs) > 1 and not frozen.spreads:
            do("subtract", do.flag, frozen.high[1], frozen.low[1])
            do.require(do.flag, self._band, _ONE_TEMPERATURE)

    def _copy_sums(self, do: "Program", frozen: "Record") -> None:
        """A solve sees the point still being taken, yet later readings can still join it."""
        backup = do.memory.take(len(self._state))
        do("copy", backup, self._state)
        self._close_point(do)
        super()._copy_sums(do, frozen)
        self._points, self._dropped = frozen.samples, do.memory.take(1)[0]
        do("copy", self._dropped, self._mean.dropped)
        do("copy", self._state, backup)
