"""Sample weights, and the weights that turn a transformed output's errors into its own units."""

from calfit.functions import power_of_two
from calfit.kernel import FLAG, ONE, ZERO
from calfit.kernel.program import Program
from calfit.refusals import BAD_WEIGHT

if False:
    from typing import Any

    from calfit.basis import Record
    from calfit.fit import Fit


class Weights:
    """Gives a fit's `add` and `add_many` a third argument, the weight."""

    def __init__(self, fit: "Fit", cell: int) -> None:
        do = Program(fit.memory)
        do("copy", cell, ZERO)  # so a weight that is no number rejects its sample
        do("load", FLAG)
        do("copy", cell, FLAG)
        self._set = do.bind()
        self._current: Any = 1
        self._add, self._add_many = fit.add, fit.add_many
        fit.add = self.add
        fit.add_many = self.add_many  # type: ignore[method-assign]

    def add(self, x: "Any", y: "Any", weight: "Any" = 1) -> bool:
        outer = self._swap(weight)
        accepted = self._add(x, y)
        self._swap(outer)
        return accepted

    def add_many(self, xs: "Any", ys: "Any", weight: "Any" = 1) -> int:
        outer = self._swap(weight)
        accepted = self._add_many(xs, ys)
        self._swap(outer)
        return accepted

    def _swap(self, weight: "Any") -> "Any":
        """An interrupt handler puts back the weight that the code it stopped was using."""
        outer, self._current = self._current, weight
        self._set(weight, None)
        return outer


def weigh(do: Program, row: range, weight: int) -> tuple[range, int]:
    """The row times the root of its weight, and that root."""
    if weight == ONE:
        return row, ONE
    weighed, root = do.memory.take(len(row)), do.memory.take(1)[0]
    do("max", root, weight, ZERO)
    with do.unless(root):
        do("halt", BAD_WEIGHT)
    do("sqrt", root, root)
    do("multiply", weighed, row, root)
    return weighed, root


def in_units(
    do: Program, record: "Record", row: range, root: int, slope: int, y: int
) -> tuple[tuple[range, range], ...]:
    """Two more updates, as (sums, vector). The fit is made on the transformed output, but a
    residual times dy/d(transform) is, to first order, a residual in y's own units.
    """
    cells = do.memory.take(len(row) + 2)
    scaled, pair = cells[:-2], cells[-2:]
    do("multiply", scaled, row, slope)
    do("copy", pair[0], root)
    do("multiply", pair[1], y, root)
    # An update refuses 2**400. Overflow now instead, before the first one has changed its sums.
    do("multiply", FLAG, cells, power_of_two(do.memory, 993 - 400))
    return (record.unit_sums, scaled), (record.unit_sums[-3:], pair)
