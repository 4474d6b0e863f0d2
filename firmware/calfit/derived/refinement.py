"""One step of iterative refinement, for coefficients on their way to the user's units.

Multiplying out high powers of (x - origin) magnifies the elimination's rounding errors, which
do no harm to a prediction in the shifted basis.
"""

from calfit.derived.double import ONE, Double, System, kept, pack, unpack
from calfit.kernel import zeros
from calfit.kernel.program import Memory, Program

if False:
    from collections.abc import Callable

    from calfit.derived.snapshot import Snapshot

_SPLITTER = (1 << 27) + 1  # Dekker's: leaves 26 bits, so that a product of two parts is exact


def refine(values: "Snapshot", output: int, solution: list[Double]) -> list[Double]:
    record, size = values.record, len(solution)
    if record.penalties or not values[record.remembered] > 0:  # not plain least squares
        return solution
    first = 1 - values.basis.intercept
    terms = range(first, first + size)
    subtract, residual = kept(_subtraction, size), zeros(2 * size)
    for column, factor in zip(list(terms) + [terms.stop + output], solution + [ONE * -1]):
        subtract(pack([values.sum(row, column) for row in terms] + [factor]), residual)
    parts = unpack(residual)
    system = System(size, lambda i, j: values.sum(terms[i], terms[j]))
    changes = system.solve([a + b for a, b in zip(parts, parts[size:])])
    return [value + change for value, change in zip(solution, changes)] if changes else solution


def _subtraction(size: int) -> "Callable[..., bool]":
    """total + error -= column * factor, with the rounding of both steps caught in `error`."""
    do = Program(Memory())
    whole, high, low = (do.memory.take(size + 1) for _ in range(3))
    total, error, product, new, taken = (do.memory.take(size) for _ in range(5))
    do("load", whole)
    do("load", range(total.start, error.stop), 1)
    do("multiply", high, whole, do.memory.constant(_SPLITTER))
    do("subtract", low, high, whole)
    do("subtract", high, high, low)
    do("subtract", low, whole, high)
    do("subtract_product", error, high, low[-1])
    do("subtract_product", error, low, whole[-1])
    do("multiply", product, high, high[-1])
    do("subtract", new, total, product)
    do("subtract", taken, total, new)
    do("subtract", product, taken, product)
    do("add", taken, taken, new)
    do("subtract", total, total, taken)
    do("add", error, error, total)
    do("add", error, error, product)
    do("copy", total, new)
    do("store", range(total.start, error.stop), 1)
    return do.bind()
