"""Decides where one point ends and the next begins, and hands each point to the sums.

Gaps and their limits are kept as squares.
"""

from calfit.kernel import ONE, ZERO
from calfit.programs.layout import BEYOND, CHUNK
from calfit.programs.pooling import Pool
from calfit.refusals import BAD_WEIGHT, BUSY

if False:
    from calfit.kernel.program import Program
    from calfit.programs.script import Script
    from calfit.programs.state import State

END = float(3 << 99)  # beyond any reading
_RUN = 5  # readings in a row that show an input to have moved, where fewer are spikes
_FIRST_LOOK = 8  # readings after which the inputs' noise is first measured


class Points:
    """`row` is the reading being added: its inputs, its references, and its weight if it has one.
    `count` is the cell that counts points, and `claimed` says that the frozen sums are in use.
    """

    def __init__(self, do: "Script", state: "State", count: int, claimed: int) -> None:
        take = do.memory.take
        self._state, self._points, self._claimed = state, count, claimed
        self._inputs, self._columns = len(state.centre), len(state.record.low)
        self.row, self._work = take(len(state.anchor)), take(self._columns)
        self._pool = Pool(do, self._inputs, len(self.row))
        self._ending, self._ended, self._left = take(3)
        self._gap, self._limit, self._truth, self._age = take(4)
        # The last point, and then the counts of spikes and of listed points, at the last freeze.
        self._last = take(len(state.latest) + 2)
        self.table = self._last, state.listed, state.table, state.initial

    def add(
        self, do: "Script", adding: "Program", copying: "Program", sample: range, weight: int
    ) -> None:
        """`adding` puts the cells of `sample` and `weight` in the sums, and `copying` freezes them.

        Inputs of END freeze instead: that closes the last point, copies the sums, and puts all back
        as it was, so that later readings can still join that point. Its y claims the copy.
        """
        state, record, ended, ending = self._state, self._state.record, self._ended, self._ending
        x, y = self.row[: self._inputs], self.row[self._inputs : self._columns]
        changing = range(state.cells.start, state.initial.start)
        backup, most = do.memory.take(len(changing)), len(state.table) // len(state.latest)
        do("copy", range(ending, self._left + 1), ZERO)
        do("copy", self._age, state.readings)
        do("subtract", do.flag, x[0], do.number(END))
        with do.unless(do.flag):
            do.require(ZERO, self._claimed, BUSY)
            do("copy", ending, ONE)
            do("copy", backup, changing)
            do("copy", state.latest, ZERO)
            do("min", ended, state.readings, ONE)
        with do.unless(ending):
            self._follow(do, x, y)
        self._judge(do, x, y)
        with do.unless(ending):
            self._pool.add(do, state, self.row)
            do("add", state.rows, state.rows, ONE)
        with do.when(ended):
            if len(x) > 1:
                self._drop_stray(do)
            with do.below(ZERO, state.latest[0]):
                do("copy", sample, state.latest[1:])
                if weight != ONE:
                    do("copy", weight, state.latest[1 + len(sample)])
                do.include(adding)
                self._note_noise(do)
                with do.unless(ending), do.below(state.listed, do.number(most)):
                    do.push(state.table, state.latest)
                    do("add", state.listed, state.listed, ONE)
        with do.when(ending):
            do("max", do.flag, record.repeats[0], ONE)
            do("divide", record.scatter, record.squares, do.flag)
            do("sqrt", record.scatter, record.scatter)
            do.include(copying)
            do("copy", self._last, range(state.latest.start, state.listed + 1))
            do("copy", changing, backup)
            do("copy", self._claimed, y[0])

    def _follow(self, do: "Script", x: range, y: range) -> None:
        """Find whether this reading ends the point."""
        state = self._state
        self._screen(do, x, y)
        with do.unless(state.rows):
            do("copy", state.initial, state.sums)
            do("copy", state.first, y)
            self._begin(do, x, y)
        do.distance(self._gap, y, state.reference, self._work)
        with do.below(ZERO, self._gap):
            self._follow_reference(do, y)
        if len(x) > 1:
            with do.unless(self._ended):
                self._follow_inputs(do, x)

    def _judge(self, do: "Script", x: range, y: range) -> None:
        """Take in the waiting readings if they fill a chunk, and finish a point that has ended."""
        state, pool, due, left = self._state, self._pool, self._truth, self._left
        do("step", due, state.fresh, do.number(CHUNK))
        if len(x) > 1:
            do("subtract", do.flag, state.rows, do.number(_FIRST_LOOK))
            with do.unless(do.flag):
                do("min", due, state.readings, ONE)
        do("max", due, due, self._ended)
        with do.when(due):
            with do.below(ONE, self._age):
                pool.fence(do, state, left, self._age)
                with do.below(state.readings, self._age):
                    self._merge_jitter(do, x)
                pool.absorb(do, state, left)
                if len(x) > 1:
                    with do.at_least(pool.count, do.number(_FIRST_LOOK)):
                        self._measure_noise(do)
            with do.when(self._ended):
                with do.below(self._age, do.number(2)):
                    pool.lone(do, state)
                pool.finish(do, state, state.latest, left)
                self._begin(do, x, y)

    def _screen(self, do: "Script", x: range, y: range) -> None:
        """Reject now what the sums would reject when the point has ended."""
        basis = self._state.basis
        do.limit_size(self.row)
        if len(self.row) > self._columns:
            do("max", do.flag, self.row[-1], ZERO)
            with do.unless(do.flag):
                do("halt", BAD_WEIGHT)
        if len(basis.variables) > len(x):
            from calfit.programs.predicting import variables_at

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
        do("add", limit, self._points, do.number(3))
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

    def _note_noise(self, do: "Script") -> None:
        """Add the latest point's to that of all points."""
        point, record, inputs = self._state.latest, self._state.record, self._inputs
        variance, doubt, capped = point[-2 * inputs : -inputs], point[-inputs:], self._work[:inputs]
        do("subtract", self._limit, point[0], ONE)
        do("add", record.repeats, record.repeats, self._limit)
        do("add_product", record.squares, variance, self._limit)
        do("min", capped, doubt, variance)
        do("add", record.doubts, record.doubts, capped)
