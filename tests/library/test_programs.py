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
    _, predict, *_ = bound  # the first sets the scale
    memory = Memory()
    record = Record(fit.basis, memory)
    x, _scale, term, y = memory.take(4)
    intercept, slope = record.coefficients[0]
    own = {x: "x", term: "term", y: "y", intercept: "intercept", slope: "slope"}
    assert disassemble(predict, names_in(record) | own) == [
        "load x, port 0",
        "unless samples:",
        f"  halt {NOT_FINITE}",
        "subtract term, x, origins[0]",
        "add y, output_origins[0], intercept",
        "add_product y, slope, term",
        "store y, port 1",
        "halt 0",
    ]
