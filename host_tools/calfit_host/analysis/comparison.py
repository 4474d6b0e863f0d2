"""Whether two calibrations are the same bit for bit, and if not, where they first differ."""

from calfit import Model


def difference(found: Model, expected: Model) -> str | None:
    """Notes, such as the board's id, are no part of the result. A load cell of format 1 lacks the
    scatter of its points, which is then not compared.
    """
    for key, text in expected.fields.items():
        ours, theirs = (
            model.fields[key].removesuffix("points").strip() for model in (found, expected)
        )
        if ours != theirs:
            return f"the {key}: {found.fields[key]!r} against {text!r}"
    return difference_in_numbers(found, expected)


def difference_in_numbers(found: Model, expected: Model) -> str | None:
    from calfit_host.analysis.cells import Cells

    pairs = zip(Cells(found).numbers(), Cells(expected).numbers(), strict=False)
    for (place, got), (_, wanted) in pairs:
        if got.hex() != wanted.hex():
            return f"{place}: {got!r} against {wanted!r}"
    return None
