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
    runs = _runs_of_powers(basis)
    # Here, since the stack may have no room for an import further down.
    if not runs:
        require("multiply")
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
    if runs and not basis.knots:
        y = _sum_of_polynomials(do, basis, record, variables_at(do, basis, x), runs)
    else:
        y = curve(do, basis, record, x if basis.knots else terms_at(do, basis, record, x))
    scaling = Program(memory)
    with do.unless(plain):  # once it is known to be solved and unadjusted, this costs nothing
        with do.unless(record.samples):
            do("halt", NOT_FINITE)
        do("step", plain, ZERO, adjusted)
        for at, cell in enumerate(y):
            polynomial(do, cell, cell, gain[at], constant=offset[at])
            polynomial(do, cell, cell, ONE, origin=zero[at])
            polynomial(scaling, cell, cell, scale)
        do("max", y, y, low)
        do("min", y, y, high)
    do("store", y, 1)
    scaling("store", y, 1)
    scaled = do.code()[:-16] + scaling.code()  # in place of its store and its halt

    check, above = Program(memory), memory.take(len(x))
    check("load", x)
    if record.scatter:  # the range is that of the points' means, which readings scatter about
        up, down = memory.constant(float(MARGIN)), memory.constant(-float(MARGIN))
        for at, scatter in enumerate(record.scatter):
            polynomial(check, above[at], scatter, up, base=x[at])
            polynomial(check, x[at], scatter, down, base=x[at])
    check("step", above, above if record.scatter else x, record.low)
    check("step", x, record.high, x)
    check("min", FLAG, record.samples, ONE)
    check("min", FLAG, FLAG, x)
    check("min", FLAG, FLAG, above)
    with check.unless(FLAG):
        check("halt", NOT_FINITE)
    code = [setting.code(), do.code(), scaled, check.code()]
    return basis.fields, memory.cells[record.cells.stop :], record.cells, record.samples, code


def polynomial(
    do: Program,
    y: int,
    x: int,
    start: int,
    count: int = 1,
    origin: int = ZERO,
    constant: int = ZERO,
    base: int = ZERO,
) -> None:
    """y = base + constant + the powers of x - origin, times `count` cells from `start` on."""
    pairs = (base, y), (origin, x), (constant, start)
    do("polynomial", *[range(cell, cell + count * step, step) for cell, step in pairs])


def _runs_of_powers(basis: "Basis") -> list[list[int]]:
    """If the terms are x, x^2... of one variable after another: each one, and its highest power."""
    highest = 4  # power that "polynomial" takes
    most = 32  # instructions, each of which takes RAM
    runs: list[list[int]] = []
    for term in basis.terms:
        if len(term) == 1:
            runs.append([term[0], 1])
        elif runs and term == (runs[-1][0],) * (runs[-1][1] + 1) and len(term) <= highest:
            runs[-1][1] += 1
        else:
            return []
    return [] if basis.centred or len(runs) * len(basis.outputs) > most else runs


def _sum_of_polynomials(
    do: Program, basis: "Basis", record: Record, variables: list[int], runs: list[list[int]]
) -> range:
    """What `curve` gives, but for rounding, in a fraction of its time."""
    y = do.memory.take(len(basis.outputs))
    for cell, base, coefficients in zip(y, record.output_origins, record.coefficients):
        constant, first = coefficients[:2] if basis.intercept else (ZERO, coefficients[0])
        for at, power in runs:
            polynomial(do, cell, variables[at], first, power, record.origins[at], constant, base)
            base, constant, first = cell, ZERO, first + power
    return _untransformed(do, basis, y)


def _untransformed(do: Program, basis: "Basis", y: range) -> range:
    if basis.transform:
        from calfit.programs.functions import undo_transform

        undo_transform(do, basis.transform, y[0])
    return y


def _interpolate(do: Program, record: Record, x: int) -> range:
    """The last knot has no slope, so only the first has to be held. A table has no origin."""
    knots, knot = record.knots, do.memory.take(3)
    do("max", x, x, knots[0])
    do("search", knot[0], x, knots[::3])
    polynomial(do, knot[1], x, knot[2], origin=knot[0], base=knot[1])
    return knot[1:2]


def curve(do: Program, basis: "Basis", record: Record, terms: range) -> range:
    """The cells of the outputs, in their own units."""
    if record.knots:
        return _interpolate(do, record, terms[0])
    y = do.memory.take(len(basis.outputs))
    for cell, origin, coefficients in zip(y, record.output_origins, record.coefficients):
        do("add", cell, origin, coefficients[0] if basis.intercept else ZERO)
        do("add_product", cell, coefficients[int(basis.intercept) :], terms)
    return _untransformed(do, basis, y)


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
    do: Program,
    basis: "Basis",
    variables: list[int],
    origins: range,
    terms: range,
    *shift: int | range,
) -> None:
    """Shift the variables, and form the terms from them. `shift` is the operands of one more
    subtraction, which may share their instruction.
    """
    products: set[tuple[int, ...]] = {(number,) for term in basis.terms for number in term}
    for term in basis.terms:
        products.update(term[:length] for length in range(2, len(term) + 1))
    cells: dict[tuple[int, ...], int] = {}
    powers = []
    for _, term in sorted((len(term), term) for term in products):
        known = term in basis.terms
        cell = cells[term] = terms[basis.terms.index(term)] if known else do.memory.take(1)[0]
        if len(term) == 1:
            do("subtract", cell, variables[term[0]], origins[term[0]])
        else:
            powers.append((cell, cells[term[:-1]], cells[term[-1:]]))
    if shift:
        do("subtract", *shift)
    for operands in powers:
        do("multiply", *operands)


def centre(do: Program, basis: "Basis", origins: range, terms: range) -> None:
    for at in basis.centred:
        do("subtract", terms[at], terms[at], origins[at])
