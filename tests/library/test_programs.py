"""The programs that the library builds, read as text."""

from calfit import Fit
from calfit.kernel import NOT_FINITE
from calfit.kernel.program import Memory
from calfit.programs.layout import Record
from support.disassembler import bound_code, disassemble, names_in


def test_a_line_predicts_with_one_multiplication():
    fit = Fit()
    with bound_code() as bound:
        fit.new_model()
    _, predict, *_ = bound[-4:]  # the first sets the scale
    memory = Memory()
    record = Record(fit.basis, memory)
    names = (
        "gain",
        "offset",
        "zero",
        "low",
        "high",
        "x",
        "scale",
        "adjusted",
        "plain",
        "term",
        "y",
    )
    intercept, slope = record.coefficients[0]
    own = dict(zip(memory.take(len(names)), names, strict=True))
    own |= {intercept: "intercept", slope: "slope"}
    assert disassemble(predict, names_in(record) | own) == [
        "load x, port 0",
        "subtract term, x, origins[0]",
        "add y, output_origins[0], intercept",
        "add_product y, slope, term",
        "unless plain:",
        "  unless samples:",
        f"    halt {NOT_FINITE}",
        "  subtract plain, 1, adjusted",
        "  multiply y, y, gain",
        "  add y, y, offset",
        "  subtract y, y, zero",
        "  max y, y, low",
        "  min y, y, high",
        "store y, port 1",
        "halt 0",
    ]
