"""The programs of the ellipsoid recipe: drop glitches, skip a rest, and form the quadric's row."""

from calfit.kernel import FLAG, ONE, ZERO
from calfit.programs.layout import BEYOND, LOOKAHEAD
from calfit.programs.steps import Steps
from calfit.refusals import RECIPE

if False:
    from collections.abc import Callable

    from calfit.kernel.program import Program
    from calfit.programs.script import Script
    from calfit.programs.state import State

TERMS = {  # by the number of axes
    2: "1 + x1 + x2 + x1^2 + x1*x2",
    3: "1 + x1 + x2 + x3 + x1^2 + x2^2 + x1*x2 + x1*x3 + x2*x3",
}
DWELLING = RECIPE
_WILD = RECIPE + 1
END = 1 << 62  # as each axis of a reading: none follows, so let one that waits through
_GLITCHES = 5  # in a row, that are outvoted


class Quadric(Steps):
    """The radius is known only as half the mean span of the readings that were kept."""

    referenced = False

    def take(
        self, do: "Script", state: "State", x: range, y: range, accept: "Callable[[], None]"
    ) -> None:
        do("load", x)
        if "screened" in state.basis.options:
            _screen(do, state, x)
        else:
            _screen_as_format_1(do, state, x)
        # A reading is weighted by the span's square, so those taken before the board moved count
        # for nothing.
        span, low, high = state.weight, do.memory.take(len(x)), do.memory.take(len(x))
        do("min", low, x, state.record.low)
        do("max", high, x, state.record.high)
        do("subtract", high, high, low)
        do("copy", span, do.number(1 / (1 << 60)))
        do("add", span, span, high)
        do("multiply", span, span, span)
        _require_moved(
            do, x, state.last_kept, span, state.record.samples, "screened" in state.basis.options
        )
        accept()
        do("copy", state.last_kept, x)

    def shape(self, do: "Program", row: range) -> None:
        """From [1, x, y, z, x², y², ...] to [1, x, y, z, x² - z², y² - z², ..., x² + y² + z²],
        where z is the last axis.
        """
        axes = len(row) // 3  # of 6 cells or 10
        z, squares, length, z_squared = row[axes], row[axes + 1 : 2 * axes], row[-1], FLAG
        do("multiply", z_squared, z, z)
        do("copy", length, z_squared)
        do("add", length, length, squares)
        do("subtract", squares, squares, z_squared)


def _require_moved(do: "Script", x: range, last: range, span: int, count: int, quiet: bool) -> None:
    """Halt within a tenth of the radius of the `last` reading, if `count` says there is one.
    `span` is the square of the spans' sum. A `quiet` halt is a success.
    """
    distance, limit = do.memory.take(2)
    do.distance(distance, x, last, do.memory.take(len(x)))
    do("divide", limit, span, do.number((20 * len(x)) ** 2))
    with do.below(ZERO, count):
        do.require(distance, limit, 0 if quiet else DWELLING)


def _screen(do: "Script", state: "State", x: range) -> None:
    """Queue the reading, and put the oldest one in its place, unless that is a glitch.

    Nothing gives the scale at first, so a reading is judged by those that follow it.
    """
    queue, record, oldest = state.queue, state.record, do.memory.take(len(x))
    span, ended, spans = do.cell(), do.cell(), do.memory.take(len(x))
    do.limit_size(x)
    for dead in (ZERO, do.number(-1)):  # on every axis, as a sensor that does not answer reads
        do.distance(span, x, dead, spans)
        with do.unless(span):
            do("halt", _WILD)
    do("step", ended, x[0], do.number(END))
    do("subtract", spans, record.high, record.low)
    do("max", spans, spans, ZERO)
    do.total(span, spans)
    with do.unless(ended):
        do("multiply", oldest[0], span, span)
        _require_moved(do, x, queue[-len(x) :], oldest[0], state.waiting, False)
    do("copy", oldest, queue)
    do.push(queue, x)
    do("copy", x, oldest)
    with do.below(state.waiting, do.number(LOOKAHEAD)):
        do("add", state.waiting, state.waiting, ONE)
        do("halt", 0)
    _drop_outlier(do, state, x, span)
    _drop_detour(do, state, x, span)


