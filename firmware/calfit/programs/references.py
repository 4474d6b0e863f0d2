"""Counts distinct reference values, since repeated readings hide that there are too few."""

from calfit.kernel import FLAG, ONE, ZERO
from calfit.kernel.program import Program

if False:
    from calfit.programs.state import State


def note(do: Program, state: "State", y: range) -> None:
    """Remember a new reference. Once there are enough, this costs nothing."""
    seen, filled = state.seen, state.filled
    below, above = do.memory.take(len(seen)), do.memory.take(len(seen))
    with do.unless(filled[0]):
        key = y[0] if len(y) == 1 else _fingerprint(do, y)
        do("step", below, key, seen)
        do("step", above, seen, key)
        do("min", above, above, filled)
        do("copy", FLAG, ZERO)
        do("add_product", FLAG, below, above)
        with do.unless(FLAG):
            for queue, value in ((seen, key), (filled, ONE)):
                do("copy", queue[:-1], queue[1:])
                do("copy", queue[-1], value)


def _fingerprint(do: Program, y: range) -> int:
    """One number for several outputs: their sum, weighted by square roots of primes."""
    weights, key = do.memory.take(len(y)), do.memory.take(1)[0]
    once = Program(do.memory)
    once("load", weights)
    once("sqrt", weights, weights)
    once.bind()((2, 3, 5, 7, 11, 13, 17, 19)[: len(y)], None)
    do("copy", key, ZERO)
    do("add_product", key, y, weights)
    return key
