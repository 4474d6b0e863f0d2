"""Builds what the verdict measures a model with: its outputs and its leverage at any input."""

from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Memory, Program
from calfit.programs.layout import MARGIN, Record
from calfit.programs.predicting import curve, terms_at
from calfit.programs.solver import solve

if False:
    from array import array

    from calfit.terms import Basis

    # The cells; the code that takes a model's cells and gives its facts; the code that inverts
    # XᵀX; the code that takes an input and offsets to it, and gives the outputs and the leverage;
    # the count of coefficients; `layout.MARGIN`; and the inputs that must vary.
    Gauge = tuple[array[float], array[int], array[int], array[int], int, int, set[int]]


def build(basis: "Basis") -> "Gauge":
    memory = Memory()
    record, inputs, first = Record(basis, memory), len(basis.inputs), 1 - basis.intercept
    size, columns = len(basis.terms) + basis.intercept, len(record.low)

    taking, facts = Program(memory), memory.take(2 + 3 * columns + inputs)
    taking("load", record.cells)
    taking("copy", facts[0], record.samples)
    taking("copy", facts[1], record.sums[0])
    taking("copy", facts[2:][: 2 * columns], record.low)  # and high
    taking("subtract", facts[2 + 2 * columns :][:columns], record.high, record.low)
    taking("copy", facts[-inputs:], record.scatter or ZERO)
    taking("store", facts, 1)

    inverting = Program(memory)
    upper = [memory.take(2 * size - at) for at in range(size)]
    inverse = [memory.take(size) for _ in range(size)]
    for at, row in enumerate(upper):
        inverting("copy", row[:-size], record.row(first + at))
        inverting("copy", row[-size + at], ONE)
    solve(inverting, upper, inverse)

    do = Program(memory)
    x, port, vector = memory.take(inputs), memory.take(columns + 1), memory.take(size + 1)
    do("load", x)
    do("load", port, 1)
    do("add", x, x, port)
    terms = terms_at(do, basis, record, x)
    do("copy", port[inputs:-1], curve(do, basis, record, terms))
    do("copy", vector[0], ONE)
    do("copy", vector[1:][: len(terms)], terms)
    do("copy", port[-1], ZERO)
    for cell, row in zip(vector[first:], inverse):
        do("copy", do.flag, ZERO)
        do("add_product", do.flag, row, vector[first:])
        do("add_product", port[-1], do.flag, cell)
    do("store", port, 1)
    return memory.cells, taking.code(), inverting.code(), do.code(), size, MARGIN, basis.varied()