def _drop_outlier(do: "Script", state: "State", x: range, span: int) -> None:
    """Halt at a reading that lies over a quarter of the radius beyond those kept, and beyond all
    but four of those that wait, which may be glitches too; unless short steps lead on from it.
    """
    take, record, queue = do.memory.take, state.record, state.queue
    axes, lanes = len(x), 2 * len(x)
    # Each axis and then its negative, so that one sort finds both ends.
    sides, ends, work = take(lanes), take(lanes), take(axes)
    margin, outside, usual, longest, step = take(5)
    grid, absent = take(lanes * LOOKAHEAD), take(LOOKAHEAD)

    def compare() -> None:
        do("copy", sides[:axes], x)
        do("subtract", sides[axes:], ZERO, x)
        do("subtract", sides, sides, ends)
        do.any_above(outside, sides, margin)

    def spans_of(total: int, box: range) -> None:
        do("add", work, box, box[axes:])
        do("max", work, work, ZERO)
        do.total(total, work)

    do("copy", ends[:axes], record.high)
    do("subtract", ends[axes:], ZERO, record.low)
    do("divide", margin, span, do.number(8 * len(x)))
    compare()
    with do.when(outside):
        do("step", absent, queue[::axes], do.number(END))
        for axis in range(axes):
            do("copy", grid[axis::lanes], queue[axis::axes])
            do("subtract", grid[axis + axes :: lanes], ZERO, queue[axis::axes])
        for lane in range(lanes):
            do("subtract_product", grid[lane::lanes], absent, do.number(BEYOND))
            do("sort", grid[lane::lanes])
        trimmed = grid[-lanes * _GLITCHES :]
        spans_of(usual, trimmed)
        do("max", ends, ends, trimmed)
        spans_of(margin, ends)
        do("divide", margin, margin, do.number(8 * len(x)))
        with do.below(record.samples, do.number(2 * LOOKAHEAD)):  # too few to span the sphere
            do("divide", step, usual, do.number(4))
            do("max", margin, margin, step)
        _allow_for_poses(do, state, span, margin)
        compare()
        do.distance(longest, x, queue[:axes], work)
        for at in range(0, axes * (_GLITCHES - 1), axes):
            do.distance(step, queue[at:][:axes], queue[at + axes :][:axes], work)
            do("max", longest, longest, step)
        do("divide", usual, usual, do.number(3))
        do("multiply", usual, usual, usual)
        with do.when(outside):
            do.require(usual, longest, 0)


def _allow_for_poses(do: "Script", state: "State", span: int, margin: int) -> None:
    """A sensor that leaps from one rest to the next follows no path, and its first poses are far
    apart. The sign is a long stride, while most of the readings kept are those of its first rest.
    """
    stride, limit = do.memory.take(2)
    do("subtract", limit, state.record.samples, do.number(_GLITCHES))
    do("divide", limit, limit, do.number(2))
    do("min", limit, limit, do.number(LOOKAHEAD))
    for _ in range(2):  # to the weight of so many readings
        do("multiply", limit, limit, span)
    with do.below(state.record.sums[0], limit):
        do("sqrt", stride, state.stride)
        do("divide", limit, span, do.number(3 * len(state.last_good)))
        with do.below(limit, stride):
            do("add_product", margin, stride, do.number(2.5))


def _drop_detour(do: "Script", state: "State", x: range, span: int) -> None:
    """Halt at a reading that leaps five strides from the last good one, if one of the next five
    is back nearer to that. It catches a glitch that lies among the others, as all zeros may.
    """
    leap, back, limit = do.memory.take(3)
    work = do.memory.take(len(x))
    with do.below(ZERO, state.record.samples):
        do.distance(leap, x, state.last_good, work)
        do("divide", limit, span, do.number(8 * len(x)))
        do("multiply", limit, limit, limit)
        do("add_product", limit, state.stride, do.number(5 * 5))
        with do.below(limit, leap), do.below(do.number(2), state.record.samples):
            for later in range(_GLITCHES):
                do.distance(back, state.queue[len(x) * later :][: len(x)], state.last_good, work)
                do("add", back, back, back)
                do.require(back, leap, 0)
        # The square of the usual stride, which follows a longer one at once, and outlasts a rest.
        do("multiply", back, leap, do.number(16 * 16))
        with do.below(state.stride, back):
            do("multiply", state.stride, state.stride, do.number(7 / 8))
        do("max", state.stride, state.stride, leap)
    do("copy", state.last_good, x)


def _screen_as_format_1(do: "Script", state: "State", x: range) -> None:
    """A fit or a session's log of format 1 goes on as it began: once 18 readings are kept, a lone
    one is dropped if it lies a quarter of the radius beyond them all.
    """
    record, beyond = state.record, do.memory.take(6)
    margin, outside, first_outside = do.memory.take(3)
    with do.below(do.number(18), record.samples):
        do("subtract", beyond[:3], record.high, record.low)
        do.total(margin, beyond[:3], do.number(1 / 32 + 1 / 128))
        do("subtract", beyond[:3], x, record.high)
        do("subtract", beyond[3:], record.low, x)
        do("max", beyond[0], beyond[0], beyond)
        do("step", outside, beyond[0], margin)
        do("subtract", first_outside, outside, state.was_outside)
        do("copy", state.was_outside, outside)
        do.require(ZERO, first_outside, _WILD)
