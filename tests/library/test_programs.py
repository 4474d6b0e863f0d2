"""The programs that the library builds, read as text."""

import json

import pytest

from calfit import Fit
from calfit.kernel import NOT_FINITE
from calfit.kernel.program import Memory
from calfit.programs.layout import Record
from calfit.recipes.table import Table
from support import targets
from support.disassembler import bound_code, disassemble, names_in
from support.fitting import fed


def test_a_line_predicts_with_one_operation():
    fit = Fit()
    with bound_code() as bound:
        fit.new_model()
    _, predict, *_ = bound  # the first sets the scale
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
        "y",
    )
    intercept, slope = record.coefficients[0]
    own = dict(zip(memory.take(len(names)), names, strict=True))
    own |= {intercept: "intercept", slope: "slope"}
    assert disassemble(predict, names_in(record) | own) == [
        "load x, port 0",
        "y = output_origins[0] + intercept + slope * (x - origins[0])",
        "unless plain:",
        "  unless samples:",
        f"    halt {NOT_FINITE}",
        "  step plain, 0, adjusted",
        "  y = 0 + offset + gain * (y - 0)",
        "  y = 0 + 0 + 1 * (y - zero)",
        "  max y, y, low",
        "  min y, y, high",
        "store y, port 1",
        "halt 0",
    ]


@pytest.mark.parametrize(
    ("arguments", "polynomials"),
    [
        ({"degree": 4}, 1),
        ({"inputs": 3, "outputs": 3}, 9),
        ({"inputs": 2, "terms": "x1 + x1^2 + log(x2)"}, 2),
        ({"intercept": False}, 1),
        ({"degree": 5}, 0),
        ({"inputs": 2, "terms": "x1 + x2 + x1*x2"}, 0),
        ({"terms": "x + x^3"}, 0),
        ({"ridge": 1}, 0),
        ({"inputs": 11, "outputs": 3}, 0),
    ],
)
def test_only_runs_of_low_powers_are_predicted_as_polynomials(arguments, polynomials):
    fit = Fit(**arguments)
    with bound_code() as bound:
        fit.new_model()
    assert sum(" = " in line and line[0] != " " for line in disassemble(bound[1])) == polynomials


def test_a_board_that_predicts_with_a_tared_curve_or_a_table_loads_no_other_arithmetic():
    curve = fed(Fit(degree=2), [0, 1, 2], [1, 2, 5]).solve()
    curve.tare(1)
    table = fed(Table(), [0, 1, 2], [1, 2, 5]).solve()
    script = """
from calfit import Model, kernel
print([Model.load(name, scale=10).predict(1.5) for name in ("curve", "table")])
print("multiply" in kernel.backend.pending)
"""
    files = {"curve": curve.to_bytes(), "table": table.to_bytes()}
    values, pending = targets.run("unix-viper", script, files).splitlines()
    assert json.loads(values) == pytest.approx([12.5, 35])
    assert pending == "True"
