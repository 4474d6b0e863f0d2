"""Two defences against spikes, such as the wild readings that an HX711 gives now and then."""

from array import array

from calfit.errors import CalibrationError
from calfit.kernel import FLAG, NOT_FINITE, ONE, ZERO
from calfit.kernel.program import Memory, Program
from calfit.programs.functions import ROUNDER, power_of_two

if False:
    from typing import Any

_CHUNK = 32  # readings that are judged together
_PADDING = 100  # free places hold 2**100, beyond any reading
_WINDOW = 6  # readings that a gate looks back over
_SUPPORT = 3  # how many of them a reading must agree with


def load_readings(do: Program, cells: range, port: int = 0) -> None:
    """Load values, and reject any from 2**64 up, so that no later step can overflow."""
    do("load", cells, port)
    do("multiply", FLAG, cells, power_of_two(do.memory, 993 - 64))


class RobustMean:
    """Builds the programs behind `Burst`. All that it must remember is taken here.

    Readings are kept sorted, a chunk at a time, and a full chunk gives the mean of those near
    its median. Those means are judged in the same way, which outvotes a longer disturbance too.
    """

    def __init__(self, memory: Memory, chunks: range, burst: range, dropped: int) -> None:
        self._chunks, self._burst = chunks, burst
        self._counts = self._burst[:2]
        self._total, self._weight, self._fence, self.readings = self._burst[2:]
        self.dropped = dropped
        self._padding = power_of_two(memory, _PADDING)
        self._work, self._mask, self._positions = (memory.take(_CHUNK) for _ in range(3))
        self._cells = memory.take(8)
        memory.write(self._positions, list(range(1, _CHUNK + 1)))

    def start(self, memory: Memory) -> None:
        once = Program(memory)
        self._clear(once)
        once.bind()(None, None)

    def add(self, do: Program, reading: int) -> None:
        do("add", self.readings, self.readings, ONE)
        self._insert(do, 0, reading)
        with do.unless(FLAG):
            mean, _, fence = self._reduce(do, 0)
            do("copy", self._fence, fence)
            self._insert(do, 1, mean)
            with do.unless(FLAG):
                self._include(do, 1)

    def finish(self, do: Program, result: int) -> None:
        """There must be a reading. Afterwards the next burst can begin."""
        for level in (1, 0):
            do("step", FLAG, ZERO, self._counts[level])
            with do.unless(FLAG):
                self._include(do, level)
        do("divide", result, self._total, self._weight)
        self._clear(do)

    def _clear(self, do: Program) -> None:
        do("copy", self._chunks, self._padding)
        do("copy", self._burst, ZERO)

    def _insert(self, do: Program, level: int, value: int) -> None:
        """Keeps the chunk sorted, and leaves the number of its free places in FLAG."""
        values, count, merged = self._chunk(level), self._counts[level], self._work
        do("copy", merged[0], value)
        do("max", merged[1:], values, value)
        do("min", values, values, merged)
        do("add", count, count, ONE)
        do("subtract", FLAG, self._number(_CHUNK), count)

    def _include(self, do: Program, level: int) -> None:
        """Add a chunk to the burst's total, weighted by the readings that it stands for."""
        mean, kept, _ = self._reduce(do, level)
        if level:
            do("multiply", kept, kept, self._number(_CHUNK))
        else:
            # Spikes could outvote a short last chunk, so it must agree with what went before.
            do("step", FLAG, ZERO, self._weight)
            with do.unless(FLAG):
                do("divide", FLAG, self._total, self._weight)
                do("subtract", FLAG, FLAG, mean)
                do("multiply", FLAG, FLAG, FLAG)
                do("step", FLAG, self._fence, FLAG)
                with do.unless(FLAG):
                    do("add", self.dropped, self.dropped, kept)
                    do("copy", kept, ZERO)
        do("add_product", self._total, mean, kept)
        do("add", self._weight, self._weight, kept)

    def _chunk(self, level: int) -> range:
        return self._chunks[level * _CHUNK :][:_CHUNK]

    def _number(self, value: int) -> int:
        return self._positions[value - 1]

    def _reduce(self, do: Program, level: int) -> tuple[int, int, int]:
        """Empty a chunk. Returns the cells of the mean of its good values, of their number, and of
        the square of how far from the median they may lie.
        """
        memory = do.memory
        values, count = self._chunk(level), self._counts[level]
        work, mask, positions, cells = self._work, self._mask, self._positions, self._cells
        quartiles, (median, fence, mean, kept) = cells[:4], cells[4:8]

        fractions = memory.take(4)
        memory.write(fractions, (0.25, 0.5, 0.5, 0.75))
        do("subtract", FLAG, count, ONE)
        do("multiply", quartiles, fractions, FLAG)
        do("add", quartiles[2:], quartiles[2:], fractions[3])  # these two ranks round up
        for cell in quartiles:  # from a rank to its value: the least that is not below it
            do("step", mask, cell, positions)
            do("copy", work, values)
            do("add_product", work, mask, self._padding)
            do("copy", cell, self._padding)
            do("min", cell, cell, work)
        do("add", median, quartiles[1], quartiles[2])
        do("multiply", median, median, fractions[1])

        # The nearer quartile measures the noise. If coarse steps put that on the median, the
        # other does, given enough readings; and whole counts have a step of 1 at least.
        below, above = quartiles[0], quartiles[3]
        do("subtract", below, median, below)
        do("subtract", above, above, median)
        do("min", fence, below, above)
        with do.unless(fence):
            do("add", fence, below, above)
            do("step", FLAG, count, self._number(_CHUNK // 2))
            do("multiply", fence, fence, FLAG)
        rounder = memory.constant(ROUNDER)
        do("add", work, values, rounder)
        do("subtract", work, work, rounder)
        do("subtract", work, work, values)
        do("copy", FLAG, ZERO)
        do("add_product", FLAG, work, work)
        with do.unless(FLAG):
            do("max", fence, fence, ONE)
        # That is about 0.67 sigma, but far less certain from a few readings.
        do("divide", FLAG, memory.constant(400), count)
        do("divide", FLAG, FLAG, count)
        do("add", FLAG, FLAG, self._number(8))
        do("multiply", fence, fence, FLAG)

        do("multiply", fence, fence, fence)
        do("subtract", work, values, median)
        do("multiply", mask, work, work)
        do("step", mask, fence, mask)
        do("copy", range(mean, kept + 1), ZERO)
        do("add_product", mean, mask, work)
        do("add", kept, kept, mask)
        do("divide", mean, mean, kept)
        do("add", mean, mean, median)
        do("subtract", FLAG, count, kept)
        do("add_product", self.dropped, FLAG, self._number(_CHUNK) if level else ONE)
        do("copy", values, self._padding)
        do("copy", count, ZERO)
        return mean, kept, fence


class Burst:
    """Reduces any number of readings at one reference to one value, with no heap."""

    def __init__(self) -> None:
        self._memory = memory = Memory()
        self._mean = mean = RobustMean(memory, memory.take(64), memory.take(6), memory.take(1)[0])
        mean.start(memory)
        reading = memory.take(1)
        do = Program(memory)
        load_readings(do, reading)
        mean.add(do, reading[0])
        self._add = do.bind()
        do = Program(memory)
        with do.unless(mean.readings):
            do("halt", NOT_FINITE)
        do("store", ZERO)  # so that an unusable array is found before the readings are gone
        mean.finish(do, reading[0])
        do("store", reading)
        self._reduce = do.bind()

    @property
    def dropped(self) -> int:
        """Readings left out as spikes, in all bursts so far."""
        return self._memory.count(self._mean.dropped)

    def add(self, reading: "Any") -> bool:
        """False if the reading is not a finite number."""
        return bool(self._add(reading, None))

    def reduce_into(self, out: "Any") -> bool:
        """End the burst, and write its value to an array of one item. False if it was empty."""
        return bool(self._reduce(out, None))

    def reduce(self) -> "array[float]":
        """End the burst. Its value comes in an `array('d')`, which `Fit.add` takes exactly."""
        out = array("d", bytes(8))
        if not self.reduce_into(out):
            raise CalibrationError("the burst holds no readings")
        return out


class Gate:
    """Passes a reading that lies within `limit` of three of the six before it, with no heap.

    Dropped readings are among those six, so a real step passes from its fourth reading. After
    six drops in a row the signal is taken to be moving, and passes until it settles.
    """

    def __init__(self, limit: float) -> None:
        if not 0 < limit < 1e19:
            raise CalibrationError("a gate's limit must be a number above 0")
        self._memory = memory = Memory()
        window, near = memory.take(_WINDOW + 1), memory.take(_WINDOW)
        self._dropped, unsupported, lonely = memory.take(3)
        do = Program(memory)
        do("copy", window, power_of_two(memory, _PADDING))
        do.bind()(None, None)

        do = Program(memory)
        load_readings(do, window[-1:])
        do("subtract", near, window, window[-1])
        do("copy", window[:-1], window[1:])
        do("multiply", near, near, near)
        do("multiply", FLAG, memory.constant(limit), memory.constant(limit))
        do("step", near, FLAG, near)
        do("copy", FLAG, ZERO)
        do("add", FLAG, FLAG, near)
        do("step", lonely, memory.constant(_SUPPORT - 1), FLAG)
        do("add", unsupported, unsupported, ONE)
        do("multiply", unsupported, unsupported, lonely)
        do("step", FLAG, memory.constant(_WINDOW), unsupported)
        do("multiply", lonely, lonely, FLAG)
        do("add", self._dropped, self._dropped, lonely)
        do.require(ZERO, lonely, NOT_FINITE)
        self._passes = do.bind()

    @property
    def dropped(self) -> int:
        return self._memory.count(self._dropped)

    def passes(self, reading: "Any") -> bool:
        return bool(self._passes(reading, None))
