"""Weight from a bridge's counts, and if wanted from its temperature too."""

from calfit import CalibrationError, formula
from calfit.fit import Fit
from calfit.kernel import FLAG, ZERO
from calfit.recipes import expect
from calfit.robust import RobustMean, load_readings

if False:
    from typing import Any

    from calfit.basis import Record
    from calfit.kernel.program import Program
    from calfit.model import Model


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
        band: float = 1,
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
        return self.memory.count(self._count) + bool(self.memory.count(self._mean.readings))

    @property
    def dropped(self) -> int:
        """Readings left out as spikes, the point still being taken included."""
        self._freeze(None, None)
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

    def _references_needed(self) -> int:
        return max(term.count(0) for term in self.basis.terms) + self.basis.intercept

    def _reserve(self) -> None:
        self._band, self._reference, self._temperature, self._temperatures = self.memory.take(4)
        self._mean = RobustMean(self.memory)

    def _take(self, do: "Program", x: range, y: range) -> None:
        reading, weight = do.memory.take(len(x)), do.memory.take(1)
        temperature = reading[1] if len(x) > 1 else ZERO
        load_readings(do, reading)
        load_readings(do, weight, 1)

        same = do.memory.take(1)[0]
        do("subtract", FLAG, temperature, self._temperature)
        do("multiply", FLAG, FLAG, FLAG)
        do("multiply", same, self._band, self._band)
        do("step", same, same, FLAG)
        for a, b in ((weight[0], self._reference), (self._reference, weight[0])):
            do("step", FLAG, a, b)
            do("min", same, same, FLAG)
        with do.unless(same):
            self._close_point(do)
        with do.unless(self._mean.readings):
            do("copy", self._reference, weight)
            do("copy", self._temperature, temperature)
            do("copy", self._temperatures, ZERO)
        do("add", self._temperatures, self._temperatures, temperature)
        self._mean.add(do, reading[0])

    def _close_point(self, do: "Program") -> None:
        x, y = self._sample[:-1], self._sample[-1:]
        do("step", FLAG, ZERO, self._mean.readings)
        with do.unless(FLAG):
            do("divide", x[1:], self._temperatures, self._mean.readings)
            self._mean.finish(do, x[0])
            do("copy", y, self._reference)
            self._accumulate(do, x, y)

    def _copy_sums(self, do: "Program", frozen: "Record") -> None:
        """A solve sees the point still being taken, yet later readings can still join it."""
        backup = do.memory.take(len(self._state))
        do("copy", backup, self._state)
        self._close_point(do)
        super()._copy_sums(do, frozen)
        self._dropped = do.memory.take(1)[0]
        do("copy", self._dropped, self._mean.dropped)
        do("copy", self._state, backup)
