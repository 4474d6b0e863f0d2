"""Solves a fit again on some of its points."""

from calfit.kernel import array, zeros
from calfit.programs.fitting import Programs
from calfit.terms.parser import from_fields

if False:
    from calfit.derived.gauge import Point


def refit(
    fields: dict[str, str], initial: "array[float]", points: "list[Point]"
) -> "array[float] | None":
    """A model's cells, or None if the points cannot be solved for. `initial` is what the fit's
    `sums` held before its first sample.
    """
    basis = from_fields(fields)
    fit = Programs(basis, None, lambda status: False, lambda status: False, pooling=False)
    record = fit.state.record
    fit.memory.write(fit.state.sums, initial)
    for point in points:
        fit.add_rows(point.x, point.y, point.weight, 1)
    cells = zeros(len(record.cells))
    fit.freeze(None, None)
    return cells if fit.solve(None, None) and fit.publish(cells, None) else None
