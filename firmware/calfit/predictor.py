"""Builds a model's programs."""

from array import array

from calfit.basis import Basis, Record
from calfit.kernel import FLAG, NOT_FINITE, ONE, ZERO
from calfit.kernel.program import Memory, Program

if False:
    from collections.abc import Callable

    from calfit.model import Model


def build(model: "Model", basis: Basis, scale: float, refuse: "Callable[[int], bool]") -> None:
    model.basis = basis
    model.fields = basis.fields
    model.memory = memory = Memory()
    model.cells = memory.cells
    model.record = record = Record(basis, memory)
    model.input_cells = x = memory.take(len(basis.inputs))
    model.term_cells = terms = memory.take(max(len(basis.terms), len(x)))
    model.output_cells = y = memory.take(len(basis.outputs))

    do = Program(memory)
    do("load", x)
    with do.unless(record.samples):
        do("halt", NOT_FINITE)
    basis.multiply(do, basis.evaluate(do, x), record.origins, terms)
    basis.centre(do, record.term_origins, terms)
    for cell, origin, coefficients in zip(y, record.output_origins, record.coefficients):
        do("add", cell, origin, coefficients[0] if basis.intercept else ZERO)
        do("add_product", cell, coefficients[int(basis.intercept) :], terms)
    if basis.transform:
        from calfit.functions import undo_transform

        undo_transform(do, basis.transform, y[0])
    if scale != 1:
        do("multiply", y, y, memory.constant(scale))
    do("store", y, 1)
    model.predict_into = do.bind(refuse)
    model.predict_rows = do.bind(refuse, many=True)
    model.result = array("d", bytes(8 * len(y)))

    do = Program(memory)
    do("load", x)
    do("step", terms[: len(x)], x, record.low)
    do("step", x, record.high, x)
    do("min", FLAG, record.samples, ONE)
    do("min", FLAG, FLAG, x)
    do("min", FLAG, FLAG, terms[: len(x)])
    with do.unless(FLAG):
        do("halt", NOT_FINITE)
    model.check_range = do.bind(refuse)
    # Where `Fit.solve_into` writes. The memory must not grow, and so move, from here on.
    model.view = memoryview(memory.cells)[record.cells.start : record.cells.stop]


def restore(model: "Model") -> None:
    """Give a loaded model back what it let go of to save RAM."""
    model.basis = Basis(model.fields)
    model.memory = Memory()
    model.record = Record(model.basis, model.memory)
    model.memory.cells = model.cells
