"""Sample weights, and the weights that turn a transformed output's errors into its own units."""

from calfit.kernel import FLAG, ONE, ZERO
from calfit.kernel.program import Memory, Program
from calfit.programs.functions import power_of_two
from calfit.refusals import BAD_WEIGHT

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.programs.layout import Record

    Bound = Callable[..., Any]


def weighted(memory: Memory, cell: int, add: "Bound", add_rows: "Bound") -> "tuple[Bound, Bound]":
    """The two programs, each with a weight as its last argument."""
    do = Program(memory)
    do("copy", cell, ZERO)  # so a weight that is no number rejects its sample
    do("load", FLAG)
    do("copy", cell, FLAG)
    weights = _Weights(do.bind(), add, add_rows)
    return weights.add, weights.add_rows


class _Weights:
    def __init__(self, set_weight: "Bound", add: "Bound", add_rows: "Bound") -> None:
        self._set, self._add, self._add_rows = set_weight, add, add_rows
        self._current: Any = 1

    def add(self, x: "Any", y: "Any", weight: "Any" = 1) -> "Any":
        outer = self._swap(weight)
        accepted = self._add(x, y)
        self._swap(outer)
        return accepted

    def add_rows(self, xs: "Any", ys: "Any", rows: int, weight: "Any" = 1) -> "Any":
        weight = self._swap(weight)
        rows = self._add_rows(xs, ys, rows)
        self._swap(weight)
        return rows

    def _swap(self, weight: "Any") -> "Any":
        """An interrupt handler puts back the weight that the code it stopped was using."""
        outer, self._current = self._current, weight
        self._set(weight, None)
        return outer


def weigh(
    do: Program, record: "Record", row: range, weight: int, slope: int, y: int
) -> tuple[tuple[range, range], ...]:
    """The updates to make, as (sums, vector): the row times the root of its weight.

    A transform adds two. The fit is made on the transformed output, but a residual times
    `slope`, which is dy/d(transform), is to first order a residual in y's own units.
    """
    root = ONE
    if weight != ONE:
        plain, row, root = row, do.memory.take(len(row)), do.memory.take(1)[0]
        do("max", root, weight, ZERO)
        with do.unless(root):
            do("halt", BAD_WEIGHT)
        do("sqrt", root, root)
        do("multiply", row, plain, root)
    if not record.unit_sums:
        return ((record.sums, row),)
    cells = do.memory.take(len(row) + 2)
    scaled, pair = cells[:-2], cells[-2:]
    do("multiply", scaled, row, slope)
    do("copy", pair[0], root)
    do("multiply", pair[1], y, root)
    # An update refuses 2**400. Overflow now instead, before the first one has changed its sums.
    do("multiply", FLAG, cells, power_of_two(do.memory, 993 - 400))
    return (record.sums, row), (record.unit_sums, scaled), (record.unit_sums[-3:], pair)
