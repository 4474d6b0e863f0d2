"""Weight from a bridge's counts, and if wanted from its temperature too."""

from calfit.errors import CalibrationError
from calfit.fit import Fit
from calfit.kernel import FLAG, ZERO, array
from calfit.programs.steps import Steps
from calfit.recipes import expect, powers
from calfit.refusals import RECIPE, Refusal
from calfit.robust import RobustMean, load_readings

if False:
    from typing import Any

    from calfit.kernel.program import Program
    from calfit.model import Model

BAND = 3  # degrees
_ONE_TEMPERATURE = RECIPE
_LONG_RUN = 5  # readings


class _Pooling(Steps):
    def take(self, do: "Program", state: "Any", x: range, y: range, accept: "Any") -> None:
        mean = state.mean = RobustMean(do.memory, state.chunks, state.burst, state.spikes)
        reading, weight = do.memory.take(len(x)), do.memory.take(1)
        temperature = reading[1] if len(x) > 1 else ZERO
        load_readings(do, reading)
        load_readings(do, weight, 1)

        same_weight, same = do.memory.take(2)
        do("step", FLAG, weight, state.reference)
        do("step", same_weight, state.reference, weight)
        do("min", same_weight, same_weight, FLAG)
        # Within the band of the point's mean temperature? Both sides are times its readings.
        do("copy", FLAG, state.temperatures)
        do("subtract_product", FLAG, temperature, mean.readings)
        do("multiply", FLAG, FLAG, FLAG)
        do("multiply", same, state.band, mean.readings)
        do("multiply", same, same, same)
        do("step", same, same, FLAG)
        do("min", same, same, same_weight)
        with do.unless(same):
            self._close_point(do, state, x, y, accept)
            do("multiply", state.before, state.before, same_weight)
            do("copy", state.reference, weight)
            do("copy", state.temperatures, ZERO)
        do("add", state.temperatures, state.temperatures, temperature)
        mean.add(do, reading[0])

    def _close_point(self, do: "Program", state: "Any", x: range, y: range, accept: "Any") -> None:
        """One or two readings after a long run at the same weight are a stray of the thermometer.
        They could not outvote a spike, so they are dropped.
        """
        mean = state.mean
        readings, stray = do.memory.take(2)
        do("step", FLAG, ZERO, mean.readings)
        with do.unless(FLAG):
            do("copy", readings, mean.readings)
            do("divide", x[1:], state.temperatures, readings)
            mean.finish(do, x[0])
            do("step", FLAG, state.before, do.memory.constant(_LONG_RUN))
            do("step", stray, do.memory.constant(2), readings)
            do("min", stray, stray, FLAG)
            do("add_product", mean.dropped, stray, readings)
            with do.unless(stray):
                do("max", state.before, state.before, readings)
                do("copy", y, state.reference)
                accept()

    def check(self, do: "Program", state: "Any", frozen: "Any") -> None:
        if len(state.basis.inputs) > 1 and not frozen.spreads:
            do("subtract", do.flag, frozen.high[1], frozen.low[1])
            do.require(do.flag, state.band, _ONE_TEMPERATURE)

    def freeze(
        self,
        do: "Program",
        state: "Any",
        x: range,
        y: range,
        sums: "Any",
        frozen: "Any",
        filled: range,
    ) -> None:
        """A solve sees the point still being taken, yet later readings can still join it."""
        backup = do.memory.take(len(state.cells))
        do("copy", backup, state.cells)
        self._close_point(do, state, x, y, lambda: sums.add(do))
        sums.copy(do, frozen, filled)
        do("copy", state.cells.stop, state.mean.dropped)  # a scratch cell
        do("copy", state.cells, backup)


class LoadCell(Fit):
    """Readings in a row at one weight, and within `band` of one temperature, make one point.

    A second input is the temperature, which compensates both zero and span.
    """

    recipe = "load-cell"
    steps = _Pooling()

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
        terms = powers(degree)
        if (
            not isinstance(inputs, str)
            and (inputs if isinstance(inputs, int) else len(inputs)) == 2
        ):
            terms += "+x2+x1*x2"
        super().__init__(inputs, outputs, terms=terms, **options)
        expect(self.basis, (1, 2), 1, "counts, or counts and temperature, and gives one weight")
        self.memory.write(self.state.band, band)
        self.memory.write(self.state.chunks, array("d", (2.0**100,) * 64))

    @property
    def samples(self) -> int:
        """Points, the one still being taken included."""
        values = self.snapshot()
        return values[values.record.samples].rounded()

    def progress(self) -> tuple[int, int]:
        """The finished points, and the readings in the one still being taken."""
        return int(self.memory.cells[self._count]), int(self.memory.cells[self.state.burst[-1]])

    @property
    def dropped(self) -> int:
        """Readings left out as spikes, the point still being taken included."""
        self.snapshot()
        return self.memory.count(self.state.cells.stop)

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
