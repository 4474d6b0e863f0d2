"""Sample weights, and the weights that turn a transformed output's errors into its own units."""

from calfit.kernel import FLAG, ONE, ZERO
from calfit.kernel.program import Memory, Program
from calfit.refusals import BAD_WEIGHT

if False:
    from calfit.programs.layout import Record


def _power_of_two(memory: Memory, exponent: int) -> int:
    """The cell of a constant that may lie beyond a board's floats."""
    cell = memory.constant(exponent)
    once = Program(memory)
    once("power2", cell, cell)
    once.bind()(None, None)
    return cell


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
    do("multiply", FLAG, cells, _power_of_two(do.memory, 993 - 400))
    return (record.sums, row), (record.unit_sums, scaled), (record.unit_sums[-3:], pair)
