"""Whether two calibrations are the same bit for bit, and if not, where they first differ."""

from collections.abc import Iterator

from calfit import Model


def difference(found: Model, expected: Model) -> str | None:
    """Notes, such as the board's id, are no part of the result."""
    for key, text in expected.basis.fields.items():
        if found.basis.fields.get(key) != text:
            return f"the {key}: {found.basis.fields.get(key)!r} against {text!r}"
    return difference_in_numbers(found, expected)


def difference_in_numbers(found: Model, expected: Model) -> str | None:
    for (place, got), (_, wanted) in zip(_numbers(found), _numbers(expected), strict=True):
        if got.hex() != wanted.hex():
            return f"{place}: {got!r} against {wanted!r}"
    return None


def _numbers(model: Model) -> Iterator[tuple[str, float]]:
    """Every number of a model, those that best explain a difference first."""
    record = model.record
    places = {record.samples: "the number of samples"}
    for output, cells in zip(model.basis.outputs, record.coefficients, strict=True):
        for term, cell in zip(model.terms(), cells, strict=True):
            places[cell] = f"the shifted coefficient of {term} for {output}"
    for cell in record.cells:
        places.setdefault(cell, "the sums" if cell in record.sums else "the origins and ranges")
    values = model.memory.read(record.cells)
    for cell, place in places.items():
        yield place, values[cell - record.cells.start]
