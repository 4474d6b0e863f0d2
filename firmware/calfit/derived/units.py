"""From a model's shifted basis to the user's own units."""

from calfit.derived.double import ONE, ZERO, Double, dot, pack
from calfit.errors import CalibrationError

if False:
    from calfit.derived.snapshot import Snapshot


def expansion(values: "Snapshot", sign: int) -> list[list[Double]]:
    """Row i is term i of [1, terms] with `sign * origin` added to each variable, multiplied out."""
    basis = values.basis
    origins = {at: values[values.record.origins[at]] * sign for at in basis.shifted}
    terms = [()] + basis.terms
    known: dict[tuple[int, ...], dict[tuple[int, ...], Double]] = {(): {(): ONE}}
    for term in terms:
        for length, number in enumerate(term):
            if term[: length + 1] not in known:
                factors = known[term[:length]]
                parts = {part + (number,): value for part, value in factors.items()}
                for part, value in factors.items() if number in origins else ():
                    value *= origins[number]
                    parts[part] = parts[part] + value if part in parts else value
                known[term[: length + 1]] = parts
    return [[known[term].get(part, ZERO) for part in terms] for term in terms]


def conversion(values: "Snapshot") -> list[list[Double]]:
    """The matrix that takes shifted coefficients to the user's, but for the output's origin."""
    rows = expansion(values, -1)
    for at in values.basis.centred:
        rows[at + 1][0] -= values[values.record.term_origins[at]]
    first = 1 - values.basis.intercept
    return [[row[column] for row in rows[first:]] for column in range(first, len(rows))]


def coefficients(values: "Snapshot") -> list[list[Double]]:
    values.require_solved()
    record, matrix = values.record, conversion(values)
    result = []
    for output, origin in enumerate(record.output_origins):
        shifted = [values[cell] for cell in record.coefficients[output]]
        if any(len(term) > 2 for term in values.basis.terms):
            from calfit.derived.refinement import refine

            shifted = refine(values, output, shifted)
        result.append([dot(row, shifted) for row in matrix])
        result[-1][0] += values[origin]
    return result


def as_prior(values: "Snapshot", fresh: "Snapshot") -> None:
    """Make a new fit pull towards these coefficients. The variances are the prior's too: a term
    that the few new samples hardly vary must not become cheap to change.
    """
    theirs, ours = values.basis, fresh.basis
    old, new = values.record, fresh.record
    if theirs.fields["terms"] != ours.fields["terms"] or len(old.low) != len(new.low):
        raise CalibrationError(
            f"the prior has the terms {theirs.fields['terms']}, but this fit has"
            f" {ours.fields['terms']}: they must be the same, with as many inputs and outputs"
        )
    for before, now in ((theirs.inputs, ours.inputs), (theirs.outputs, ours.outputs)):
        if any(name in before and name != other for name, other in zip(now, before)):
            raise CalibrationError(f"the prior has {', '.join(before)}: give them in that order")
    for cells, row in zip(new.coefficients, coefficients(values)):
        fresh.write(cells, pack(row))
    fresh.write(new.low, values.read(old.low))
    fresh.write(new.high, values.read(old.high))
    # If it was refined in its turn, that was from a few samples.
    fresh.write(new.spreads, values.read(old.spreads) if old.spreads else pack(_variances(values)))


def _variances(values: "Snapshot") -> list[Double]:
    """Of the user's own terms, over the model's samples."""
    if not values.sum(0, 0) > 0:
        raise CalibrationError("the model holds no samples to take its terms' spread from")
    terms = range(1, len(values.basis.terms) + 1)
    covariance = [[values.covariance(i, j) for j in terms] for i in terms]
    rows = [row[1:] for row in expansion(values, 1)[1:]]
    return [dot(row, [dot(row, line) for line in covariance]) for row in rows]
