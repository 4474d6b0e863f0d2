"""Builds a model's programs, and the forming of terms that a fit shares with them."""

from calfit.kernel import FLAG, NOT_FINITE, ONE, ZERO, array
from calfit.kernel.program import Memory, Program, require
from calfit.programs.layout import MARGIN, Record

if False:
    from calfit.terms import Basis

    # The fields; the cells after the record, adjustments first; those of the record, and its count
    # of samples; and the code that sets the scale and the adjustments, predicts, predicts with the
    # scale, and checks a range.
    Blank = tuple[dict[str, str], array[float], range, int, list[array[int]]]


def build(basis: "Basis") -> "Blank":
    """What each model with these terms is made from."""
    # Here, since the stack may have no room for an import further down.
    if basis.transform or len(basis.variables) > len(basis.inputs):
        require("divide")
    if basis.knots:
        require("search")
    memory = Memory()
    record, outputs = Record(basis, memory), len(basis.outputs)
    gain, offset, zero, low, high = (memory.take(outputs) for _ in range(5))
    lowest, highest = (
        array("d", b"\0\0\0\0\0\0\xd0\xfd"),
        array("d", b"\0\0\0\0\0\0\xd0\x7d"),
    )  # 2**990
    for cells, value in ((gain, 1.0), (low, lowest), (high, highest)):
        for cell in cells:
            memory.preset(cell, value)
    x, (scale, adjusted, plain) = memory.take(len(basis.inputs)), memory.take(3)
    setting = Program(memory)
    setting("load", range(scale, adjusted + 1))
    setting("load", range(gain.start, high.stop), 1)
    setting("copy", plain, ZERO)

    do = Program(memory)
    do("load", x)
    y = curve(do, basis, record, terms_at(do, basis, record, x))
    with do.unless(plain):  # once it is known to be solved and unadjusted, this costs nothing
        with do.unless(record.samples):
            do("halt", NOT_FINITE)
        do("subtract", plain, ONE, adjusted)
        steps = ("multiply", gain), ("add", offset), ("subtract", zero), ("max", low), ("min", high)
        for name, cells in steps:
            do(name, y, y, cells)
    do("store", y, 1)

    scaling = Program(memory)
    scaling("multiply", y, y, scale)
    scaling("store", y, 1)
    scaled = do.code()[:-16] + scaling.code()  # in place of its store and its halt

    check, above = Program(memory), memory.take(len(x))
    check("load", x)
    check("copy", above, x)
    if record.scatter:  # the range is that of the points' means, which readings scatter about
        margin = memory.constant(MARGIN)
        check("add_product", above, record.scatter, margin)
        check("subtract_product", x, record.scatter, margin)
    check("step", above, above, record.low)
    check("step", x, record.high, x)
    check("min", FLAG, record.samples, ONE)
    check("min", FLAG, FLAG, x)
    check("min", FLAG, FLAG, above)
    with check.unless(FLAG):
        check("halt", NOT_FINITE)
    code = [setting.code(), do.code(), scaled, check.code()]
    return basis.fields, memory.cells[record.cells.stop :], record.cells, record.samples, code


def _interpolate(do: Program, record: Record, x: int) -> range:
    """The last knot has no slope, so only the first has to be held. A table has no origin."""
    knots, knot = record.knots, do.memory.take(3)
    do("max", x, x, knots[0])
    do("search", knot[0], x, knots[::3])
    do("subtract", x, x, knot[0])
    do("add_product", knot[1], knot[2], x)
    return knot[1:2]


def curve(do: Program, basis: "Basis", record: Record, terms: range) -> range:
    """The cells of the outputs, in their own units."""
    if record.knots:
        return _interpolate(do, record, terms[0])
    y = do.memory.take(len(basis.outputs))
    for cell, origin, coefficients in zip(y, record.output_origins, record.coefficients):
        do("add", cell, origin, coefficients[0] if basis.intercept else ZERO)
        do("add_product", cell, coefficients[int(basis.intercept) :], terms)
    if basis.transform:
        from calfit.programs.functions import undo_transform

        undo_transform(do, basis.transform, y[0])
    return y


def terms_at(do: Program, basis: "Basis", record: Record, x: range) -> range:
    """The cells of the terms, shifted and centred as the record's coefficients want them."""
    terms = do.memory.take(len(basis.terms))
    multiply(do, basis, variables_at(do, basis, x), record.origins, terms)
    centre(do, basis, record.term_origins, terms)
    return terms


def variables_at(do: Program, basis: "Basis", x: range) -> list[int]:
    cells = list(x)
    for variable in basis.variables[len(x) :]:
        from calfit.programs.functions import apply

        cells.append(apply(do, variable, x))
    return cells


def multiply(
    do: Program, basis: "Basis", variables: list[int], origins: range, terms: range
) -> None:
    """Shift the variables, and form the terms from them."""
    products: set[tuple[int, ...]] = {(number,) for term in basis.terms for number in term}
    for term in basis.terms:
        products.update(term[:length] for length in range(2, len(term) + 1))
    cells: dict[tuple[int, ...], int] = {}
    for _, term in sorted((len(term), term) for term in products):
        known = term in basis.terms
        cell = cells[term] = terms[basis.terms.index(term)] if known else do.memory.take(1)[0]
        if len(term) == 1:
            do("subtract", cell, variables[term[0]], origins[term[0]])
        else:
            do("multiply", cell, cells[term[:-1]], cells[term[-1:]])


def centre(do: Program, basis: "Basis", origins: range, terms: range) -> None:
    for at in basis.centred:
        do("subtract", terms[at], terms[at], origins[at])
