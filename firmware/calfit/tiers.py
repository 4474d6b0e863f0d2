"""Sums in two tiers, for fits whose powers make them sensitive to rounding.

One running sum loses digits as it grows large beside each new product. Moving it aside every so
often keeps a cubic at nine digits over ten million samples, where it would have seven.
"""

from calfit.kernel import FLAG, ZERO

if False:
    from calfit.basis import Record
    from calfit.kernel.program import Memory, Program

_BLOCK = 2048  # samples


class Tiers:
    """The first sum stays where it is: it counts the samples, exactly."""

    def __init__(self, memory: "Memory", live: "Record") -> None:
        self._recent = live.sums[1:]
        self._earlier = memory.take(len(self._recent))
        self._due = memory.take(1)[0]

    def carry(self, do: "Program", count: int) -> None:
        do("step", FLAG, self._due, count)
        with do.unless(FLAG):
            do("add", self._earlier, self._earlier, self._recent)
            do("copy", self._recent, ZERO)
            do("add", self._due, self._due, do.memory.constant(_BLOCK))

    def include(self, do: "Program", frozen: "Record") -> None:
        do("add", frozen.sums[1:], self._recent, self._earlier)
