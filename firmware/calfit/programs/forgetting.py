"""The checks that keep a fit that forgets from solving for samples that have stopped telling it
anything: those of a frozen reference, a frozen or parked sensor, or an input with too few values.
"""

from calfit.kernel import ONE, ZERO
from calfit.refusals import MISFIT, STUCK

if False:
    from calfit.programs.layout import Record
    from calfit.programs.script import Script
    from calfit.programs.state import State

_STILL = 16  # a column whose deviation is under its range by this shows mostly its own noise
_EXPLAINED = 1024  # unless the fit leaves no more than this part of the output's variance
_LEARNING = 16  # spare samples from which on their misses say what is usual
_ROUNDING = 1 / (1 << 40)


def check(do: "Script", state: "State", frozen: "Record", sample: range, scratch: range) -> None:
    """Noise that is fitted as signal moves the curve by about the share of the output's variance
    that the fit leaves unexplained. So that share may rise to twice its usual level and 0.07 %
    more, where both count for more as a term's own variance shrinks from the most it has had.
    `sample` is the last one added.
    """
    basis, take = state.basis, do.memory.take
    terms = len(basis.terms)
    variances, own = _variances(do, frozen, basis.intercept, scratch)
    outputs, misses = variances[terms:], own[terms:]
    shares = take(len(misses))
    do("divide", shares, misses, outputs)
    unexplained = shares[0]
    do("max", unexplained, unexplained, shares[1:])

    # What the sums show by themselves, as on a first solve.
    least = take(len(variances))
    do("subtract", least[:terms], state.term_high, state.term_low)
    do("subtract", least[terms:], frozen.high[-len(misses) :], frozen.low[-len(misses) :])
    do("divide", least, least, do.number(_STILL))
    do("multiply", least, least, least)
    with do.below(do.number(1 / _EXPLAINED), unexplained):
        for at, term in enumerate(basis.terms):
            if len(set(term)) == 1 and term[1:] not in basis.terms:
                do.require(variances[at], least[at], STUCK + at)
        for at in range(terms, terms if basis.transform else len(least)):
            do.require(variances[at], least[at], STUCK + at)

    # What they show beside the solves that were accepted before. No file holds these cells.
    best, shrunk, doubts = take(len(own)), take(terms), take(len(misses))
    usual, solves, accepted_at, worst, limit, doubt = take(6)
    do("divide", shrunk, best, own)
    do("copy", worst, ONE)
    do("max", worst, worst, shrunk)
    do("max", doubts, best[terms:], outputs)
    do("divide", doubts, misses, doubts)
    do("max", doubts[0], doubts[0], doubts[1:])
    do("multiply", doubt, doubts[0], worst)
    with do.below(ZERO, solves):
        # Long after the last solve, what is left of a fault is on its way out, and does less harm.
        do("subtract", limit, frozen.samples, accepted_at)
        do("subtract_product", limit, frozen.remembered, do.number(4))
        do("step", limit, limit, ZERO)
        with do.when(limit):
            do("divide", doubt, doubt, do.number(2))
            do("max", doubt, doubt, doubts[0])
        do("multiply", limit, limit, do.number(37 / 4096))
        do("add", limit, limit, do.number(3 / 4096))
        do("add_product", limit, usual, do.number(2))
        with do.below(limit, doubt):
            do.require(limit, doubts[0], MISFIT)
            for at in range(terms):
                with do.at_least(shrunk[at], worst):
                    do("halt", STUCK + at)
        _check_still(do, frozen, sample, doubts[0])
    # A short memory never has that many to spare, so the samples taken in all count here.
    with do.at_least(frozen.samples, do.number(terms + 1 + _LEARNING)):
        do("max", best[:terms], best, own)
        do("max", best[terms:], best[terms:], outputs)
        do("copy", accepted_at, frozen.samples)
        _learn(do, usual, doubts[0], solves)


def _check_still(do: "Script", frozen: "Record", sample: range, misses: int) -> None:
    """A slow input hides the start of a fault in the noise, but a frozen value gives itself away.
    Once the readings or the references were the same at three solves, the misses may hardly rise.
    """
    last, inputs = do.memory.take(len(sample)), len(sample) - len(frozen.coefficients)
    seen_at, moved, run, limit = do.memory.take(4)
    with do.below(seen_at, frozen.samples):
        do("copy", seen_at, frozen.samples)
        do.squared_gaps(last, sample, last)
        do.total(moved, last[:inputs])
        do.total(do.flag, last[inputs:])
        do("min", moved, moved, do.flag)
        do("copy", last, sample)
        do("add", run, run, ONE)
        with do.below(ZERO, moved):
            do("copy", run, ZERO)
    with do.at_least(ONE, run):
        do("copy", limit, do.number(1 / 16384))
        do("add_product", limit, misses, do.number(1.125))
    do.require(limit, misses, MISFIT)


def _learn(do: "Script", usual: int, found: int, solves: int) -> None:
    """The mean of what was found, which falls readily, and rises ever more slowly."""
    change, pace = do.memory.take(2)
    do("add", solves, solves, ONE)
    do("subtract", change, found, usual)
    do("copy", pace, solves)
    with do.below(change, ZERO):
        do("min", pace, pace, do.number(256))
    do("divide", change, change, pace)
    do("add", usual, usual, change)


def _variances(
    do: "Script", record: "Record", intercept: bool, scratch: range
) -> tuple[range, range]:
    """Of the terms and then the outputs: their variances, and what is left of each once the terms
    before it have explained what they can. Neither falls below the rounding of the sums.
    """
    take, width = do.memory.take, record.width
    outputs = len(record.coefficients)
    means, factors, floors = scratch[: len(record.sums)], take(1)[0], take(width)
    variances, own = take(width), take(width)
    do("divide", means, record.sums, record.sums[0])
    offset = means.start - record.sums.start
    rows = [range(row.start + offset, row.stop + offset) for row in map(record.row, range(width))]
    for at, row in enumerate(rows):
        do("copy", variances[at], row[0])
    do("multiply", floors, variances, do.number(_ROUNDING))
    do("max", floors, floors, do.number(1 / (1 << 120)))
    if intercept:
        do("subtract_product", variances, rows[0], rows[0])
    do("max", variances, variances, floors)
    for at, row in enumerate(rows):
        do("max", own[at], row[0], floors[at])
        if (intercept or at) and at < width - outputs:
            for step, lower in enumerate(rows[at + 1 :], 1):
                do("divide", factors, row[step], own[at])
                do("subtract_product", lower, row[step:], factors)
    return variances[1:], own[1:]
