"""Two defences against spikes, such as the wild readings that an HX711 gives now and then."""

from calfit.errors import CalibrationError
from calfit.kernel import NOT_FINITE, ONE, ZERO, array, zeros
from calfit.kernel.program import Memory
from calfit.programs.layout import BEYOND, CHUNK
from calfit.programs.script import Script

if False:
    from typing import Any

_WINDOW = 6  # readings that a gate looks back over
_SUPPORT = 3  # how many of them a reading must agree with


class Burst:
    """Reduces any number of readings at one reference to one value, with no heap."""

    def __init__(self) -> None:
        from calfit.programs.pooling import Pool
        from calfit.programs.state import BurstCells

        self._memory = memory = Memory()
        do, cells, reading = Script(memory), BurstCells(memory), memory.take(1)
        pool, self._dropped = Pool(do, 1, 1), cells.dropped
        do("load", reading)
        do.limit_size(reading)
        with do.at_least(cells.fresh, do.number(CHUNK)):
            pool.fence(do, cells, ZERO, cells.readings)
            pool.absorb(do, cells, ZERO)
        pool.add(do, cells, reading)
        self._add = do.bind()

        do = Script(memory)
        with do.unless(cells.readings):
            do("halt", NOT_FINITE)
        do("store", ZERO)  # so that an unusable array is found before the readings are gone
        pool.fence(do, cells, ZERO, cells.readings)
        pool.absorb(do, cells, ZERO)
        pool.finish(do, cells, cells.latest, ZERO)
        do("store", cells.latest[1])
        self._reduce = do.bind()

    @property
    def dropped(self) -> int:
        """Readings left out as spikes, in all bursts that were reduced."""
        return self._memory.count(self._dropped)

    def add(self, reading: "Any") -> bool:
        """False if the reading is not a finite number."""
        return bool(self._add(reading, None))

    def reduce_into(self, out: "Any") -> bool:
        """End the burst, and write its value to an array of one item. False if it was empty."""
        return bool(self._reduce(out, None))

    def reduce(self) -> "array[float]":
        """End the burst. Its value comes in an `array('d')`, which `Fit.add` takes exactly."""
        out = zeros(1)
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
        window, near, reading = memory.take(_WINDOW), memory.take(_WINDOW), memory.take(1)
        self._dropped, lonely_run, supporters, reach = memory.take(4)
        memory.write(window, [BEYOND] * _WINDOW)

        do, width = Script(memory), memory.constant(limit)
        do("load", reading)
        do.limit_size(reading)
        do.squared_gaps(near, window, reading[0])
        do.push(window, reading)
        do("multiply", reach, width, width)
        do("step", near, reach, near)
        do.total(supporters, near)
        with do.at_least(supporters, do.number(_SUPPORT)):
            do("copy", lonely_run, ZERO)
            do("halt", 0)
        do("add", lonely_run, lonely_run, ONE)
        with do.at_least(do.number(_WINDOW), lonely_run):
            do("add", self._dropped, self._dropped, ONE)
            do("halt", NOT_FINITE)
        self._passes = do.bind()

    @property
    def dropped(self) -> int:
        return self._memory.count(self._dropped)

    def passes(self, reading: "Any") -> bool:
        return bool(self._passes(reading, None))
