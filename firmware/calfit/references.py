"""Counts distinct reference values, since repeated readings hide that there are too few."""

from calfit.kernel import FLAG, ONE, ZERO
from calfit.kernel.program import Memory, Program


class References:
    """Remembers references until it has seen `needed` distinct ones, and then costs nothing."""

    def __init__(self, memory: Memory, needed: int, through_zero: bool) -> None:
        """A fit through zero has seen that reference already, and learns nothing from it."""
        self._memory, self._given = memory, int(through_zero)
        self.needed = needed
        self.seen = memory.take(needed + self._given)
        self._filled = memory.take(len(self.seen))
        memory.write(self._filled[-1], self._given)

    def note(self, do: Program, y: range) -> None:
        below, above = do.memory.take(len(self.seen)), do.memory.take(len(self.seen))
        with do.unless(self._filled[0]):
            key = y[0] if len(y) == 1 else _fingerprint(do, y)
            do("step", below, key, self.seen)
            do("step", above, self.seen, key)
            do("min", above, above, self._filled)
            do("copy", FLAG, ZERO)
            do("add_product", FLAG, below, above)
            with do.unless(FLAG):
                for queue, value in ((self.seen, key), (self._filled, ONE)):
                    do("copy", queue[:-1], queue[1:])
                    do("copy", queue[-1], value)

    def freeze(self, do: Program) -> None:
        """Copy the count along with the sums."""
        self._frozen = do.memory.take(len(self._filled))
        do("copy", self._frozen, self._filled)

    def check(self, do: Program, status: int) -> None:
        with do.unless(self._frozen[0]):
            do("halt", status)

    def count(self) -> int:
        return int(sum(self._memory.read(self._frozen, "B"))) - self._given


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
