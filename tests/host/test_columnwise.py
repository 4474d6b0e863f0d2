"""Rows added a column at a time leave a fit with the same bits as the kernel gives it."""

from array import array

import numpy as np
import pytest

from calfit import Fit, PointFit
from calfit.kernel import plain
from calfit.recipes.adc import Adc
from calfit.recipes.thermistor import Thermistor
from calfit_host.analysis import columnwise, feeding
from calfit_host.analysis.cells import column_adder
from calfit_host.logs.samples import Samples

ROWS = 2300  # past the row at which a fit moves its sums aside
FITS = {
    "line": lambda: PointFit(pool=False),
    "two by two": lambda: PointFit(2, 2, 2, pool=False, ranges=[(0, 4095)] * 2),
    "through zero": lambda: PointFit(2, intercept=False, pool=False),
    "weighted": lambda: PointFit(weighted=True, ridge=0.1, pool=False),
    "expressions": lambda: PointFit(terms="log(y) ~ sqrt(x) + 1/x + hinge(x,900)", pool=False),
    "thermistor": lambda: Thermistor(unit="kohm", pool=False),
    "rails": lambda: Adc(pool=False),
    "forgetting": lambda: PointFit(forget=0.99, pool=False),
}


def columns_for(fit):
    random, basis = np.random.default_rng(1), fit.basis
    x = random.uniform(1, 4000, (ROWS, len(basis.inputs)))
    y = random.uniform(1, 90, (ROWS, len(basis.outputs)))
    y[:40] = y[0]  # so that the fit is still counting its references
    weights = random.uniform(0.1, 3, ROWS) if "weighted" in basis.options else None
    return x, y, weights


def fed_both_ways(make, x, y, weights):
    together, singly = make(), make()
    feeding.feed(together, Samples(x, y, (), (), np.arange(len(x)), weights))
    for row in zip(*(part.tolist() for part in (x, y, weights) if part is not None), strict=True):
        singly.add(*row)
    return together.to_bytes(), singly.to_bytes()


@pytest.mark.parametrize("name", FITS)
def test_a_fit_is_the_same_to_the_bit(name):
    x, y, weights = columns_for(FITS[name]())
    if name == "rails":
        x[[0, 100, 101, 1500]] = 4095
    together, singly = fed_both_ways(FITS[name], x, y, weights)
    assert together == singly


def test_numbers_at_the_kernels_limits_are_treated_as_it_treats_them():
    x, y, _ = columns_for(FITS["through zero"]())
    x[100:900:100, 0] = 0, -0.0, 5e-324, 1e-300, -1e-130, 1e-110, 1e100, -1e100
    together, singly = fed_both_ways(FITS["through zero"], x[:1000], y[:1000], None)
    assert together == singly


@pytest.mark.parametrize("name", ["line", "two by two", "weighted"])
def test_ordinary_rows_do_go_at_once_and_stop_short_of_one_that_overflows(name):
    fit = FITS[name]()
    ports = [part.reshape(ROWS, -1) for part in columns_for(fit) if part is not None]
    for row in zip(*(port[:60].tolist() for port in ports), strict=True):
        fit.add(*row)
    ports[0][700] = 1e200
    assert column_adder(fit)(ports) == 700
    assert Fit.solve(fit).statistics().samples == 760


@pytest.mark.parametrize("name", plain._ELEMENTWISE)
def test_each_operation_gives_the_kernels_result_or_leaves_the_row_to_it(name):
    values = [0.0, 1.0, -1.0, 0.3, -2.5, 7e150, -1e-160, 992.5, -991.0, 1e4]
    code = [("load", 3, 0, 1, 0, 0, 0, 0), (name, 1, 0, 0, 1, 0, 2, 0), ("halt", *[0] * 7)]
    for row in ([0.1, a, b] for a in values for b in values):
        ours, theirs = array("d", bytes(24)), array("d", bytes(24))
        status = plain._execute(theirs, code, [row], 0, 1, [])
        if columnwise.run(
            [columnwise.Instruction(*words) for words in code], ours, [np.array([row])]
        ):
            assert (status, bytes(ours)) == (0, bytes(theirs)), row


def test_an_unknown_operation_changes_nothing():
    code = [("load", 1, 0, 1, 0, 0, 0, 0), ("fused", 1, 0, 0, 0, 0, 0, 0), ("halt", *[0] * 7)]
    cells = [7.0]
    assert not columnwise.run([columnwise.Instruction(*w) for w in code], cells, [np.ones((9, 1))])
    assert cells == [7.0]
