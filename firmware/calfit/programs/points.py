"""Decides where one point ends and the next begins, and hands each point to the sums.

Gaps and their limits are kept as squares.
"""

from calfit.kernel import ONE, ZERO
from calfit.programs.layout import CHUNK, LISTED, State
from calfit.programs.pooling import BEYOND, Pool
from calfit.programs.predicting import variables_at
from calfit.refusals import BAD_WEIGHT

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.programs.script import Script

_RUN = 5  # readings in a row that show an input to have moved, where fewer are spikes
_FIRST_LOOK = 8  # readings after which the inputs' noise is first measured


class Points:
    """`sums_of(state, weight)` gives a `fitting.Sums`. `row` is the reading being added: its
    inputs, its references, and its weight if it has one.
    """

    def __init__(self, do: "Script", state: State, sums_of: "Callable[[State, int], Any]") -> None:
        basis = state.basis
        self._state, self._sums_of = state, sums_of
        self._inputs, self._columns = len(basis.inputs), len(state.record.low)
        self.row = do.memory.take(len(state.anchor))
        self._pool = Pool(do, self._inputs, len(self.row))
        self._ended, self._left, self._gap, self._limit, self._truth, self._age = do.memory.take(6)
        self._work = do.memory.take(self._columns)
        self.sums = self._sums(state)
        self.open = State(basis, do.memory, listed=False)  # a copy, whose point a solve closes

    def add(self, do: "Script") -> None:
        state, pool, ended, left = self._state, self._pool, self._ended, self._left
        x, y = self.row[: self._inputs], self.row[self._inputs : self._columns]
        self._screen(do, x, y)
        with do.unless(state.rows):
            do("copy", state.initial, state.sums)
            do("copy", state.first, y)
            self._begin(do, x, y)
        do("copy", range(ended, left + 1), ZERO)
        do("copy", self._age, state.readings)
        do.distance(self._gap, y, state.reference, self._work)
        with do.below(ZERO, self._gap):
            self._follow_reference(do, y)
        if len(x) > 1:
            with do.unless(ended):
                self._follow_inputs(do, x)

        due = self._truth
        do("step", due, state.fresh, do.number(CHUNK))
        if len(x) > 1:
            do("subtract", do.flag, state.rows, do.number(_FIRST_LOOK))
            with do.unless(do.flag):
                do("copy", due, ONE)
        do("max", due, due, ended)
        with do.when(due):
            with do.below(ONE, self._age):
                pool.fence(do, state, left, self._age)
                with do.below(state.readings, self._age):
                    self._merge_jitter(do, x)
                pool.absorb(do, state, left)
                if len(x) > 1:
                    with do.at_least(pool.count, do.number(_FIRST_LOOK)):
                        self._measure_noise(do)
            with do.below(self._age, do.number(2)):
                pool.lone(do, state)
            with do.when(ended):
                pool.finish(do, state, state.latest, left)
                self._begin(do, x, y)
        pool.add(do, state, self.row)
        do("add", state.rows, state.rows, ONE)
        with do.when(ended):
            if len(x) > 1:
                self._drop_stray(do)
            self._count(do, state, self.sums)

    def close(self, do: "Script") -> "Any":
        """Close the last point in the copy, so that later readings can still join it in the fit.
        Returns the copy's sums.
        """
        copy, pool = self.open, self._pool
        do("copy", copy.cells, self._state.cells)
        do("copy", copy.latest[0], ZERO)
        with do.below(ZERO, copy.readings):
            pool.fence(do, copy, ZERO, copy.readings)
            pool.absorb(do, copy, ZERO)
            pool.finish(do, copy, copy.latest, ZERO)
        sums, record = self._sums(copy), copy.record
        self._count(do, copy, sums)
        do("max", do.flag, record.repeats[0], ONE)
        do("divide", record.scatter, record.squares, do.flag)
        do("sqrt", record.scatter, record.scatter)
        return sums

    def _sums(self, state: State) -> "Any":
        weighted = len(self.row) > self._columns
        return self._sums_of(state, state.latest[1 + self._columns] if weighted else ONE)

    def _screen(self, do: "Script", x: range, y: range) -> None:
        """Reject now what the sums would reject when the point has ended."""
        basis = self._state.basis
        do.limit_size(self.row)
        if len(self.row) > self._columns:
            do("max", do.flag, self.row[-1], ZERO)
            with do.unless(do.flag):
                do("halt", BAD_WEIGHT)
        variables_at(do, basis, x)
        if basis.transform:
            from calfit.programs.functions import transform

            transform(do, basis.transform, y[0])

    def _begin(self, do: "Script", x: range, y: range) -> None:
        do("copy", self._state.reference, y)
        do("copy", self._state.centre, x)
        do("copy", self._state.away, ZERO)

    def _follow_reference(self, do: "Script", y: range) -> None:
        """A change is a meter's jitter if it is within the jitter given. So is one that is under
        5 % of the last step, and either under 0.5 % of the reference or like those seen so far.
        """
        state, gap, limit = self._state, self._gap, self._limit
        do.total(limit, y, y)
        do("divide", limit, limit, do.number(200 * 200))
        do("max", limit, limit, state.jitter_seen)
        do("divide", do.flag, state.last_step, do.number(20 * 20))
        do("min", limit, limit, do.flag)
        do("multiply", do.flag, state.jitter, state.jitter)
        do("max", limit, limit, do.flag)
        do("multiply", self._truth, gap, do.number(2 * 2))
        with do.at_least(limit, gap):
            do("max", state.jitter_seen, state.jitter_seen, self._truth)
        with do.below(limit, gap):
            do("copy", self._ended, ONE)
            do("divide", state.last_step, state.last_step, do.number(2 * 2))
            do("max", state.last_step, state.last_step, gap)
            with do.unless(state.scaled):
                self._suspect_jitter(do, y)

    def _suspect_jitter(self, do: "Script", y: range) -> None:
        """At first nothing gives the scale, so each change has ended a point. If the references
        went to and fro, and this one is 32 times as far off, look at all readings as one point.
        """
        state, gap, limit = self._state, self._gap, self._limit
        do("add", limit, self.sums.count, do.number(3))
        do("multiply", limit, limit, do.number(8))
        do("step", state.scaled, state.rows, limit)  # the references are held, so they are exact
        do.distance(gap, y, state.first, self._work)
        do("multiply", limit, state.farthest, do.number(32 * 32))
        with do.below(limit, gap), do.when(state.returned):  # noqa: SIM117
            with do.at_least(state.rows, do.number(_RUN)):
                do("copy", self._age, state.rows)
                do("multiply", limit, state.farthest, do.number(2 * 2))
        with do.below(gap, state.farthest):
            do("copy", state.returned, ONE)
        do("max", state.farthest, state.farthest, gap)

    def _merge_jitter(self, do: "Script", x: range) -> None:
        """That was jitter if an input has now left its noise too. The window has the readings."""
        state, gaps = self._state, self._work[: len(x)]
        do.squared_gaps(gaps, x, self._pool.median)
        do.any_above(self._truth, gaps, self._pool.reach)
        with do.when(self._truth):
            self._forget(do)
            do("copy", range(state.major.start, state.whole.stop), ZERO)
            do("copy", range(state.readings, state.fresh + 1), self._pool.count)
            do("copy", state.jitter_seen, self._limit)
            do("copy", state.scaled, ONE)

    def _forget(self, do: "Script") -> None:
        do("copy", self._state.sums, self._state.initial)
        do("copy", range(self._state.dropped, self._state.listed + 1), ZERO)

    def _follow_inputs(self, do: "Script", x: range) -> None:
        """An input has moved once it stays beyond its band, or if it has none, beyond its noise
        and 5 % of its range. While no point has been long, one reading beyond a band is enough.
        """
        state, far, needed = self._state, self._truth, self._limit
        gaps, limits, unmeasured = self._work[: len(x)], do.memory.take(len(x)), self._gap
        do("subtract", limits, state.record.high, state.record.low)
        do("max", limits, limits, ZERO)
        do("divide", limits, limits, do.number(20))
        do("multiply", limits, limits, limits)
        do("max", limits, limits, state.noise)
        do("step", unmeasured, do.number(_FIRST_LOOK), state.rows)
        do("add_product", limits, unmeasured, do.number(BEYOND))
        do("step", gaps, ZERO, state.band)
        do("multiply", limits, limits, gaps)
        do("add_product", limits, state.band, state.band)
        do.squared_gaps(gaps, x, state.centre)
        do.any_above(far, gaps, limits)

        do("add", state.away, state.away, ONE)
        do("multiply", state.away, state.away, far)
        with do.unless(far):
            do("subtract", gaps, x, state.centre)
            do("add", needed, state.readings, ONE)
            do("divide", gaps, gaps, needed)
            do("add", state.centre, state.centre, gaps)
        with do.unless(state.long), do.at_least(state.readings, do.number(_RUN)):
            do("copy", state.long, ONE)
            with do.unless(state.farthest):  # the short points before were strays of this one
                self._forget(do)
        do("step", needed, ZERO, state.band[-1])
        do("max", needed, needed, state.long)
        do("multiply", needed, needed, do.number(_RUN - 1))
        with do.below(needed, state.away):
            do("copy", self._ended, ONE)
            do("copy", self._left, needed)  # those readings belong to the next point

    def _measure_noise(self, do: "Script") -> None:
        """A ramp widens the fence too, so the noise may only grow slowly."""
        noise, limits = self._state.noise, self._work[: self._inputs]
        do("step", limits, ZERO, noise)
        do("multiply", limits, limits, do.number(BEYOND))
        do("add_product", limits, noise, do.number(1.25))
        do("min", noise, self._pool.reach, limits)

    def _drop_stray(self, do: "Script") -> None:
        """A few readings that a longer run left behind could not outvote a spike."""
        count = self._state.latest[0]
        with do.below(ZERO, self._left), do.below(count, do.number(_RUN)):
            do("add", self._state.dropped, self._state.dropped, count)
            do("copy", count, ZERO)

    def _count(self, do: "Script", state: State, sums: "Any") -> None:
        """Add the latest point to the sums, to the pooled noise, and to the table."""
        point, record, inputs = state.latest, state.record, self._inputs
        variance, doubt, capped = point[-2 * inputs : -inputs], point[-inputs:], self._work[:inputs]
        with do.below(ZERO, point[0]):
            do("copy", sums.sample, point[1:])
            sums.add(do)
            do("subtract", self._limit, point[0], ONE)
            do("add", record.repeats, record.repeats, self._limit)
            do("add_product", record.squares, variance, self._limit)
            do("min", capped, doubt, variance)
            do("add", record.doubts, record.doubts, capped)
            if state.table:
                with do.below(state.listed, do.number(LISTED)):
                    do.push(state.table, point)
                    do("add", state.listed, state.listed, ONE)
