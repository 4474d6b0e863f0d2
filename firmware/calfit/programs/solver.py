"""Gaussian elimination with partial pivoting, and what a fit's sums must show before it."""

from calfit.refusals import CONSTANT, DEPENDENT, TOO_FEW_DIGITS, TOO_FEW_REFERENCES, TOO_FEW_SAMPLES

if False:
    from collections.abc import Sequence
    from typing import Any

    from calfit.kernel.program import Program
    from calfit.programs.layout import Record
    from calfit.programs.state import State
    from calfit.programs.steps import Steps

# On a unit diagonal, a pivot of p leaves about 13.7 + log10(p) correct digits.
_SMALLEST_PIVOT = 1 / (1 << 27)
_ROUNDING_NOISE = 1 / (1 << 43)


def solve(
    do: "Program",
    upper: "Sequence[range]",
    solutions: "Sequence[range]",
    smallest_pivot: float = _SMALLEST_PIVOT,
    status: int = 0,
    scratch: range | None = None,
) -> None:
    """Solve a symmetric system for each right-hand side, leaving the system as it is.

    `upper[i]` is row i from its diagonal on, followed by its right-hand sides. A pivot that is
    too small halts with `status`, if one is given in place of the usual ones.
    """
    size, width = len(upper), len(upper[0])
    scale = do.memory.take(size)
    pivot_size = do.memory.take(1)[0]
    smallest, noise = (do.memory.constant(p * p) for p in (smallest_pivot, _ROUNDING_NOISE))
    minus_half = do.memory.constant(-0.5)
    matrix = scratch[: size * width] if scratch else do.memory.take(size * width)

    def row(index: int, start: int) -> range:
        return matrix[index * width + start : (index + 1) * width]

    def column(index: int, start: int) -> range:
        return matrix[start * width + index :: width]

    # Scale towards a unit diagonal by powers of two, which is exact. Scaling a column would
    # change neither pivots nor rounding, so only the test of a pivot's size takes account of it.
    for i in range(size):
        do("exponent", scale[i], upper[i][0])
    do("multiply", scale, scale, minus_half)
    do("power2", scale, scale)
    for i in range(size):
        do("multiply", row(i, i), upper[i], scale[i])
        do("multiply", column(i, i + 1), upper[i][1:], scale[i + 1 :])

    for i in range(size):
        pivot = row(i, i)[0]
        if i < size - 1:
            do("pivot", row(i, i), column(i, i), size - i)
        do("multiply", pivot_size, pivot, scale[i])
        do("multiply", pivot_size, pivot_size, pivot_size)
        do("step", do.flag, pivot_size, smallest)
        with do.unless(do.flag):
            do.require(pivot_size, noise, status or DEPENDENT + i)
            do("halt", status or TOO_FEW_DIGITS + i)
        factors = column(i, i + 1)
        do("divide", factors, factors, pivot)
        for below, factor in enumerate(factors, i + 1):
            do("subtract_product", row(below, i + 1), row(i, i + 1), factor)

    for i in range(size - 1, -1, -1) if solutions else ():
        known = row(i, size)
        do("divide", known, known, row(i, i)[0])
        for side, value in enumerate(known, size):
            do("subtract_product", column(side, 0)[:i], column(i, 0), value)
    for side, solution in enumerate(solutions, size):
        do("copy", solution, column(side, 0))


def solve_fit(
    do: "Any", state: "State", steps: "Steps", frozen: "Record", filled: range, sample: range
) -> None:
    """Check the frozen sums, and solve them. `filled` is the copy of the state's."""
    basis = state.basis
    do.flag = do.memory.take(1)[0]
    if steps.referenced:
        _check(do, state, frozen, filled)
    steps.check(do, state, frozen)
    size = len(basis.terms) + basis.intercept
    needed = size * (size + len(basis.outputs)), len(frozen.sums) * bool(state.term_low)
    scratch = do.memory.take(max(needed))
    if state.term_low and not frozen.spreads:
        from calfit.programs.forgetting import check

        check(do, state, frozen, sample, scratch)
    upper = [frozen.row(at) for at in range(1 - basis.intercept, len(basis.terms) + 1)]
    if frozen.penalties:
        from calfit.programs.ridge import penalise

        upper = penalise(do, state, frozen, upper)
    solve(do, upper, frozen.coefficients, scratch=scratch)


def _check(do: "Program", state: "State", frozen: "Record", filled: range) -> None:
    """What any samples must show before they are solved for."""
    basis = state.basis
    size = len(basis.terms) + basis.intercept
    do.require(frozen.samples, do.memory.constant(1 if frozen.penalties else size), TOO_FEW_SAMPLES)
    unused = set(range(len(basis.inputs))) - basis.varied()
    # An earlier calibration, or the zero that a lone term goes through, supplies a second point.
    for column in range(len(frozen.low) if size > 1 and not frozen.spreads else 0):
        if column not in unused:
            do("subtract", do.flag, frozen.high[column], frozen.low[column])
            with do.unless(do.flag):
                do("halt", CONSTANT + column)
    if filled:
        with do.unless(filled[0]):
            do("halt", TOO_FEW_REFERENCES)
