"""Reduces the readings at one reference to their mean without spikes, scatter and drift.

Readings are judged a chunk at a time: those far from its median are spikes. A chunk that agrees
with the stretch before it joins that, and a stretch that holds three quarters of the readings
outvotes the rest, which deals with a longer disturbance too.

A row has a lane for each input, and then lanes that are only averaged, such as the reference.
"""

from calfit.kernel import ONE, ZERO
from calfit.programs.layout import BEYOND, CHUNK

if False:
    from typing import Any

    from calfit.programs.script import Script


class Pool:
    """Holds the scratch cells. Each method takes the `pool` cells that `layout.py` names."""

    def __init__(self, do: "Script", inputs: int, lanes: int) -> None:
        take, preset = do.memory.take, do.memory.preset
        self._inputs, self._lanes = inputs, lanes
        self._mask, self._work = take(CHUNK), take(CHUNK)
        # Each row is its own number and then a reading's inputs, so that a search finds a rank.
        self._grid, self._found = take(CHUNK * (1 + inputs)), take(2 * (1 + inputs))
        self._ranks, *self._sorted = (self._grid[at :: 1 + inputs] for at in range(1 + inputs))
        self._chunk = take(3 + 2 * lanes + 2 * inputs)
        self._below, self._above, self._gaps = take(inputs), take(inputs), take(inputs)
        self._rank, self._truth = take(2)
        self.count = take(1)[0]  # of the readings that `fence` looked at
        self.median = take(inputs)
        self.reach = take(inputs)  # the square of how far from the median a good reading lies
        for rank, cell in enumerate(self._ranks):
            preset(cell, float(rank))

    def add(self, do: "Script", pool: "Any", row: range) -> None:
        do.push(pool.window, row)
        do("add", pool.readings, pool.readings, ONE)
        do("add", pool.fresh, pool.fresh, ONE)

    def fence(self, do: "Script", pool: "Any", newest: int, oldest: int) -> None:
        """Find `median` and `reach` from the window's rows whose age is in [newest, oldest)."""
        inputs, mask, count = self._inputs, self._mask, self.count
        below, above, reach, gaps = self._below, self._above, self.reach, self._gaps
        do("min", count, oldest, do.number(CHUNK))
        do("subtract", count, count, newest)
        do("max", count, count, ZERO)
        for lane, column in enumerate(self._sorted):
            do("copy", column, pool.window[lane :: self._lanes])
        with do.below(count, do.number(CHUNK)):  # the others go to the end
            self._select(do, newest, oldest)
            do("step", mask, ZERO, mask)
            for column in self._sorted:
                do("add_product", column, mask, do.number(BEYOND))
        for column in self._sorted:
            do("sort", column)
        for share, target in ((0.25, below), (0.5, self.median), (0.75, above)):
            self._quantile(do, share, target)

        # The quartiles measure the noise, unless spikes have carried one of them off.
        do("subtract", below, self.median, below)
        do("subtract", above, above, self.median)
        do("add", gaps, below, above)
        do("min", below, below, above)
        do("multiply", below, below, do.number(4))
        do("min", reach, gaps, below)
        # Coarse steps can put one on the median. Given enough readings, trust the other then.
        with do.at_least(self.count, do.number(CHUNK // 2)):
            do("step", above, ZERO, reach)
            do("add_product", reach, above, gaps)
        # If they put both there, the next step up or down is no spike.
        do("step", above, ZERO, reach)
        do("multiply", above, above, self.median)
        do("multiply", above, above, do.number(1 / 256))
        do("multiply", above, above, above)
        self._whole(do, below, self._grid[1:][:inputs])
        do("add", below, below, below)
        do("max", reach, reach, below)
        # That is about 1.35 sigma, but far less certain from a few readings.
        do("divide", self._rank, do.number(200), self.count)
        do("divide", self._rank, self._rank, self.count)
        do("add", self._rank, self._rank, do.number(4))
        do("multiply", reach, reach, self._rank)
        do("multiply", reach, reach, reach)
        do("max", reach, reach, above)

    def absorb(self, do: "Script", pool: "Any", newest: int) -> None:
        """After `fence`: add the fresh readings that lie within it to a stretch."""
        inputs, lanes, kept, work = self._inputs, self._lanes, self._mask, self._work
        with do.unless(pool.major[0]):
            do("copy", pool.anchor, pool.window[-lanes:])
            do("copy", pool.anchor[:inputs], self.median)
        self._select(do, newest, pool.fresh)
        do("copy", pool.fresh, ZERO)
        for lane in range(inputs):
            do.squared_gaps(work, pool.window[lane::lanes], self.median[lane])
            do("step", work, self.reach[lane], work)
            do("min", kept, kept, work)

        count, times, time_squares, sums, trends, squares, steps = self._moments(self._chunk)
        time = self._sorted[0]
        do("copy", self._chunk, ZERO)
        do("subtract", self._rank, pool.readings, do.number(CHUNK - 1))
        do("add", time, self._ranks, self._rank)
        do("multiply", time, time, kept)
        do("add", count, count, kept)
        do("add", times, times, time)
        do("add_product", time_squares, time, time)
        for lane in range(lanes):
            do("subtract", work, pool.window[lane::lanes], pool.anchor[lane])
            do("multiply", work, work, kept)
            do("add", sums[lane], sums[lane], work)
            do("add_product", trends[lane], work, time)
            if lane < inputs:
                do("add_product", squares[lane], work, work)
                do("subtract", work[:-1], work, work[1:])
                do("multiply", work[:-1], work, kept)
                do("multiply", work[:-1], work, kept[1:])
                do("add_product", steps[lane], work[:-1], work)
        self._vote(do, pool)

    def lone(self, do: "Script", pool: "Any") -> None:
        """What `fence` and `absorb` would make of a single reading, but at once."""
        do("copy", pool.anchor, pool.window[-self._lanes :])
        do("copy", pool.major[0], ONE)

    def finish(self, do: "Script", pool: "Any", point: range, left: int) -> None:
        """Write the point as `layout.py` describes it, and empty the pool but for `left` new
        readings.
        """
        inputs, lanes, major = self._inputs, self._lanes, pool.major
        count, times, time_squares, sums, trends, squares, steps = self._moments(major)
        mean, drift = point[1:][:lanes], point[1 + lanes :][:lanes]
        variance, doubt, spare = point[-2 * inputs : -inputs], point[-inputs:], self._rank
        do("multiply", spare, pool.whole[0], do.number(0.75))
        with do.below(count, spare):  # no clear majority: slow noise, or a move that must show
            do("copy", major, pool.whole)
        do("copy", point[0], count)
        do("subtract", pool.readings, pool.readings, left)
        do("subtract", spare, pool.readings, count)
        do("max", spare, spare, ZERO)
        do("add", pool.dropped, pool.dropped, spare)

        do("max", count, count, ONE)
        do("divide", mean, sums, count)
        do("divide", spare, times, count)
        do("subtract_product", time_squares, times, spare)
        do("max", time_squares, time_squares, do.number(0.5))
        do("subtract_product", trends, mean, times)
        do("divide", spare, pool.readings, time_squares)
        do("multiply", drift, trends, spare)

        do("subtract_product", squares, sums, mean)
        do("max", squares, squares, ZERO)
        do("subtract", spare, count, ONE)
        do("max", spare, spare, ONE)
        do("divide", variance, squares, spare)
        if inputs > 1:  # one that ramps, as a temperature does, takes the others along
            do("divide", doubt, steps, spare)
            do("min", variance, variance, doubt)
        # Slow noise steps less than it scatters, and averages out less: by (1 + r) / (1 - r).
        do("add_product", steps, squares, do.number(1 / 4096))
        do("max", steps, steps, do.number(1 / BEYOND))
        do("divide", doubt, squares, steps)
        do("multiply", doubt, doubt, do.number(4))
        do("subtract", doubt, doubt, ONE)
        do("max", doubt, doubt, ONE)
        do("multiply", doubt, doubt, variance)
        do("divide", doubt, doubt, count)
        do("add", mean, mean, pool.anchor)

        do("copy", range(major.start, pool.whole.stop), ZERO)
        do("copy", pool.readings, left)
        do("copy", pool.fresh, left)

    def _moments(self, stretch: range) -> "tuple[int, int, int, range, range, range, range]":
        """Over its good readings, the sums of 1, t and t², where t is a reading's number. Then,
        where d is a value less the anchor, of d and t d for each lane, and for each input of d²
        and of the squared steps from one reading to the next.
        """
        inputs, lanes, rest = self._inputs, self._lanes, stretch[3:]
        by_lane = rest[:lanes], rest[lanes : 2 * lanes], rest[-2 * inputs : -inputs], rest[-inputs:]
        return (stretch[0], stretch[1], stretch[2]) + by_lane

    def _select(self, do: "Script", newest: int, oldest: int) -> None:
        do("subtract", self._rank, do.number(CHUNK - 1), newest)
        do("step", self._mask, self._rank, self._ranks)
        do("subtract", self._rank, do.number(CHUNK), oldest)
        do("step", self._work, self._ranks, self._rank)
        do("min", self._mask, self._mask, self._work)

    def _quantile(self, do: "Script", share: float, target: range) -> None:
        """Between two ranks, each weighs by how near it is."""
        rank, lower, upper = (
            self._rank,
            self._found[: 1 + len(target)],
            self._found[1 + len(target) :],
        )
        do("subtract", rank, self.count, ONE)
        do("multiply", rank, rank, do.number(share))
        do("search", lower[0], rank, self._ranks)
        do("add", upper[0], lower[0], ONE)
        do("subtract", lower[0], upper[0], rank)
        do("search", upper[0], upper[0], self._ranks)
        do("subtract", upper[0], ONE, lower[0])
        do("multiply", target, lower[1:], lower[0])
        do("add_product", target, upper[1:], upper[0])

    def _whole(self, do: "Script", truths: range, values: range) -> None:
        rounder = do.number(float(3 << 51))  # adding this and taking it off rounds
        do("add", truths, values, rounder)
        do("subtract", truths, truths, rounder)
        do.squared_gaps(truths, truths, values)
        do("step", truths, ZERO, truths)

    def _vote(self, do: "Script", pool: "Any") -> None:
        major, minor, chunk = pool.major, pool.minor, self._chunk
        do("add", pool.whole, pool.whole, chunk)
        self._differs(do, pool, major)
        with do.unless(self._truth):
            do("add", major, major, chunk)
        with do.when(self._truth):
            self._differs(do, pool, minor)
            with do.when(self._truth):
                do("copy", minor, ZERO)
            do("add", minor, minor, chunk)
            with do.at_least(minor[0], major[0]):
                for target, source in ((chunk, major), (major, minor), (minor, chunk)):
                    do("copy", target, source)

    def _differs(self, do: "Script", pool: "Any", stretch: range) -> None:
        """Whether its mean is out of the median's reach. Both sides are times its count."""
        gaps, limits = self._gaps, self._below
        do("subtract", gaps, self.median, pool.anchor)
        do("multiply", gaps, gaps, stretch[0])
        do.squared_gaps(gaps, gaps, stretch[3:])
        do("multiply", limits, self.reach, stretch[0])
        do("multiply", limits, limits, stretch[0])
        do.any_above(self._truth, gaps, limits)
