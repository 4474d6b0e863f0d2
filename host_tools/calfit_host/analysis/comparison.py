"""Whether two calibrations are the same bit for bit, and if not, where they first differ."""

from calfit import Model


def difference(found: Model, expected: Model) -> str | None:
    """Notes, such as the board's id, are no part of the result."""
    for key, text in expected.basis.fields.items():
        if found.basis.fields.get(key) != text:
            return f"the {key}: {found.basis.fields.get(key)!r} against {text!r}"
    return difference_in_numbers(found, expected)


def difference_in_numbers(found: Model, expected: Model) -> str | None:
    from calfit_host.analysis.cells import Cells

    pairs = zip(Cells(found).numbers(), Cells(expected).numbers(), strict=True)
    for (place, got), (_, wanted) in pairs:
        if got.hex() != wanted.hex():
            return f"{place}: {got!r} against {wanted!r}"
    return None
